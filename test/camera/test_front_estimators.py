"""Stories told to the default front models, with simulated images."""

import math
from itertools import groupby

import cv2
import numpy as np
import pytest

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Level, Road
from road_context_ros.core.samples import Fix, Frame
from road_context_ros.core.stamps import nanoseconds, seconds
from road_context_ros.core.status import Status
from road_context_ros.core.streams import FRONT, GPS
from road_context_ros.registry import FRONT_TASKS, Configuration
from road_context_ros.scenery.cabin import render_cabin

BLACK = np.zeros((360, 640, 3), np.uint8)


def estimator(task):
    return Configuration().runner(task).estimator


def show(subject, images, fps=5, start=0):
    stamps = (nanoseconds(start + index / fps) for index in range(len(images)))
    frames = [
        Frame(stream=FRONT, stamp=s, image=CameraImage.of(p))
        for s, p in zip(stamps, images, strict=True)
    ]
    return [result for frame in frames for result in subject.step(frame) if not result.secondary]


@pytest.fixture
def stretch(road):
    return lambda kind, count, **more: [road(kind, 3.0 * n, **more) for n in range(count)]


def test_a_change_of_road_shows_within_three_seconds_and_a_glimpse_does_not(stretch):
    highway = stretch(Road.HIGHWAY, 40)
    highway[20:22] = stretch(Road.CITY, 2)
    results = show(estimator("road_type"), highway + stretch(Road.MAJOR, 20))
    changes = [(road, next(run)) for road, run in groupby(results, lambda r: r.road_type)]
    assert [road for road, _ in changes] == [Road.HIGHWAY, Road.MAJOR]
    assert 8 <= seconds(changes[1][1].stamp) <= 11


def test_unknown_holds_the_advice_briefly_and_then_lowers_it(stretch):
    results = show(estimator("road_type"), [BLACK, *stretch(Road.HIGHWAY, 2), *[BLACK] * 20])
    assert [speed for speed, _ in groupby(r.advised_speed for r in results)] == [13.9, 30.5, 13.9]
    assert results[10].advised_speed == 30.5


@pytest.mark.parametrize("level", [Level.LEVEL_1, Level.LEVEL_2, Level.LEVEL_3])
def test_the_first_frame_gets_its_level(stretch, level):
    (result,) = show(estimator("narrowing"), stretch(Road.MAJOR, 1, snow=level))
    assert result.level is level


def test_a_level_carries_a_recent_position_only(stretch):
    subject = estimator("narrowing")
    subject.step(Fix(stream=GPS, stamp=0, latitude=43.06, longitude=141.35))
    first, *_, last = show(subject, stretch(Road.CITY, 4), fps=1)
    assert (first.latitude, first.longitude) == (43.06, 141.35)
    assert math.isnan(last.latitude)


@pytest.mark.parametrize("task", ["road_type", "narrowing"])
def test_the_wrong_camera_gets_no_class(task):
    (result,) = show(estimator(task), [render_cabin("safe", 0)])
    assert (result.label, result.status) == (0, Status.UNFAMILIAR)
    assert math.isnan(result.confidence)


def test_the_wrong_camera_gets_no_lane():
    assert not show(estimator("lane"), [render_cabin("safe", 0)])[0].valid


@pytest.mark.parametrize("task", [task for task in FRONT_TASKS if task != "collision"])
class TestNotKnowing:
    def test_a_frozen_camera_and_its_recovery(self, task, stretch):
        moving = stretch(Road.CITY, 2)
        statuses = [r.status for r in show(estimator(task), [moving[0]] * 6 + [moving[1]])]
        assert statuses == [Status.OK] * 4 + [Status.FROZEN] * 2 + [Status.OK]

    def test_a_camera_that_stops(self, task, stretch):
        subject = estimator(task)
        show(subject, stretch(Road.CITY, 2))
        said = [r for tenth in range(3, 25) for r in subject.advance(nanoseconds(tenth / 10))]
        assert [(seconds(r.stamp), r.status) for r in said if not r.secondary] == [
            (0.9, Status.STALE),
            (1.9, Status.STALE),
        ]

    def test_a_slow_camera_has_not_stopped(self, task, stretch):
        subject = estimator(task)
        show(subject, stretch(Road.CITY, 3), fps=1)
        assert not subject.advance(nanoseconds(3.2))


@pytest.mark.parametrize("fps", [5, 15, 30])
def test_the_rate_is_kept_and_a_skipped_frame_is_never_decoded(road, fps):
    decoded = []
    subject = estimator("road_type")
    for index in range(2 * fps):
        image = CameraImage(lambda index=index: decoded.append(index) or road())
        subject.step(Frame(stream=FRONT, stamp=nanoseconds(index / fps), image=image))
    assert decoded == list(range(0, 2 * fps, fps // 5))


@pytest.mark.parametrize(
    ("clip", "expected"),
    [
        ("highway_concrete_bridge", "highway"),
        ("highway_tree_shadows", "highway"),
        ("city_kitti_queue", "city"),
    ],
)
def test_real_clips(real_data, cli, clip, expected):
    lines = cli("process", real_data / "clips" / f"{clip}.mp4", "--json").lines
    assert {(line["task"], line["label"]) for line in lines if "label" in line} == {
        ("road_type", expected),
        ("narrowing", "1"),
    }


def test_the_resolution_may_change_mid_stream(road):
    sizes = [(640, 360), (1920, 1080), (320, 240), (1242, 375)]
    images = [cv2.resize(road(Road.CITY, 3.0 * n), size) for n, size in enumerate(sizes)]
    assert [r.road_type for r in show(estimator("road_type"), images)] == [Road.CITY] * 4
