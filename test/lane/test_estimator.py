"""The lane task from pixels to warnings, on simulated roads."""

import math
from dataclasses import replace
from functools import cache
from itertools import groupby

import cv2
import numpy as np
import pytest

from road_context_ros.api import Road, RoadContext, Side, process
from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.camera.projection import Camera
from road_context_ros.core.image import CameraImage
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import SECOND
from road_context_ros.core.streams import FRONT, INDICATOR
from road_context_ros.io.bags.writer import bag_writer
from road_context_ros.io.messages.samples import write_sample
from road_context_ros.io.messages.serialization import SerializedMessage, build
from road_context_ros.lane.geometry import RoadEdge
from road_context_ros.lane.markings import is_painted
from road_context_ros.scenery.road import Scene, stage_road
from road_context_ros.scenery.stage import Pose

SIZE = (640, 352)
ASPHALT, WHITE, YELLOW = (90, 90, 90), (220, 220, 220), (60, 170, 200)
CONCRETE, GRASS = (160, 160, 160), (40, 120, 70)


@cache
def highway(tenths, offset):
    pose = replace(Pose(offset=offset), height=1.4)
    return stage_road(Scene(Road.HIGHWAY, seed=3), 2.0 * tenths, SIZE, pose, 60.0).pixels


def drift(inform=lambda context, time: None):
    """The warnings while drifting left at 0.6 m/s. A wheel reaches the line at 1.5 s."""
    context, warnings = RoadContext("lane"), []
    for tenths in range(16):
        inform(context, tenths / 10)
        (lane,) = context.frame(tenths / 10, highway(tenths, 0.06 * tenths))
        warnings.append(lane.departure_warning)
    return warnings


def test_a_drift_over_dashes_is_warned_of_before_the_line():
    assert drift()[7:][::6] == [Side.NONE, Side.LEFT]


@pytest.mark.parametrize(
    "inform",
    [
        lambda context, time: context.speed(time, 1.4),
        lambda context, time: context.indicator(time, Side.LEFT),
    ],
)
def test_walking_pace_or_the_indicator_excuses_it(inform):
    assert not any(drift(inform))


def test_driving_along_a_line_steers_and_warns_to_one_side():
    context, lanes = RoadContext("lane"), []
    for tenths in range(20):
        context.speed(tenths / 10, 20)
        lanes += context.frame(tenths / 10, highway(tenths, 1.8 - 0.08 * (-1) ** tenths))
    assert all(lane.valid and lane.steering_angle < 0 for lane in lanes)
    assert [side for side, _ in groupby(each.departure_warning for each in lanes)] == [0, Side.LEFT]


@pytest.mark.parametrize(
    ("topic", "lag", "warned"),
    [("/turn_indicator", 500, False), ("/turn_indicator", -50, False), ("/gear", 0, True)],
)
def test_a_bags_indicator_is_heard_by_name_whatever_the_clock(tmp_path, topic, lag, warned):
    left = SerializedMessage.of(build(INDICATOR.types[0], data=int(Side.LEFT)))
    with bag_writer(tmp_path / "drive") as write:
        for tenths in range(16):
            stamp = (1000 + tenths) * SECOND // 10
            image = CameraImage.of(highway(tenths, 0.06 * tenths))
            frame = write_sample(Frame(stream=FRONT, stamp=stamp, image=image))
            write(topic, stamp + lag * SECOND, left)
            write(f"/{FRONT.topic}", stamp + lag * SECOND + 1, frame)
    lanes = list(process(tmp_path / "drive", "lane"))
    assert any(lane.departure_warning for lane in lanes) is warned


def test_starting_in_a_bend_does_not_pass_for_a_turned_camera():
    pose = replace(Pose(heading=0.2), height=1.4)
    context = RoadContext("lane")
    (lane,) = context.frame(0, stage_road(Scene(Road.HIGHWAY), 0, SIZE, pose, 60.0).pixels)
    assert lane.heading > 0.12


@pytest.mark.parametrize(
    ("band", "beyond", "length", "painted"),
    [
        (WHITE, ASPHALT, 30, True),
        (YELLOW, ASPHALT, 30, True),
        (WHITE, ASPHALT, 3, True),  # One dash.
        (WHITE, GRASS, 30, True),
        (WHITE, ASPHALT, 0.3, False),  # Litter.
        (CONCRETE, CONCRETE, 30, False),
        (CONCRETE, (130, 135, 135), 30, False),
        (CONCRETE, GRASS, 30, False),
    ],
)
def test_paint_is_told_from_a_kerb(band, beyond, length, painted):
    camera, bgr = Camera(Intrinsics.guessed(SIZE), 1.4), np.full((352, 640, 3), ASPHALT, np.uint8)
    for colour, outer, far in ((beyond, -4, 40), (band, -1.35, 6 + length)):
        corners = camera.to_pixels(np.array([(6, -1.2), (far, -1.2), (far, outer), (6, outer)]))
        cv2.fillPoly(bgr, [corners.round().astype(np.int32)], colour)
    points = np.column_stack([np.linspace(4, 30, 16), np.full(16, -1.2)])
    edge = RoadEdge(points, camera.to_pixels(points), 1.0)
    assert is_painted(edge, CameraImage.of(bgr), camera) is painted


def test_a_road_that_crosses_ours_is_no_lane_whatever_the_noise(real_data):
    bgr = cv2.imread(str(real_data / "scenes/bdd/0a1fca63-8fb09c39.jpg"))
    context, random = RoadContext("lane"), np.random.default_rng(0)
    for second in range(6):
        noise = random.integers(-1, 2, bgr.shape, np.int8)
        (lane,) = context.frame(second, cv2.add(bgr, noise, dtype=cv2.CV_8U))
        assert math.isnan(lane.offset)
