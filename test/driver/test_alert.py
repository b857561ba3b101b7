"""Stories of a drive, each told at several frame rates and with dropped frames."""

import math
import random
from copy import copy

import pytest

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Activity, Alert, AlertCause
from road_context_ros.core.samples import Reading
from road_context_ros.core.stamps import nanoseconds
from road_context_ros.core.streams import ODOM
from road_context_ros.driver.alert import DistractionAlert
from road_context_ros.driver.settings import AlertSettings

SAFE, TEXTING, BLIND = Activity.SAFE, Activity.TEXTING_RIGHT, Activity.UNKNOWN


@pytest.fixture(params=[(5, 0), (15, 0), (30, 0), (15, 0.3), (30, 0.5)], ids=str)
def tell(request):
    """Play (seconds, activity[, speed]) scenes. Gives the alert's state at any time."""
    rate, dropped = request.param

    def play(*scenes, **settings):
        alert, chance = DistractionAlert(AlertSettings(**settings)), random.Random(1)
        frames = [scene[1:] for scene in scenes for _ in range(math.ceil(scene[0] * rate))]
        states = []
        for number, (activity, *speed) in enumerate(frames):
            stamp = nanoseconds(1_700_000_000) + nanoseconds(number / rate)
            if speed:
                alert.motion.observe(Reading(stream=ODOM, stamp=stamp, value=speed[0]))
            if chance.random() >= dropped:
                alert.step(stamp, activity)
            states.append(copy(alert))
        return lambda seconds: states[round(seconds * rate)]

    return play


def levels(at, *times):
    return [at(time).level for time in times]


def test_one_long_distraction_rises_through_the_levels_and_clears_after_the_hold(tell):
    at = tell((10, SAFE), (12, TEXTING), (10, SAFE))
    assert levels(at, 12.6, 13.4, 14.6, 15.4, 20.6, 21.4, 23.6, 24.4) == [0, 1, 1, 2, 2, 3, 3, 0]
    assert at(21.4).cause is AlertCause.LONG
    assert at(16).time_distracted == pytest.approx(6, abs=0.4)
    assert (at(25).cause, at(25).time_distracted) == (AlertCause.NONE, 0)


def test_many_short_glances_add_up_and_rise(tell):
    at = tell(*[(2.4, TEXTING), (1, SAFE)] * 12)
    assert levels(at, 12, 17, 25, 36) == [0, 1, 2, 3]
    assert at(17).cause is AlertCause.REPEATED


def test_glances_far_apart_never_alert(tell):
    at = tell(*[(2, TEXTING), (8, SAFE)] * 12)
    assert not any(levels(at, *range(120)))


@pytest.mark.parametrize(
    ("activity", "due"),
    [(Activity.TEXTING_LEFT, 3), (Activity.PHONE_RIGHT, 4), (Activity.DRINKING, 6)],
)
def test_each_activity_has_its_weight(tell, activity, due):
    assert levels(tell((10, activity)), due - 0.4, due + 0.4) == [0, 1]


def test_talking_alerts_only_if_given_a_weight(tell):
    assert tell((60, Activity.TALKING))(59).level is Alert.NONE
    assert levels(tell((60, Activity.TALKING), weight_talking=0.25), 11, 13) == [0, 1]


def test_a_misread_frame_does_not_restart_a_distraction(tell):
    assert tell((2, TEXTING), (0.2, SAFE), (3, TEXTING))(3.8).level is Alert.NOTICE


def test_a_misread_frame_does_not_bring_an_alert_back(tell):
    at = tell((12, TEXTING), (4, SAFE), (0.2, TEXTING), (4, SAFE))
    assert not any(levels(at, 15, 16, 16.2, 16.4, 17))


def test_a_standstill_is_silent_and_is_not_held_against_the_driver(tell):
    at = tell((20, TEXTING, 0.0), (6, TEXTING, 14.0), (2, TEXTING, 0.0))
    assert levels(at, 19, 22.4, 23.6, 26.6) == [0, 0, 1, 0]


@pytest.mark.parametrize("speed", [(), (math.nan,), (-14.0,)], ids=str)
def test_only_a_speed_known_to_be_low_silences(tell, speed):
    assert tell((1, SAFE, 0.0), (8, TEXTING, *speed))(7).level


def test_covering_the_camera_keeps_the_alert_until_attention_is_seen(tell):
    at = tell((4, TEXTING), (30, BLIND), (5, SAFE))
    assert levels(at, 5, 33, 35.4, 36.6) == [1, 1, 1, 0]
    assert [at(time).camera_unusable for time in (10, 13, 35)] == [False, True, False]


def test_an_unusable_camera_starts_no_alert(tell):
    at = tell((2.6, TEXTING), (30, BLIND), (2, TEXTING))
    assert not any(levels(at, *range(35)))


def test_a_gap_between_frames_is_not_taken_for_distraction():
    alert = DistractionAlert(AlertSettings())
    for seconds in (0, 60):
        alert.step(nanoseconds(seconds), TEXTING)
    assert alert.level is Alert.NONE


def test_levels_out_of_order_are_refused():
    with pytest.raises(InputError, match=r"long_notice.*must rise"):
        AlertSettings(long_notice=6.0)
