import json

import pytest

from road_context_ros.core.errors import InputError
from road_context_ros.inference.backbone import InputSize
from road_context_ros.inference.model_folder import SHIPPED, ModelCard, ModelFolder, save_model
from road_context_ros.inference.runtime import Runtime

CARD = ModelCard(task="road_type", method="test", labels=["a"])


@pytest.fixture
def folder(tmp_path):
    save_model(tmp_path / "model", CARD, {"head": b"weights"})
    return tmp_path / "model"


def test_round_trip(folder):
    model = ModelFolder.load("road_type", folder)
    assert (model.card, model.network("head")) == (CARD, b"weights")


def test_another_tasks_model_is_refused(folder):
    with pytest.raises(InputError, match="model for road_type, not for driver"):
        ModelFolder.load("driver", folder)


def test_an_unknown_version_is_refused(folder):
    (folder / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="format version 99"):
        ModelFolder.load("road_type", folder)


@pytest.mark.parametrize("text", ["", "{", "[1]", "7", '{"format_version": 1}'])
def test_a_damaged_card_is_named(folder, text):
    (folder / "model.json").write_text(text)
    with pytest.raises(InputError, match=r"model\.json"):
        ModelFolder.load("road_type", folder)


def test_a_changed_network_is_refused(folder):
    (folder / "head.onnx").write_bytes(b"other")
    with pytest.raises(InputError, match=r"head\.onnx is damaged"):
        ModelFolder.load("road_type", folder).network("head")


def test_the_front_heads_share_one_backbone():
    runtime, folders = Runtime(), map(ModelFolder.load, ("road_type", "narrowing"))
    first, second = (runtime.backbone(f, InputSize.of(f.card.preprocessing)) for f in folders)
    assert first is second


def test_the_default_models_fit_in_40_megabytes():
    assert sum(file.stat().st_size for file in SHIPPED.rglob("*.*")) < 40e6
