"""What users have stored must open in every release. A failure here calls for a migration."""

import hashlib
import json
from pathlib import Path

import pytest

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Activity
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.driver.task import MODELS
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.messages.serialization import DEFINITIONS
from road_context_ros.scenery.cabin import render_cabin

RECORDED = [
    line.split(": ") for line in Path(__file__).with_name("messages.txt").read_text().splitlines()
]


@pytest.mark.parametrize("message", sorted({name for name, _ in RECORDED}))
def test_a_message_keeps_its_fields_and_constants(message):
    """CDR has no field names, so any change of fields garbles old bags. Constants may be added."""
    then = [line for name, line in RECORDED if name == message]
    text = (DEFINITIONS / f"{message}.msg").read_text()
    now = [kept for line in text.splitlines() if (kept := line.partition("#")[0].strip())]
    assert [line for line in now if "=" not in line or line in then] == then


def test_a_model_folder_of_format_1_opens(tmp_path):
    default = ModelFolder.load("driver")
    head = default.network("head")
    card = {
        "format_version": 1,
        "task": "driver",
        "method": "adapted",
        "labels": list(Activity.texts()),
        "preprocessing": {key: default.card.preprocessing[key] for key in ("width", "height")},
        "calibration": {"temperature": 1.0, "strangeness_limit": 9.0},
        "scores": {},
        "training": {"data": [{"name": "mine.csv", "terms": "not stated"}], "seed": 0},
        "networks": {"head": hashlib.sha256(head).hexdigest()},
    }
    (tmp_path / "head.onnx").write_bytes(head)
    (tmp_path / "model.json").write_text(json.dumps(card))
    classifier = MODELS.load(DriverSettings(model=str(tmp_path)), Runtime())
    prediction = classifier.predict(CameraImage.of(render_cabin("drinking", 0)))
    assert prediction.top_class is Activity.DRINKING
