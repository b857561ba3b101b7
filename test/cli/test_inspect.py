import re
import shlex

import numpy as np
import pytest

from road_context_ros.core.streams import camera_info_beside
from road_context_ros.demo.simulated import calibration
from road_context_ros.io.cadence import Cadence

IMAGE = np.zeros((24, 32, 3), np.uint8)


def row(outcome, first):
    lines = (re.split(r"\s{2,}", line) for line in outcome.out.splitlines())
    return next(cells for cells in lines if cells[0] == first)


def commands(outcome):
    return [shlex.split(line) for line in outcome.out.splitlines() if line.startswith("  ")]


def test_a_bag_shows_its_gap_its_tasks_and_its_launch_commands(cli, camera_bag):
    moments = [n / 10 for n in range(41) if not 10 < n < 25]
    bag = camera_bag("my drive", [("zed/left/compressed", t, IMAGE) for t in moments])
    outcome = cli("inspect", bag)
    assert row(outcome, "/zed/left/compressed")[1:] == [
        "CompressedImage",
        "27",
        "6.5 Hz",
        "1, longest 1.5 s at 1.0 s",
        "jpeg 32x24",
    ]
    assert [row(outcome, task)[1] for task in ("narrowing", "driver")] == ["yes", "no"]
    assert [command[3:] for command in commands(outcome)[1:]] == [
        ["replay.launch.py", f"bag:={bag}", "front_topic:=/zed/left"],
        ["vehicle.launch.py", "front_topic:=/zed/left", "driver:=false"],
    ]


def test_two_cameras_are_listed_before_the_user_is_asked_to_choose(cli, camera_bag):
    bag = camera_bag("two", [("cam0", 0, IMAGE), ("cam1", 0, IMAGE)])
    unsure = cli("inspect", bag)
    assert row(unsure, "/cam1")[-1] == "bgr8 32x24"
    assert "choose with --front TOPIC: /cam0, /cam1" in unsure.err
    process, replay, _ = commands(cli("inspect", bag, "--front", "/cam1", "--cabin", "/cam0"))
    assert process[-4:] == ["--front", "/cam1", "--cabin", "/cam0"]
    assert replay[-2:] == ["front_topic:=/cam1", "cabin_topic:=/cam0"]


def test_only_the_camera_info_beside_the_image_is_taken_unasked(cli, camera_bag):
    images = [(f"zed/{eye}/image_raw/compressed", 0, IMAGE) for eye in ("left", "right")]
    bag = camera_bag("stereo", [*images, ("zed/left/camera_info", 0, calibration((32, 24)))])

    left = cli("inspect", bag, "--front", "/zed/left/image_raw")
    assert row(left, "/zed/left/camera_info")[-1] == "plumb_bob 32x24, focal length 26"
    assert row(left, "lane")[2].endswith("camera_info: /zed/left/camera_info")
    assert commands(left)[1][-1] == "front_topic:=/zed/left/image_raw"

    right = ("inspect", bag, "--front", "/zed/right/image_raw")
    assert "camera_info" not in row(cli(*right), "vehicles")[2]
    named = cli(*right, "--topic", "camera_info=/zed/left/camera_info")
    assert commands(named)[1][-1] == "camera_info_topic:=/zed/left/camera_info"


@pytest.mark.parametrize(
    ("image", "info"),
    [
        ("/a/b/image_raw", "/a/b/camera_info"),
        ("a/image_rect/compressed", "a/camera_info"),
        ("/image", "/camera_info"),
        ("image", "camera_info"),
    ],
)
def test_camera_info_is_named_as_image_transport_names_it(image, info):
    assert camera_info_beside(image) == info


def test_a_video_is_a_front_camera(cli, highway_video):
    assert row(cli("inspect", highway_video), "front")[2:] == ["20", "10.0 Hz", "none", "640x360"]


def test_a_missing_bag_gets_one_line(cli, tmp_path):
    outcome = cli("inspect", tmp_path / "gone.mcap")
    assert outcome == (1, "", f"road-context: {tmp_path}/gone.mcap: No such file or directory\n")


def test_jitter_is_no_gap():
    cadence = Cadence()
    for arrival in np.cumsum(np.random.default_rng(0).uniform(0.6e9, 1.4e9, 1000)):
        cadence.add(int(arrival))
    assert (cadence.gaps, cadence.describe_rate()) == (0, "1.0 Hz")
