import json

import numpy as np
import pytest

from road_context_ros.camera.boxes import box_iou
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import ObjectClass, Road
from road_context_ros.datasets.manifests import read_manifest
from road_context_ros.datasets.scenes import read_scenes
from road_context_ros.datasets.selection import Candidate, Selection, doubt_among, look_of
from road_context_ros.scenery.cabin import render_cabin
from road_context_ros.scenery.road import Scene, stage_road

TOPIC = "camera/compressed"


def select(count, looks, doubts):
    selection = Selection(count)
    for index, (look, doubt) in enumerate(zip(looks, doubts, strict=True)):
        selection.offer(Candidate(str(index), "", 0, doubt, look / np.linalg.norm(look), b""))
    return sorted(int(candidate.name) for candidate in selection.chosen())


def test_a_brief_scene_is_picked_from_among_many_alike():
    looks = np.eye(8)[[0] * 500] + np.random.default_rng(0).normal(0, 0.01, (500, 8))
    looks[[40, 300]] = np.eye(8)[1:3]
    assert {40, 300} < set(select(3, looks, np.zeros(500)))


def test_of_equally_different_frames_the_doubtful_are_picked():
    assert select(2, np.eye(6), [0, 0.9, 0, 0.1, 0.8, 0]) == [1, 4]


def test_a_frame_is_not_picked_twice_to_make_up_the_count():
    assert len(select(5, np.eye(2)[[0, 1] * 10], np.zeros(20))) == 2


def test_pixels_tell_scenes_apart_where_a_model_has_no_embedding(road):
    scenes = (road(), road(travelled=2.0), road(Road.CITY))
    first, later, city = (look_of(CameraImage.of(bgr)) for bgr in scenes)
    assert first @ later > first @ city


def test_one_drive_is_sampled_corrected_and_trained_on(cli, camera_bag, road, tmp_path):
    kinds = [Road.HIGHWAY, Road.CITY] * 10
    frames = [(TOPIC, t, road(kind, 31.0 * (t // 2))) for t, kind in enumerate(kinds)]
    bag, out = camera_bag("monday", [*frames, (TOPIC, 20, 0 * road())]), tmp_path / "frames"
    outcome = cli("sample", "road_type", bag, "--out", out, "--count", 16)
    assert "skipped 1: the picture is black" in outcome.err
    assert sorted(file.name for file in out.iterdir()) == [
        "city",
        "guesses.csv",
        "highway",
        "major",
    ]
    examples = read_manifest(out, Road.texts())
    assert (len(examples), len({example.group for example in examples})) == (16, 5)

    for example in examples:
        example.path.rename(out / ("major", "highway")[int(example.time) % 2] / example.path.name)
    scores = json.loads(cli("train", "road_type", out, "--out", tmp_path / "model").out)
    assert scores["before"]["accuracy"] < 0.5 < scores["after"]["accuracy"]
    assert "already exists" in cli("sample", "road_type", bag, "--out", out).err


def test_each_recording_is_a_group(cli, camera_bag, tmp_path):
    bags = [
        camera_bag(name, [(TOPIC, 0, render_cabin(activity, 0))])
        for name, activity in (("ann.1", "safe"), ("ann.2", "drinking"))
    ]
    assert cli("sample", "driver", *bags, "--out", tmp_path / "out").code == 0
    labels = [folder.name for folder in (tmp_path / "out").iterdir()]
    assert {e.group for e in read_manifest(tmp_path / "out", labels)} == {"ann.1", "ann.2"}


@pytest.fixture
def sampled_scene(cli, camera_bag, tmp_path):
    """Samples one simulated frame, and gives it as training reads it, with its true labels."""

    def sample(task):
        stage = stage_road(Scene(Road.MAJOR), 0.0, (960, 540), gap=12.0)
        bag = camera_bag("monday", [(TOPIC, 0, stage.pixels), (TOPIC, 1, 0 * stage.pixels)])
        assert "the picture is black" in cli("sample", task, bag, "--out", tmp_path / "out").err
        (scene,) = read_scenes(tmp_path / "out")
        return scene, stage

    return sample


def test_guessed_boxes_are_labels_that_training_reads(sampled_scene):
    scene, stage = sampled_scene("vehicles")
    fits = box_iou(scene.boxes.xyxy, np.array(stage.cars))[:, 0]
    assert fits.max() > 0.6
    assert scene.boxes.classes[fits.argmax()] == ObjectClass.CAR


def test_guessed_edges_are_labels_that_training_reads(sampled_scene):
    scene, stage = sampled_scene("lane")
    painted = sorted(np.interp(400, *line[::-1, ::-1].T) for line in stage.lines)
    guessed = sorted(np.interp(400, *line[line[:, 1].argsort(), ::-1].T) for line in scene.lanes)
    assert guessed == pytest.approx(painted[1:], abs=20)


def test_a_frame_with_borderline_boxes_is_more_doubtful_than_a_clear_or_empty_one():
    assert doubt_among([0.5, 0.4, 0.9]) > doubt_among([0.95] * 9 + [0.06]) > doubt_among([]) == 0


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ("road_type", "no frame is usable"),
        ("lane", "no frame is usable"),
        ("passage", "not classify pictures"),
    ],
)
def test_nothing_to_pick_leaves_no_folder(cli, camera_bag, road, tmp_path, task, cause):
    bag = camera_bag("dark", [(TOPIC, 0, 0 * road())])
    assert cause in cli("sample", task, bag, "--out", tmp_path / "out").err
    assert not (tmp_path / "out").exists()
