import json

import numpy as np
import pytest

from road_context_ros.core.results import Level, Road
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.road_type.train import radar

BARE = Level.LEVEL_1
# A user who calls each road by another's name, so that only learning can score well.
RENAMED = {"city": (Road.HIGHWAY, BARE), "highway": (Road.MAJOR, BARE), "major": (Road.CITY, BARE)}


@pytest.fixture(autouse=True)
def few_simulated_scans(monkeypatch):
    monkeypatch.setattr(radar, "SIMULATED", 300)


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


def test_one_group_cannot_be_scored(cli, class_folders, tmp_path):
    outcome = cli("train", "road_type", class_folders(RENAMED, drives=1), "--out", tmp_path / "m")
    assert "two or more groups" in outcome.err
    assert not (tmp_path / "m").exists()


def test_a_users_own_radar_earns_its_weight(cli, paired_manifest, tmp_path):
    look_alike = paired_manifest(lambda kind: Road.MAJOR if kind is Road.HIGHWAY else kind)
    after = json.loads(cli("train", "road_type", look_alike, "--out", tmp_path / "model").out)[
        "after"
    ]
    assert after["both"]["accuracy"] > after["accuracy"] + 0.15


@pytest.mark.parametrize("method", ["radar", "svm-radar"])
def test_the_radars_yaw_and_fields_reach_training(cli, paired_manifest, tmp_path, method):
    def turned_left(scan, _):
        return {"x": scan["y"], "y": -scan["x"], "doppler7": scan["vr"], "echo": scan["rcs"]}

    def scores(name, *settings, **options):
        manifest = paired_manifest(image_of=None, name=name, **options)
        out = manifest.with_name("model")
        outcome = cli("train", "road_type", manifest, "--out", out, "--method", method, *settings)
        return json.loads(outcome.out).get("radar") or json.loads(outcome.out)

    fields = "radar_fields=speed=doppler7,strength=echo"
    ahead = scores("ahead")
    turned = scores(
        "turned", "--set", f"radar_yaw={np.pi / 2}", "--set", fields, columns=turned_left
    )
    assert turned["confusion"] == ahead["confusion"]
    assert turned["log_loss"] == pytest.approx(ahead["log_loss"], abs=0.005)
