"""The shipped model. It learned from drawn cabins, so those check the wiring, not accuracy."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import Classification
from road_context_ros.core.results import Activity, Alert
from road_context_ros.core.samples import Frame, Reading
from road_context_ros.core.stamps import nanoseconds
from road_context_ros.core.status import Status
from road_context_ros.core.streams import CABIN, ODOM
from road_context_ros.datasets.manifests import read_manifest
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.driver.task import MODELS
from road_context_ros.evaluation.request import Evaluation
from road_context_ros.registry import Configuration
from road_context_ros.scenery.cabin import POSES, render_cabin

DATA = Path(__file__).parents[3] / "shared" / "data"
RATE = 4


@pytest.fixture
def estimator():
    return Configuration().runner("driver").estimator


def see(estimator, pixels, seconds=0.0):
    frame = Frame(stream=CABIN, stamp=nanoseconds(seconds), image=CameraImage.of(pixels))
    (state,) = estimator.step(frame)
    return state


def monitor(estimator, activity, start, end):
    times = np.arange(start, end, 1 / RATE)
    return [see(estimator, render_cabin(activity, time), time) for time in times]


@pytest.mark.parametrize("activity", POSES)
def test_each_drawn_activity_is_named_in_colour_and_in_grey(estimator, activity):
    pixels = render_cabin(activity, 1.0, seed=3)
    for shown in (pixels, cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)):
        estimator.reset()
        state = see(estimator, shown)
        assert state.activity.text == activity
        assert sum(state.probabilities) == pytest.approx(1)


def test_texting_raises_an_alert_that_attention_clears(estimator):
    assert not any(state.alert for state in monitor(estimator, "safe", 0, 1))
    assert monitor(estimator, "texting_right", 1, 5)[-1].alert is Alert.NOTICE
    calm = monitor(estimator, "safe", 5, 8.5)
    assert (calm[RATE].alert, calm[-1].alert) == (Alert.NOTICE, Alert.NONE)


def test_a_camera_that_stops_keeps_the_alert_and_a_reset_drops_it(estimator):
    monitor(estimator, "texting_right", 0, 4)
    (state,) = estimator.advance(nanoseconds(14))
    assert (state.status, state.alert, state.camera_unusable) == (Status.STALE, Alert.NOTICE, True)
    estimator.reset()
    assert monitor(estimator, "texting_right", 0, 0.5)[-1].alert is Alert.NONE


def test_odometry_at_a_standstill_silences(estimator):
    monitor(estimator, "texting_right", 0, 4)
    estimator.step(Reading(stream=ODOM, stamp=nanoseconds(4), value=0.0))
    (state,) = monitor(estimator, "texting_right", 4, 4.1)
    assert (state.activity, state.alert) == (Activity.TEXTING_RIGHT, Alert.NONE)


def test_a_frozen_image_of_texting_starts_no_alert(estimator):
    pixels = render_cabin("texting_right", 0)
    states = [see(estimator, pixels, seconds / 2) for seconds in range(10)]
    assert states[-1].status is Status.FROZEN
    assert not any(state.alert for state in states)


def test_right_hand_drive_names_the_other_hand_and_mirrors_the_map(estimator):
    pixels = render_cabin("phone_right", 0)
    mirrored = Configuration({"driver.right_hand_drive": True}).runner("driver").estimator
    left, right = see(estimator, pixels), see(mirrored, cv2.flip(pixels, 1))
    assert (left.activity, right.activity) == (Activity.PHONE_RIGHT, Activity.PHONE_LEFT)
    assert left.activation.max() >= 254
    np.testing.assert_allclose(right.activation, left.activation[:, ::-1], atol=12)


def test_an_image_that_is_no_cabin_is_unknown_and_points_to_training(estimator):
    tiles = np.random.default_rng(0).integers(256, size=(12, 16, 3), dtype=np.uint8)
    state = see(estimator, tiles.repeat(40, 0).repeat(40, 1))
    assert (state.activity, state.status) == (Activity.UNKNOWN, Status.UNFAMILIAR)
    assert state.activation is None
    assert "road-context train driver" in estimator.notices()[0]


def test_evaluate_counts_false_alerts_and_times_true_ones(write_cabins, monkeypatch):
    monkeypatch.setattr("road_context_ros.driver.evaluate.SAFE_SECONDS", 360)
    honest = write_cabins("honest", {"safe": "safe", "texting_left": "texting_left"}, [1])
    scores = MODELS.evaluate(
        Configuration().model("driver"), DriverSettings(), Evaluation(manifest=honest)
    )
    assert (scores["accuracy"], scores["alert"]["false_alerts_an_hour"]) == (1, 0)
    assert scores["alert"]["seconds_to_alert"]["texting_left"]["median"] == 3

    swapped = write_cabins("swapped", {"safe": "radio", "radio": "safe"}, [1])
    alert = MODELS.evaluate(
        Configuration().model("driver"), DriverSettings(), Evaluation(manifest=swapped)
    )["alert"]
    assert (alert["false_alerts_an_hour"], alert["alerted"]) == (10, 0)


@pytest.mark.skipif(not DATA.is_dir(), reason="needs the real pictures in ../shared/data")
def test_real_unseen_drivers_are_understood_and_real_roads_refused(estimator):
    predict = estimator.model.predict
    cabins = read_manifest(DATA / "driver" / "manifest.csv", Activity.texts())
    unseen = [cabin for cabin in cabins if cabin.group in {"p012", "p026", "p049", "p064"}][::6]
    assert np.mean([predict(c.image()).label == c.label for c in unseen]) >= 0.85
    roads = read_manifest(DATA / "road_type" / "manifest.csv")[::20]
    assert np.mean([predict(road.image()).status is not Status.OK for road in roads]) >= 0.95


def test_running_imports_no_training_library():
    script = (
        "import sys; from road_context_ros.api import RoadContext; RoadContext('driver');"
        "print(*{'torch', 'sklearn', 'skimage'} & set(sys.modules), end='')"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b""


def test_the_renderer_names_an_activity_that_it_cannot_draw():
    with pytest.raises(InputError, match="'juggling' is not one of safe"):
        render_cabin("juggling", 0)


def test_facing_the_side_camera_moves_safe_to_talking_and_nothing_else(estimator):
    scores = np.array([0.5, 0.1, *[0] * 7, 0.4])
    torn = Classification(Status.OK, Activity, scores)
    facing, profile, unseen = (estimator.model.with_yaw(torn, yaw) for yaw in (0.1, -1.4, np.nan))
    assert (facing.label, profile.label, unseen) == ("talking", "safe", torn)
    assert (facing.scores[1], facing.scores.sum()) == pytest.approx((0.1, 1))
