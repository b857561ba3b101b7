"""Stories told by the face alone, in a cabin whose activities are UNKNOWN."""

import math
import random
from copy import copy
from types import SimpleNamespace

import numpy as np
import pytest

from road_context_ros.attention.estimator import AttentionEstimator
from road_context_ros.attention.model import Attention
from road_context_ros.attention.settings import AttentionSettings
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Activity, Alert, AlertCause
from road_context_ros.core.samples import Frame, Odometry
from road_context_ros.core.stamps import nanoseconds
from road_context_ros.core.status import Status
from road_context_ros.core.streams import CABIN, ODOM
from road_context_ros.driver.alert import DistractionAlert
from road_context_ros.driver.settings import AlertSettings

RAMP = np.tile(np.arange(160, dtype=np.uint8), (120, 1))
VIEWS = {"usual": CameraImage.of(RAMP), "other": CameraImage.of(RAMP[:, ::-1].copy())}
ROAD, LOST, SHUT, PHONE = {}, {"lost": True}, {"eyes": 0.95}, {"phone": 0.95}
LEFT, RIGHT, DOWN = {"yaw": 60}, {"yaw": -60}, {"pitch": 35}


@pytest.fixture(params=[(5, 0), (10, 30)], ids=["5 Hz, dashboard", "10 Hz, mirror"])
def tell(request):
    """Play (seconds, what is seen) scenes. Gives the alert, with its `attention`, at any time."""
    rate, mounting = request.param

    def play(*scenes):
        estimator = AttentionEstimator(SimpleNamespace(finder=None), AttentionSettings())
        alert, noise, states = DistractionAlert(AlertSettings()), random.Random(1), []
        frames = [seen for length, seen in scenes for _ in range(round(length * rate))]
        for number, seen in enumerate(frames):
            stamp = nanoseconds(1_700_000_000) + nanoseconds(number / rate)
            if "speed" in seen:
                turning = seen.get("yaw_rate", 0.0)
                odometry = Odometry(stream=ODOM, stamp=stamp, value=seen["speed"], yaw_rate=turning)
                estimator.observe(odometry)
                alert.motion.observe(odometry)
            x = seen.get("x", 50)
            prediction = Attention(
                Status.UNCERTAIN if seen.get("lost") else Status.OK,
                face=(x, 30, x + 30, 70),
                yaw=math.radians(mounting + seen.get("yaw", 0) + noise.gauss(0, 3)),
                pitch=math.radians(seen.get("pitch", 0) - mounting / 2 + noise.gauss(0, 3)),
                eyes_closed=math.nan if seen.get("lost") else seen.get("eyes", 0.05),
                yawning=seen.get("yawning", 0.0),
                phone=seen.get("phone", 0.05),
            )
            frame = Frame(stream=CABIN, stamp=stamp, image=VIEWS[seen.get("view", "usual")])
            (attention,) = estimator.answer(stamp, prediction, frame)
            activity = seen.get("activity", Activity.UNKNOWN)
            alert.step(stamp, activity, None if attention.status else attention)
            states.append(copy(alert))
            states[-1].attention = attention

        def quiet(start=0):
            return not any(state.level for state in states[round(start * rate) :])

        return SimpleNamespace(at=lambda time: states[round(time * rate)], quiet=quiet)

    return play


def levels(story, *times):
    return [story.at(time).level for time in times]


def test_the_road_is_learned_wherever_the_camera_is(tell):
    story = tell(*[(3, ROAD), (1, LEFT)] * 5)
    assert math.isnan(story.at(5).attention.angle_from_usual)
    assert story.at(17).attention.angle_from_usual < math.radians(12)
    assert story.at(19.6).attention.angle_from_usual == pytest.approx(1, abs=0.2)
    assert story.quiet()


@pytest.mark.parametrize("away", [LEFT, RIGHT, DOWN], ids=str)
def test_looking_away_rises_through_the_levels_and_clears(tell, away):
    story = tell((15, ROAD), (12, away), (4, ROAD))
    assert levels(story, 17.6, 18.4, 20.4, 26.4, 28.6, 29.6) == [0, 1, 2, 3, 3, 0]
    assert story.at(19).cause is AlertCause.LOOKING_AWAY
    assert not story.at(19).camera_unusable


def test_mirrors_blinks_and_a_junction_do_not_alert(tell):
    mirrors = [(1.2, LEFT), (1.4, ROAD), (1.2, RIGHT), (1.4, ROAD)] * 6
    blinks = [(0.4, SHUT), (3, ROAD)] * 6
    both_ways = [(2, LEFT), (2, RIGHT), (2, LEFT), (2, ROAD)]
    turning = {"speed": 7.0, "yaw_rate": 0.3}
    assert tell((12, ROAD), *mirrors, *blinks, *both_ways, (8, LEFT | turning)).quiet()


def test_many_glances_down_add_up(tell):
    story = tell((12, ROAD), *[(2, DOWN), (1, ROAD)] * 7)
    assert levels(story, 24, 31) == [0, 1]
    assert story.at(31).cause is AlertCause.LOOKING_AWAY


def test_shut_eyes_warn_at_once_even_before_the_road_is_learned(tell):
    story = tell((2, ROAD), (4, SHUT), (3, ROAD))
    assert levels(story, 2.8, 3.2, 5.2, 7.6, 8.6) == [0, 2, 3, 3, 0]
    assert story.at(3.2).cause is AlertCause.EYES_CLOSED


def test_a_short_yawn_or_a_glance_at_the_dials_is_not_sleep(tell):
    assert tell((20, ROAD), (1.6, SHUT | {"yawning": 1}), (3, ROAD), (1.6, SHUT | DOWN)).quiet()


def test_yawns_do_not_count_as_closed_eyes_in_the_last_minute(tell):
    assert tell(*[(1.6, SHUT | {"yawning": 1}), (3, ROAD)] * 9).quiet()


def test_many_slow_blinks_are_drowsiness_until_they_stop(tell):
    story = tell(*[(0.8, SHUT), (2, ROAD)] * 10, (30, ROAD))
    assert (story.at(27).level, story.at(27).cause) == (Alert.NOTICE, AlertCause.DROWSY)
    assert story.at(27).attention.perclos == pytest.approx(0.8 / 2.8, abs=0.03)
    assert story.quiet(45)


def test_sunglasses_are_not_closed_eyes_and_leave_the_head_watched(tell):
    dark = {"eyes": math.nan}
    story = tell((25, dark), (4, LEFT | dark))
    assert levels(story, 24, 28.6) == [0, 1]
    assert math.isnan(story.at(24).attention.perclos)


def test_a_phone_alerts_unless_the_side_view_sees_safe_driving(tell):
    story = tell((1, ROAD), (6, PHONE))
    assert (levels(story, 4.6, 6), story.at(6).cause) == ([0, 1], AlertCause.PHONE)
    assert tell((8, PHONE | {"activity": Activity.SAFE})).quiet()


@pytest.mark.parametrize("stare", [DOWN, LEFT, DOWN | PHONE], ids=str)
def test_a_long_stare_does_not_become_the_usual_pose(tell, stare):
    story = tell((25, ROAD), (70, stare), (4, ROAD))
    assert levels(story, 94, 98.6) == [3, 0]


def test_a_drive_that_begins_with_a_stare_learns_the_road_after_it(tell):
    assert tell((20, DOWN | PHONE), (20, ROAD)).quiet(23)
    assert tell((12, DOWN), (40, ROAD)).quiet(40)


def test_nothing_is_learned_or_held_against_a_parked_driver(tell):
    assert tell(
        (20, DOWN | {"speed": 0.0}), (15, SHUT | {"speed": 0.0}), (22, {"speed": 20.0})
    ).quiet()


@pytest.mark.parametrize("moved", [{"x": 110}, {"view": "other"}], ids=str)
def test_a_camera_that_is_moved_on_the_way_is_learned_anew(tell, moved):
    new = moved | {"yaw": -45}
    story = tell((20, ROAD), (45, new), (4, moved | {"yaw": 15}))
    assert levels(story, 36, 64, 68.6) == [0, 0, 1]


def test_a_new_driver_is_learned_without_an_alert(tell):
    story = tell((20, ROAD), (8, LOST | {"speed": 0.0}), (15, {"pitch": 28, "speed": 20.0}))
    assert story.quiet()
    assert story.at(42).attention.angle_from_usual < math.radians(12)


def test_a_lost_face_neither_starts_nor_clears_an_alert(tell):
    assert tell((12, ROAD), (2, LEFT), (20, LOST)).quiet()
    story = tell((12, ROAD), (4, LEFT), (12, LOST), (2, LEFT), (3, ROAD))
    assert levels(story, 17, 27, 29.8, 32.6) == [1, 1, 1, 0]
    assert [story.at(time).camera_unusable for time in (23, 25, 29)] == [False, True, False]


def test_the_activity_alone_keeps_the_camera_usable(tell):
    assert not tell((12, LOST | {"activity": Activity.SAFE})).at(11).camera_unusable


def test_from_the_side_eyes_that_look_shut_do_not_alert(tell):
    road = {"yaw": 70, "activity": Activity.SAFE}
    assert tell((3, road | SHUT), (12, road), (10, road | SHUT)).quiet()


def test_from_the_side_safe_driving_overrules_the_head_and_talking_does_not(tell):
    road = {"yaw": 70, "activity": Activity.SAFE}
    story = tell((12, road), (5, road | DOWN), (4, {"yaw": 0, "activity": Activity.TALKING}))
    assert levels(story, 16.8, 20.6) == [0, 1]
