import json
import math

import cv2
import numpy as np
import pytest

from road_context_ros.camera.extrinsics import CameraParameters
from road_context_ros.camera.front_camera import FrontCamera
from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Road
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import SECOND
from road_context_ros.core.streams import FRONT
from road_context_ros.inference.model_folder import ModelCard, ModelFolder, save_model
from road_context_ros.lane.estimator import LaneEstimator
from road_context_ros.lane.paper import DETECTORS
from road_context_ros.lane.paper.finder import Tuning
from road_context_ros.lane.paper.linear_parabolic import Boundary, LinearParabolic, follow
from road_context_ros.lane.settings import LaneSettings
from road_context_ros.scenery.road import Scene, stage_road
from road_context_ros.scenery.stage import Pose

SIZE = (640, 360)
MOUNTED = LaneSettings(camera_height=1.4, camera_fov=2 * math.atan(0.5 / Pose.focal))
CALIBRATION = {"contrast": 20, "vanishing_x": 0.5, "vanishing_y": 0.5}
each_method = pytest.mark.parametrize("method", DETECTORS)


def drive(method, poses):
    estimator = LaneEstimator(
        MOUNTED, FrontCamera(MOUNTED, lambda: DETECTORS[method](Tuning(), MOUNTED))
    )
    for index, pose in enumerate(poses):
        image = CameraImage.of(stage_road(Scene(Road.MAJOR), index, SIZE, pose, gap=70).pixels)
        stamp = SECOND + index * SECOND // 25
        yield from estimator.step(Frame(stream=FRONT, stamp=stamp, frame_id="", image=image))


@each_method
@pytest.mark.parametrize(("offset", "curvature"), [(0.3, 0), (0, 0.005), (-0.2, -0.005)])
def test_metres_and_steering_match_a_known_road(method, offset, curvature):
    *_, lane = drive(method, [Pose(offset=offset, curvature=curvature, horizon=0.5)] * 8)
    aside = curvature * 12**2 / 2 - offset
    assert (lane.offset, lane.width) == pytest.approx((offset, 3.2), abs=0.15)
    assert lane.steering_angle == pytest.approx(2.7 * 2 * aside / 12**2, abs=0.003)


@each_method
def test_a_method_trains_evaluates_and_runs(cli, labelled_roads, highway_video, tmp_path, method):
    model = ("--model", tmp_path / "mine")
    trained = cli("train", "lane", labelled_roads, "--method", method, "--out", model[1])
    assert json.loads(trained.out)["edges_found"] > 0.6
    learnt = ModelFolder.load("lane", model[1]).card.calibration
    assert learnt["vanishing_y"] == pytest.approx(Pose.horizon, abs=0.02)
    assert json.loads(cli("evaluate", "lane", labelled_roads, *model).out)["edges"] == 30
    (line,) = cli("predict", "lane", labelled_roads.parent / "7.png", *model).lines
    assert line["left"][0][0] < 320 < line["right"][0][0]
    lines = cli("process", highway_video, "--tasks", "lane", "--json", *model).lines
    assert sum(line["valid"] for line in lines) >= 18


@pytest.mark.parametrize(
    ("degrees", "frames", "taken"), [(1.9, 1, True), (2.1, 1, False), (3.9, 2, True)]
)
def test_a_turn_of_over_two_degrees_a_frame_is_ignored(degrees, frames, taken):
    last, found = (
        Boundary(np.array([0, math.tan(math.radians(45 + turn)), 0]), 1, 0) for turn in (0, degrees)
    )
    assert (follow(last, found, frames / 25).angle > last.angle) == taken


def test_a_hidden_lane_is_held_for_half_a_second(road):
    detector, intrinsics = LinearParabolic(Tuning(), CameraParameters()), Intrinsics.guessed(SIZE)
    assert detector.detect(CameraImage.of(road()), intrinsics, SECOND).left
    blank = CameraImage.of(np.full_like(road(), 90))
    held = [
        bool(detector.detect(blank, intrinsics, SECOND * tenths // 10).left) for tenths in (14, 16)
    ]
    assert held == [True, False]


@each_method
@pytest.mark.parametrize("size", [(1, 1), (3, 900), (2000, 20), (333, 777)])
@pytest.mark.parametrize("pitch", [None, -0.8, 1.2])
def test_any_image_and_mounting_give_edges_inside_it(road, method, size, pitch):
    mounting = (
        CameraParameters(camera_height=1.4, camera_pitch=pitch) if pitch else CameraParameters()
    )
    image = CameraImage.of(cv2.resize(road(), size))
    detection = DETECTORS[method](Tuning(), mounting).detect(image, Intrinsics.guessed(size), 0)
    edges = filter(None, (detection.left, detection.right))
    assert all(((edge.pixels >= 0) & (edge.pixels <= size)).all() for edge in edges)


def written(folder, **changes):
    card = {"task": "lane", "method": "birds-eye", "labels": [], "calibration": CALIBRATION}
    save_model(folder / "mine", ModelCard(**card | changes), {})
    return "--model", folder / "mine"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"method": "hough"}, "'hough' is not one of"),
        ({"task": "vehicles"}, "a model for vehicles"),
        ({"calibration": {}}, "needs a contrast"),
        ({"calibration": CALIBRATION | {"vanishing_y": 7}}, "vanishing_y from 0 to 1"),
    ],
)
def test_a_wrong_model_is_refused_by_name(cli, tmp_path, change, cause):
    outcome = cli("predict", "lane", "a.png", *written(tmp_path, **change))
    assert (outcome.code, cause in outcome.err, "mine" in outcome.err) == (1, True, True)


def test_a_black_image_has_no_edges_and_a_reason(cli, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((90, 160), np.uint8))
    (line,) = cli("predict", "lane", tmp_path / "a.png", *written(tmp_path)).lines
    assert (line["left"], line["right"], line["reason"]) == ([], [], "the picture is black")


def test_the_report_shows_a_missed_edge_under_its_name_as_text(cli, tmp_path):
    cv2.imwrite(str(tmp_path / "<b>.png"), np.zeros((90, 160), np.uint8))
    labels = tmp_path / "lanes.jsonl"
    labels.write_text(json.dumps({"path": "<b>.png", "lanes": [[[20, 90], [70, 50]]]}))
    cli("evaluate", "lane", labels, *written(tmp_path), "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert ("1 missed" in page, "&lt;b&gt;.png" in page, "<b>.png" in page) == (True, True, False)
