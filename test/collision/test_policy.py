import math
from dataclasses import replace

import pytest

from road_context_ros.api import RoadContext
from road_context_ros.collision.policy import CollisionPolicy
from road_context_ros.collision.settings import CollisionSettings
from road_context_ros.core.results import CollisionLevel, Point, Road, Vehicles
from road_context_ros.core.status import Status
from road_context_ros.scenery.road import Scene, stage_road
from road_context_ros.scenery.stage import Pose


@pytest.fixture
def car(made):
    def moving(x, y=0.0, closing=0.0, number=1, speed=math.nan):
        return replace(
            made.car(x, y, closing, number),
            velocity=Point(-closing, 0),
            ground_velocity=Point(speed - closing, 0),
            velocity_covariance=(0.1, 0, 0.1),
            acceleration=0.0,
            acceleration_variance=1.0,
        )

    return moving


@pytest.fixture
def watch(made):
    def run(frames, lane=None, rate=10, speeds=lambda time: math.nan, **settings):
        policy, own = (
            CollisionPolicy(CollisionSettings(**settings)),
            {"camera_position": Point(0, 0)},
        )
        return [
            policy.step(made.traffic(*seen, time=n / rate, speed=speeds(n / rate), **own), lane)
            for n, seen in enumerate(frames)
        ]

    return run


def test_the_lead_is_the_nearest_along_the_lane(made, car, watch):
    frames = [[car(8, -3.0, number=3), car(35, 3.0, number=2), car(30)]]
    assert watch(frames)[0].track_id == 1
    assert watch(frames, made.lane(curvature=0.005))[0].track_id == 2


def test_the_message_has_the_leads_figures_from_our_front(car, watch):
    (result,) = watch([[car(42, closing=5, speed=20)]], speeds=lambda _: 20, front=2.0)
    figures = (result.distance, result.time_to_collision, result.time_headway)
    assert figures == pytest.approx((40, 8, 2))
    assert (result.level, result.required_deceleration) == (
        0,
        pytest.approx(25 / 2 / 30.5, abs=0.005),
    )


@pytest.mark.parametrize(
    ("distance", "closing", "level"),
    [(20, 5, 0), (20, 9, 1), (20, 15, 2), (1, 0.8, 0), (90, 28, 0), (5, math.nan, 0)],
)
def test_the_level_follows_the_braking_that_is_needed(car, watch, distance, closing, level):
    assert watch([[car(distance, closing=closing)]] * 5)[-1].level == level


@pytest.mark.parametrize("rate", [2, 10, 30])
def test_a_glimpse_is_no_warning(car, watch, rate):
    frames = [[car(10, closing=15)]] * math.ceil(rate / 20) + [[]] * rate
    assert not any(result.level for result in watch(frames * 3, rate=rate))


def test_a_warning_outlasts_a_missed_frame_and_then_ends(car, watch):
    results = watch([[car(10, closing=15)]] * 5 + [[]] * 10)
    assert [result.level for result in results] == [0] * 3 + [2] * 8 + [0] * 4
    assert (results[6].track_id, results[-1].track_id) == (1, 0)


def test_our_own_braking_counts(car, watch):
    def levels(braking):
        def speed(time):
            return 14 + braking * (1 - time)

        frames = [[car(30, closing=14, speed=speed(n / 10))] for n in range(11)]
        return watch(frames, speeds=speed, confirm_time=0, hold_time=0)[-1].level

    assert (levels(0), levels(4)) == (CollisionLevel.WARNING, CollisionLevel.NONE)


def test_nothing_ahead_is_warned_of_in_reverse(car, watch):
    assert not watch([[car(5, closing=9, speed=-1)]] * 5, speeds=lambda _: -1)[-1].track_id


def test_a_blind_camera_gives_its_reason():
    result = CollisionPolicy(CollisionSettings()).step(Vehicles(stamp=0, status=Status.DARK))
    assert (result.status, result.level, result.sensors) == (Status.DARK, 0, ())


def test_a_camera_that_faces_back_cannot_tell(road):
    context = RoadContext("collision", {"camera_height": 1.4, "camera_yaw": math.pi})
    assert [result.status for result in context.frame(0, road())] == [Status.UNCERTAIN]


def test_the_default_models_warn_two_seconds_before_a_drawn_stopped_car():
    context, results = RoadContext("collision"), []
    for tenth in range(21):
        stage = stage_road(Scene(Road.MAJOR), 1.2 * tenth, (960, 540), Pose(), 48 - 1.2 * tenth)
        results += context.frame(tenth / 10, stage.pixels)
    assert len(results) == 21
    assert results[-1].level
    assert results[-1].sensors == ("camera", "lane")
