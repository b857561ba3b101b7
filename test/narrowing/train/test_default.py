import cv2
import pytest

from road_context_ros.core.results import Level, Road
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.narrowing.train import default

LEVELS = {level.text: (Road.MAJOR, level) for level in Level if level}


@pytest.mark.parametrize("method", [[], ["--method", "cues"]])
def test_a_users_levels_are_learned(cli, class_folders, road, tmp_path, method):
    """They call levels 1 and 3 by each other's names, so that only learning can score."""
    labelled, model = class_folders(dict(zip("321", LEVELS.values(), strict=True))), tmp_path / "m"
    assert cli("train", "narrowing", labelled, "--out", model, *method).code == 0
    assert ModelFolder.load("narrowing", model).card.training.get("drawn", 0) == 0
    for label, level in (("1", Level.LEVEL_3), ("3", Level.LEVEL_1)):
        cv2.imwrite(str(tmp_path / "unseen.jpg"), road(Road.MAJOR, 15.0, level, 9))
        [line] = cli("predict", "narrowing", tmp_path / "unseen.jpg", "--model", model).lines
        assert line["label"] == label


def test_drawings_and_rendered_winters_are_added_when_asked(
    cli, class_folders, tmp_path, monkeypatch
):
    monkeypatch.setattr(default, "DRAWN", 10)
    labelled, model = class_folders(LEVELS, frames=1), tmp_path / "model"
    flags = "--method", "cues", "--drawings", "--unlabelled", labelled / "1"
    assert cli("train", "narrowing", labelled, "--out", model, *flags).code == 0
    training = ModelFolder.load("narrowing", model).card.training
    assert (training["drawn"], training["snow_free"], training["rendered"] > 0) == (10, 3, True)
