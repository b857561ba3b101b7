"""Metres and speeds, from simulated boxes."""

import math
from dataclasses import replace

import numpy as np
import pytest

from road_context_ros.api import RoadContext
from road_context_ros.core.results import Tracks
from road_context_ros.io.messages.results import read_result, write_result
from road_context_ros.scenery.traffic import CAMERA, Actor, Traffic


def follow(traffic, duration=2.0, rate=10, **sensors):
    camera = traffic.camera
    mounting = {f"camera_{name}": getattr(camera, name) for name in ("height", "x", "y", "yaw")}
    context = RoadContext("vehicles", mounting | {"vehicles.detector": "topic"})
    samples = traffic.samples(duration + 1e-3, rate, **sensors)
    return [result for sample in samples for result in context.feed(sample)]


def last(traffic, duration=2.0, rate=10, **sensors):
    (vehicle,) = follow(traffic, duration, rate, **sensors)[-1].vehicles
    return vehicle


@pytest.mark.parametrize("rate", [5, 30])
def test_speed_and_time_to_collision_do_not_depend_on_the_rate(rate):
    car = last(Traffic(Actor(speed=10), [Actor(40)]), rate=rate, box_noise=0)
    assert (car.position.x, car.closing_speed) == pytest.approx((20, 10), rel=0.08)
    assert car.time_to_collision == pytest.approx(2, rel=0.03)


def test_the_first_frame_gives_a_position_and_no_speed():
    car = last(Traffic(Actor(), [Actor(20, 3.5)]), 0, box_noise=0)
    assert car.position[:2] == pytest.approx((20, 3.5), rel=0.05)
    assert np.isnan([car.closing_speed, car.time_to_collision, *car.velocity[:2]]).all()


def test_a_car_that_draws_away_is_never_hit():
    assert last(Traffic(Actor(), [Actor(20, speed=3)])).time_to_collision == math.inf


def test_a_crossing_person_has_a_speed_across():
    person = last(Traffic(Actor(speed=5), [Actor(25, -3, kind="person", crossing=1.4)]))
    assert person.velocity[:2] == pytest.approx((-5, 1.4), abs=0.5)


def test_a_parked_car_does_not_drift_towards_our_path_as_its_flank_comes_into_view():
    car = last(Traffic(Actor(speed=10), [Actor(29, -2.6)]), box_noise=0)
    assert (car.position.y, car.velocity.y, car.width) == pytest.approx((-2.6, 0, 1.8), abs=0.25)


def test_with_odometry_a_parked_car_stands_still_while_we_brake_in_a_bend():
    traffic = Traffic(Actor(speed=12, braking=3), [Actor(34, -3)], curvature=1 / 60)
    assert last(traffic, odometry=True).ground_velocity[:2] == pytest.approx((0, 0), abs=0.8)
    assert math.isnan(last(traffic).ground_velocity.x)


def test_the_road_corrects_a_childs_height():
    child = last(Traffic(Actor(), [Actor(5, kind="child")]), 3)
    assert (child.position.x, child.height) == pytest.approx((5, 1.15), rel=0.1)


def test_a_car_whose_wheels_leave_the_image_is_still_ranged():
    assert last(Traffic(Actor(speed=2), [Actor(9)]), 3).position.x == pytest.approx(3, abs=0.5)


def test_the_uncertainty_covers_the_error_and_grows_with_distance():
    near, far = (last(Traffic(Actor(speed=5), [Actor(x + 10, 2)])) for x in (15, 50))
    for car, x in ((near, 15), (far, 50)):
        assert abs(car.position.x - x) < 2 * math.sqrt(car.covariance[0]) < 0.3 * x
        assert abs(car.velocity.x + 5) < 2 * math.sqrt(car.velocity_covariance[0])
    assert near.covariance[2] < near.covariance[0] < far.covariance[0]


def test_a_camera_that_faces_back_gives_metres_in_the_base_frame():
    camera = replace(CAMERA, x=-1.0, yaw=math.pi)
    car = last(Traffic(Actor(speed=20), [Actor(-35.2, 3.5, 25)], camera=camera), odometry=True)
    assert car.position[:2] == pytest.approx((-21, 3.5), rel=0.08)
    assert (car.closing_speed, car.velocity.x, car.ground_velocity.x) == pytest.approx(
        (5, 5, 25), abs=1
    )


def test_a_camera_that_faces_left_gives_metres_in_the_base_frame():
    camera = replace(CAMERA, y=0.9, yaw=math.pi / 2)
    walker = Actor(3, 12, kind="person", crossing=-1.5)
    person = last(Traffic(Actor(speed=2), [walker], camera=camera), odometry=True)
    assert person.position[:2] == pytest.approx((-0.8, 8.75), abs=0.5)
    assert (person.closing_speed, *person.ground_velocity[:2]) == pytest.approx(
        (1.5, 0, -1.5), abs=0.5
    )


def test_the_tracks_message_carries_the_whole_motion():
    tracks = Tracks.of(follow(Traffic(Actor(speed=10), [Actor(40)]), odometry=True)[-1])
    read = read_result(Tracks, write_result(tracks).data)
    (sent,), (got,) = tracks.tracks, read.tracks
    assert (read.sensors, read.speed) == (("detections", "odom"), pytest.approx(10))
    for name in ("position", "covariance", "velocity", "velocity_covariance", "ground_velocity"):
        assert getattr(got, name) == pytest.approx(getattr(sent, name))
