"""Sensors that play from memory, for as long as they are asked to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from road_context_ros.bench.plan import FPS, SIZES
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Road
from road_context_ros.core.samples import Frame, GateSignals, Sample, Scan, Signal
from road_context_ros.core.signal_frames import FRAME_RATE
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.streams import GATE, RADAR, Stream
from road_context_ros.core.types import Array
from road_context_ros.io.messages.samples import write_sample
from road_context_ros.io.messages.serialization import SerializedMessage, restamped
from road_context_ros.passage.logs import simulate_log
from road_context_ros.scenery.radar import simulate_scan

RADAR_RATE = 20
LANE_SECONDS = 300


@dataclass(frozen=True)
class Feed:
    """One sensor's samples, and the rate that they are played at."""

    name: str
    samples: Sequence[Sample]
    rate: float
    compressed: bool = False

    @property
    def stream(self) -> Stream:
        return self.samples[0].stream

    @property
    def topic(self) -> str:
        return self.stream.topic + ("/compressed" if self.compressed else "")

    @cached_property
    def serialized_messages(self) -> list[SerializedMessage]:
        return [write_sample(sample, compressed=self.compressed) for sample in self.samples]

    def place(self, index: int) -> int:
        """It plays forwards, then backwards, so that nothing jumps."""
        last = len(self.samples) - 1
        return last - abs(index % (2 * last) - last)

    def bgr(self, index: int) -> Array:
        frame = self.samples[self.place(index)]
        assert isinstance(frame, Frame)
        return frame.image.bgr

    def serialized(self, index: int, stamp: Stamp) -> SerializedMessage:
        return restamped(self.serialized_messages[self.place(index)], stamp)


def camera_feed(
    stream: Stream, images: Sequence[Array], size: str, *, compressed: bool = False
) -> Feed:
    fitted = (cv2.resize(bgr, SIZES[size], interpolation=cv2.INTER_CUBIC) for bgr in images)
    frames = [Frame(stream=stream, stamp=None, image=CameraImage.of(bgr)) for bgr in fitted]
    return Feed(f"{size} {'JPEG' if compressed else 'raw'}", frames, FPS, compressed)


def radar_feed() -> Feed:
    random = np.random.default_rng(0)
    scans = (simulate_scan(Road.HIGHWAY, random, ideal=True) for _ in range(RADAR_RATE))
    return Feed("radar", [Scan(stream=RADAR, stamp=None, columns=s) for s in scans], RADAR_RATE)


def gate_feed() -> Feed:
    """A message for every frame, as from a controller that does not wait for a change."""
    rows = simulate_log(LANE_SECONDS, seed=0).lane().states.tolist()
    samples = [
        GateSignals(stream=GATE, stamp=None, loop=loop, shield=shield, correlation=correlation)
        for loop, shield, correlation, _ in (map(Signal, row) for row in rows)
    ]
    return Feed("signals", samples, FRAME_RATE)
