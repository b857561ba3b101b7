"""From drawn frames to the alert."""

import math

import numpy as np

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Activity, Alert, AlertCause
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import nanoseconds
from road_context_ros.core.status import Status
from road_context_ros.core.streams import CABIN
from road_context_ros.pipeline import Pipeline
from road_context_ros.registry import Configuration
from road_context_ros.scenery.face import render_driver
from road_context_ros.viz.cabin_view import draw_attention
from road_context_ros.viz.captions import GREEN, RED

RATE = 4


def play(tasks, *scenes, **parameters):
    """Each frame's results, for scenes of (seconds, how the driver is drawn)."""
    pipeline = Pipeline(tasks, Configuration(parameters))
    drawn = [how for length, how in scenes for _ in range(round(length * RATE))]
    results = []
    for number, how in enumerate(drawn):
        stamp, image = (
            nanoseconds(number / RATE),
            CameraImage.of(render_driver(number / RATE, **how)),
        )
        results.append(pipeline.feed(Frame(stream=CABIN, stamp=stamp, image=image), stamp))
    return results


def test_shut_eyes_alert_in_a_cabin_whose_activities_are_unknown():
    [before], *_, [after] = play(["driver"], (1, {}), (1.5, {"eyes": "closed"}))
    assert (before.alert, after.alert) == (Alert.NONE, Alert.WARNING)
    assert (after.alert_cause, after.activity) == (AlertCause.EYES_CLOSED, Activity.UNKNOWN)
    assert after.reason.endswith("the alert works from the face")


def test_a_turned_head_alerts_once_the_road_is_learned():
    quick = {"attention.learning_time": 1.0}
    frames = play(["attention", "driver"], (2, {"yaw": -0.6}), (4, {"yaw": 0.6}), **quick)
    assert math.isnan(frames[0][0].angle_from_usual)
    assert frames[2 * RATE - 1][0].angle_from_usual < 0.1
    assert [frames[n][1].alert_cause for n in (4 * RATE, -1)] == [0, AlertCause.LOOKING_AWAY]


def test_a_passenger_is_not_followed_while_the_driver_is_hidden():
    both, alone = {"passenger": True}, {"passenger": True, "driver": False}
    seen = [result for [result] in play(["attention"], (1, both), (2, alone), (0.5, both))]
    assert [result.status for result in seen[RATE : 3 * RATE]] == [Status.UNCERTAIN] * 2 * RATE
    assert all(result.face[0] > 250 for result in (*seen[:RATE], *seen[3 * RATE :]))


def test_the_driver_takes_over_from_a_passenger_who_was_seen_first():
    scenes = (0.5, {"passenger": True, "driver": False}), (3, {"passenger": True})
    [first], *_, [last] = play(["attention"], *scenes)
    assert first.face[2] < 250 < last.face[0]


def test_the_overlay_colours_the_eyes():
    for eyes, colour, other in (("open", GREEN, RED), ("closed", RED, GREEN)):
        [[attention]] = play(["attention"], (1 / RATE, {"eyes": eyes}))
        canvas = np.zeros((540, 960, 3), np.uint8)
        draw_attention(canvas, attention, 1.5)
        rows, columns = np.nonzero((canvas == colour[::-1]).all(axis=2))
        assert np.hypot(columns.mean() - 1.5 * 380, rows.mean() - 1.5 * 142) < 15
        assert not (canvas == other[::-1]).all(axis=2).any()
