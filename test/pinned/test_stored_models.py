"""Model folders of format 1 give the outputs that they gave when they were written.

A failure means that users' models have changed their meaning. Mend the code, never these outputs.
"""

import hashlib
import json
import shutil
from functools import cache
from pathlib import Path

import cv2
import pytest

from road_context_ros import api

STORED = Path(__file__).parents[1] / "stored"
MODELS, INPUTS = STORED / "models", STORED / "inputs"
NAMES = sorted(path.stem for path in MODELS.glob("*.jsonl"))
FLOAT_TOLERANCE = 0.02
"""In log probability, for a model with no int8 network."""
RADAR_EFFECTS = {
    "road_type.svm-combined": ([-0.0684, 0.0925, -0.0237, 0.0942, -0.0121, 0.0565], 0.003),
    "road_type.adapted": ([-2.0528, -1.3419, 1.6901, 0.3064, -1.8836, -1.5597], 0.005),
}


@cache
def shared_networks():
    paths = [*Path(api.__file__).parent.rglob("*.onnx"), *STORED.glob("networks/*.onnx")]
    return {hashlib.sha256(path.read_bytes()).hexdigest(): path for path in paths}


def restore(name, tmp_path):
    """The whole folder, as `train` wrote it."""
    folder = shutil.copytree(MODELS / name, tmp_path / name)
    for network, digest in json.loads((folder / "model.json").read_text())["networks"].items():
        if not (path := folder / f"{network}.onnx").exists():
            assert digest in shared_networks(), (
                f"{name} needs the {path.name} that shipped at commit e88ad8d: "
                "keep a copy of it in test/stored/networks/"
            )
            shutil.copy(shared_networks()[digest], path)
    return folder


def edit_card(folder, section, **values):
    card = json.loads((folder / "model.json").read_text())
    card[section] |= values
    (folder / "model.json").write_text(json.dumps(card))


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_model_gives_its_stored_outputs(name, predict, assert_pinned, tmp_path):
    folder, outputs = restore(name, tmp_path), MODELS / f"{name}.jsonl"
    first = json.loads(outputs.read_text().splitlines()[0])["file"]
    kind = next(kind for kind in ("road", "scan", "cabin", "log") if kind in first)
    lines = predict(name.split(".")[0], f"*{kind}*", "--model", folder)
    if (folder / "backbone.onnx").exists():
        assert_pinned(lines, outputs)
    else:
        assert_pinned(lines, outputs, FLOAT_TOLERANCE)


@pytest.mark.parametrize("name", RADAR_EFFECTS)
def test_a_stored_model_fuses_radar_as_it_did(name, cli, tmp_path):
    """A scan's effect on the log loss holds its slots and features closer than a ranking does."""
    folder, image = restore(name, tmp_path), INPUTS / "road_highway.jpg"
    # As trained, radar is so sure that most scans reach the limit of what it may change.
    edit_card(folder, "calibration", radar_temperature=4.0)

    def log_loss(scan):
        (tmp_path / "pair.csv").write_text(f"path,radar,label,group\n{image},{scan},major,0\n")
        outcome = cli("evaluate", "road_type", tmp_path / "pair.csv", "--model", folder)
        assert outcome.code == 0, outcome.err
        return json.loads(outcome.out)["log_loss"]

    alone, (expected, tolerance) = log_loss(""), RADAR_EFFECTS[name]
    effects = [log_loss(scan) - alone for scan in sorted(INPUTS.glob("scan_*"))]
    assert effects == pytest.approx(expected, abs=tolerance)


def test_a_model_adapted_to_right_hand_drive_sees_the_mirror_image(cli, predict, tmp_path):
    """Adapting records the side in the card. Its 5 MB network is too large to store."""
    folder = restore("driver.svc-pca", tmp_path)
    left = predict("driver", "cabin_texting_right.jpg", "--model", folder)
    edit_card(folder, "preprocessing", right_hand_drive=True)
    image = cv2.imread(str(INPUTS / "cabin_texting_right.jpg"))
    cv2.imwrite(str(tmp_path / "mirrored.png"), cv2.flip(image, 1))
    (right,) = cli("predict", "driver", tmp_path / "mirrored.png", "--model", folder).lines
    expected = left["cabin_texting_right.jpg"]["probabilities"]["texting_right"]
    assert right["probabilities"]["texting_left"] == pytest.approx(expected, rel=FLOAT_TOLERANCE)
