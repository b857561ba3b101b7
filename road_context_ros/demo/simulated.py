"""A simulated drive and toll lane, in which every output changes."""

import heapq
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from tqdm import tqdm

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Level, Road
from road_context_ros.core.samples import Calibration, Frame, Sample
from road_context_ros.core.stamps import SECOND, nanoseconds
from road_context_ros.core.streams import CABIN, FRONT, FRONT_INFO, Stream
from road_context_ros.core.types import Array
from road_context_ros.io.bags.writer import bag_writer
from road_context_ros.io.messages.samples import write_sample
from road_context_ros.passage.logs import simulate_log
from road_context_ros.scenery.cabin import render_cabin
from road_context_ros.scenery.road import Scene, stage_road
from road_context_ros.scenery.stage import Pose

T = TypeVar("T")

START = 1_700_000_000 * SECOND
SECONDS = 32
FPS = 15
SPEED = 14.0
SIZE = (960, 540)
CAMERA_HEIGHT = Pose.height
# Each story says what begins at which second.
ROAD_STORY = (
    (0, Scene(Road.HIGHWAY)),
    (6, Scene(Road.MAJOR)),
    (12, Scene(Road.MAJOR, Level.LEVEL_2)),
    (17, Scene(Road.MAJOR, Level.LEVEL_3)),
    (24, Scene(Road.CITY)),
)
CABIN_STORY = ((0, "safe"), (4, "texting_right"), (16, "safe"), (26, "phone_right"), (28, "safe"))
# These ease from each value to the next: a lane change, a drift, and a car that brakes.
OFFSET_STORY = ((0, 0.0), (1, 0.0), (5.5, -3.6), (6, -3.6))
DRIFT_STORY = ((6, 0.0), (7, 0.0), (8.5, 0.9), (10, 0.0))
GAP_STORY = ((0, 30.0), (6, 20.0), (9, 26.0), (12, 8.0), (15, 24.0), (26, 24.0), (31, 14.0))
BENDS = {Road.HIGHWAY: 0.0006, Road.MAJOR: 0.003, Road.CITY: 0.0}
SMEARED = (22, 24)
LANE_SEED = 1


def write_simulated_drive(path: Path, *, seconds: float = SECONDS, fps: float = FPS) -> None:
    """Write the first `seconds` of the story as a bag."""
    moments = [index / fps for index in range(round(seconds * fps))]
    lane = simulate_log(seconds, LANE_SEED, start=START).samples
    cameras = _frames(tqdm(moments, "simulating", leave=False, delay=1, disable=None))
    with bag_writer(path) as write:
        for sample in heapq.merge(
            [calibration(SIZE)], cameras, lane, key=lambda sample: sample.time
        ):
            suffix = "/compressed" if sample.stream.is_camera else ""
            write(sample.stream.topic + suffix, sample.time, write_sample(sample, compressed=True))


def calibration(size: tuple[int, int]) -> Calibration:
    """The simulated camera's, published once before its first image."""
    (width, height), focal = size, Pose.focal * size[0]
    matrix = np.array([[focal, 0, width / 2], [0, focal, round(Pose.horizon * height)], [0, 0, 1]])
    return Calibration(
        stream=FRONT_INFO,
        stamp=START - SECOND // 2,
        frame_id="front_camera",
        window=(0, 0, width, height),
        matrix=matrix,
        projection=matrix,
        model="plumb_bob",
        distortion=(0.0,) * 5,
    )


def truth(moment: float) -> tuple[Pose, float]:
    """Where the camera is, from the centre of its first lane, and the gap to the car ahead."""
    story = OFFSET_STORY if moment < DRIFT_STORY[0][0] else DRIFT_STORY
    offset = _eased(story, moment)
    heading = (_eased(story, moment + 0.01) - offset) / (0.01 * SPEED)
    curvature = -BENDS[_now(ROAD_STORY, moment).road] * math.sin(SPEED * moment / 70)
    return Pose(offset, heading, curvature), _eased(GAP_STORY, moment)


def _eased(story: Sequence[tuple[float, float]], moment: float) -> float:
    times, values = zip(*story, strict=True)
    index, share = divmod(float(np.interp(moment, times, range(len(story)))), 1)
    return float(np.interp(index + math.sin(share * math.pi / 2) ** 2, range(len(story)), values))


def _frames(moments: "tqdm[float]") -> Iterator[Sample]:
    for moment in moments:
        road: Array = stage_road(
            _now(ROAD_STORY, moment), SPEED * moment, SIZE, *truth(moment)
        ).pixels
        if SMEARED[0] <= moment < SMEARED[1]:
            road = cv2.blur(cv2.blur(road, (61, 61)), (61, 61))
        yield _frame(FRONT, moment, road)
        yield _frame(CABIN, moment, render_cabin(_now(CABIN_STORY, moment), moment))


def _frame(stream: Stream, moment: float, bgr: Array) -> Frame:
    stamp, frame_id = START + nanoseconds(moment), f"{stream.name}_camera"
    return Frame(stream=stream, stamp=stamp, frame_id=frame_id, image=CameraImage.of(bgr))


def _now(story: Sequence[tuple[int, T]], moment: float) -> T:
    return next(part for start, part in reversed(story) if start <= moment)
