"""The default models, from pixels to metres, on simulated roads."""

import math
from dataclasses import replace

import numpy as np
import pytest

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Level, ObjectClass, Road
from road_context_ros.core.status import Status
from road_context_ros.pipeline import Pipeline
from road_context_ros.registry import Configuration

RIGS = ["level", "askew", "lorry", "wide"]


def last(estimator, frames):
    return [estimator.step(frame) for frame in frames][-1][0]


def lead(result):
    return min(result.vehicles, key=lambda vehicle: abs(vehicle.position.y))


@pytest.mark.parametrize("name", RIGS)
@pytest.mark.parametrize(
    "pose",
    [
        {"offset": 0.5, "heading": 0.0, "curvature": 0.0},
        {"offset": -0.3, "heading": 0.03, "curvature": 0.004},
        {"offset": 0.0, "heading": -0.02, "curvature": -0.003},
    ],
)
def test_the_lane_is_measured_on_the_first_frame(rigs, name, pose):
    (lane,) = rigs[name].estimator("lane").step(rigs[name].frame(0, **pose))
    assert (lane.valid, lane.approximate, lane.frame_id) == (True, False, "base_link")
    assert lane.width == pytest.approx(3.6, abs=0.2)
    # In a bend, the road under the vehicle is a longer guess from the part that is seen.
    slack = 2 if pose["curvature"] else 1
    assert lane.offset == pytest.approx(pose["offset"], abs=0.125 * slack)
    assert lane.heading == pytest.approx(pose["heading"], abs=0.0125 * slack)
    assert lane.curvature == pytest.approx(pose["curvature"], abs=0.001 * slack)
    aside = -pose["offset"] - pose["heading"] * 12 + pose["curvature"] * 12**2 / 2
    assert lane.steering_angle == pytest.approx(math.atan(2.7 * 2 * aside / 12**2), abs=0.003)


@pytest.mark.parametrize("name", RIGS)
@pytest.mark.parametrize("gap", [12.0, 30.0])
def test_the_car_ahead_is_placed(rigs, name, gap):
    estimator = rigs[name].estimator("vehicles", camera_x=1.5)
    found, _ = estimator.step(rigs[name].frame(0, gap=gap, offset=-0.4))
    car = lead(found)
    assert (car.object_class, found.approximate) == (ObjectClass.CAR, False)
    assert car.position.x == pytest.approx(gap + 1.5, rel=0.1)
    assert (car.position.y, car.width) == pytest.approx((0.4, 1.8), abs=0.3)
    assert math.isnan(car.closing_speed)


def test_closing_on_a_car_keeps_its_id_and_gives_the_time_to_collision(rigs):
    rig = rigs["askew"]
    estimator = rig.estimator("vehicles")
    cars = [lead(estimator.step(rig.frame(t, gap=30 - 6 * t))[0]) for t in np.arange(0, 3.05, 0.1)]
    assert len({car.track_id for car in cars}) == 1
    assert cars[-1].closing_speed == pytest.approx(6, rel=0.2)
    assert cars[-1].time_to_collision == pytest.approx(2, rel=0.2)


@pytest.mark.parametrize("name", RIGS)
def test_with_no_mounting_the_road_gives_it_and_the_metres_are_approximate(rigs, name):
    rig = rigs[name]
    found = rig.estimator("vehicles", mounted=False).step(rig.frame(0, gap=20))[0]
    lane = rig.estimator("lane", mounted=False, calibrated=False).step(rig.frame(0, offset=0.6))[0]
    assert (found.approximate, lane.approximate) == (True, True)
    assert lead(found).position.x == pytest.approx(20, rel=0.15)
    assert lane.offset == pytest.approx(0.6, abs=0.2)


def test_the_horizon_is_followed_onto_a_slope(rigs):
    level, uphill = rigs["level"], replace(rigs["level"], pitch=0.035)
    frames = [(level if t < 0.3 else uphill).frame(t, gap=25) for t in np.arange(0, 1.3, 0.1)]
    assert last(level.estimator("lane"), frames).width == pytest.approx(3.6, abs=0.2)
    fixed = level.estimator("lane", camera_follows_road=False)
    assert last(fixed, frames[3:5]).width > 3.85
    assert lead(last(level.estimator("vehicles"), frames)).position.x == pytest.approx(25, rel=0.12)


def test_a_road_with_no_lines_is_no_lane(rigs, road):
    frame = replace(
        rigs["level"].frame(0), image=CameraImage.of(road(Road.MAJOR, 0, Level.LEVEL_3))
    )
    (lane,) = rigs["level"].estimator("lane", calibrated=False).step(frame)
    assert (lane.valid, lane.status, lane.left.points) == (False, Status.UNCERTAIN, ())
    assert math.isnan(lane.steering_angle)


def test_a_calibration_for_another_shape_is_not_used_and_says_so(rigs):
    pipeline = Pipeline(["lane"], Configuration({"camera_height": 1.4}))
    pipeline.feed(rigs["level"].calibration(), 1)
    assert pipeline.feed(rigs["lorry"].frame(0), 1)[0].approximate
    notice = "the calibration is for 800x450, not 640x480, and is not used"
    assert pipeline.notices("lane") == [notice]
