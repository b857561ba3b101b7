import json

import pytest

from road_context_ros.core.results import Level, Road
from road_context_ros.inference.model_folder import ModelFolder

BARE = Level.LEVEL_1
# A user who calls each road by another's name, so that only learning can score well.
RENAMED = {"city": (Road.HIGHWAY, BARE), "highway": (Road.MAJOR, BARE), "major": (Road.CITY, BARE)}
LEVELS = {level.text: (Road.MAJOR, level) for level in Level if level}


def test_adapting_learns_a_users_labels_and_repeats_exactly(cli, class_folders, tmp_path):
    labelled = class_folders(RENAMED)
    first, second = (cli("train", "road_type", labelled, "--out", tmp_path / n) for n in "ab")
    scores = json.loads(first.out)
    assert scores["before"]["accuracy"] < 0.1 < 0.9 < scores["after"]["accuracy"]
    assert "class city is thin" in first.err
    assert second.code == 0
    assert (
        ModelFolder.load("road_type", tmp_path / "a").hashes
        == ModelFolder.load("road_type", tmp_path / "b").hashes
    )
    assert (tmp_path / "a" / "backbone.onnx").exists()
    image = labelled / "city" / "drive0" / "0.jpg"
    assert cli("predict", "road_type", image, "--model", tmp_path / "a").lines[0]["label"] == "city"


@pytest.mark.parametrize("method", [[], ["--method", "cues"]])
def test_narrowing_trains_and_evaluates(cli, class_folders, tmp_path, method):
    labelled = class_folders(LEVELS)
    assert cli("train", "narrowing", labelled, "--out", tmp_path / "model", *method).code == 0
    scores = json.loads(cli("evaluate", "narrowing", labelled, "--model", tmp_path / "model").out)
    assert scores["confusion"]["3"]["3"] == 12


def test_one_group_cannot_be_scored(cli, class_folders, tmp_path):
    outcome = cli("train", "road_type", class_folders(RENAMED, drives=1), "--out", tmp_path / "m")
    assert "two or more groups" in outcome.err
    assert not (tmp_path / "m").exists()


def test_an_unknown_method_lists_the_known(cli, tmp_path):
    outcome = cli("train", "road_type", tmp_path, "--out", tmp_path / "m", "--method", "magic")
    assert (outcome.code, outcome.err.count("choose from radar")) == (1, 1)
