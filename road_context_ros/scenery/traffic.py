"""Simulated road users around a moving vehicle, as a detector, a radar and odometry report them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.camera.projection import Camera
from road_context_ros.core.samples import Calibration, DetectedBoxes, Odometry, Sample, Scan
from road_context_ros.core.stamps import nanoseconds
from road_context_ros.core.streams import DETECTIONS, FRONT_INFO, ODOM, RADAR
from road_context_ros.core.types import Array

INTRINSICS = Intrinsics((1280, 720), (1000.0, 1000.0), (640.0, 360.0), calibrated=True)
CAMERA = Camera(INTRINSICS, height=1.4)
SIZES = {"car": (4.2, 1.8, 1.5), "person": (0.4, 0.5, 1.7), "child": (0.3, 0.4, 1.15)}
"""Length, width and height in metres."""
_CORNERS = np.array(list(product((0, 1), (-0.5, 0.5), (0, 1))))


@dataclass(frozen=True)
class Actor:
    """Moves along a road, `x` metres on and `y` to the left. Speeds are in m/s."""

    x: float = 0.0
    y: float = 0.0
    speed: float = 0.0
    kind: str = "car"
    braking: float = 0.0
    crossing: float = 0.0
    """Its speed to the left, which lasts until it reaches `until_y`."""
    until_y: float = math.nan
    start: float = 0.0
    """When it begins to brake or cross."""

    def at(self, time: float) -> tuple[float, float]:
        since = max(time - self.start, 0)
        braked = min(since, self.speed / self.braking) if self.braking else since
        x = self.x + self.speed * (time - since + braked) - self.braking * braked**2 / 2
        y = self.y + self.crossing * since
        return x, self.until_y if (y - self.until_y) * self.crossing > 0 else y


@dataclass(frozen=True)
class Traffic:
    """We are `ego`, on a road of one curvature."""

    ego: Actor
    actors: Sequence[Actor]
    curvature: float = 0.0
    camera: Camera = CAMERA

    def corners(self, actor: Actor, time: float) -> Array:
        """Its 8x3 corners in our base frame."""
        corners = _CORNERS * SIZES[actor.kind]
        along, aside = (corners[:, :2] + np.subtract(actor.at(time), self.ego.at(time))).T
        if self.curvature:
            radius, angle = 1 / self.curvature - aside, along * self.curvature
            along, aside = radius * np.sin(angle), 1 / self.curvature - radius * np.cos(angle)
        return np.column_stack([along, aside, corners[:, 2]])

    def samples(
        self,
        duration: float,
        rate: float,
        *,
        odometry: bool = False,
        radar: bool = False,
        box_noise: float = 0.015,
        seed: int = 0,
    ) -> Iterator[Sample]:
        """The calibration, and then for each frame the odometry, the scan and the boxes."""
        random, lens = np.random.default_rng(seed), self.camera.intrinsics
        matrix = np.diag([*lens.focal, 1])
        matrix[:2, 2] = lens.centre
        window = (0, 0, *lens.size)
        yield Calibration(
            stream=FRONT_INFO, stamp=None, window=window, matrix=matrix, projection=matrix
        )
        for time in np.arange(0, duration, 1 / rate).tolist():
            stamp = nanoseconds(time)
            if odometry:
                speed = (self.ego.at(time + 1e-3)[0] - self.ego.at(time)[0]) / 1e-3
                yield Odometry(
                    stream=ODOM, stamp=stamp, value=speed, yaw_rate=speed * self.curvature
                )
            if radar:
                yield Scan(stream=RADAR, stamp=stamp, columns=self._scan(time, random))
            yield self._detections(time, box_noise, random)

    def _detections(self, time: float, noise: float, random: np.random.Generator) -> DetectedBoxes:
        pixels = np.reshape(
            [self.camera.to_pixels(self.corners(a, time)) for a in self.actors], (-1, 8, 2)
        )
        boxes = np.hstack([pixels.min(axis=1), pixels.max(axis=1)])
        boxes += noise * np.tile(boxes[:, 2:] - boxes[:, :2], 2) * random.normal(size=boxes.shape)
        boxes = boxes.clip(0, self.camera.intrinsics.size * 2)
        seen = np.flatnonzero((boxes[:, 2:] - boxes[:, :2] > 8).all(axis=1))
        return DetectedBoxes(
            stream=DETECTIONS,
            stamp=nanoseconds(time),
            xyxy=boxes[seen],
            scores=np.full(len(seen), 0.9),
            names=tuple("car" if self.actors[n].kind == "car" else "person" for n in seen.tolist()),
        )

    def _scan(self, time: float, random: np.random.Generator) -> dict[str, Array]:
        """Three returns from each near side, among clutter. Doppler is positive going away."""
        now, soon = (
            np.reshape([self.corners(actor, t)[[0, 2], :2] for actor in self.actors], (-1, 2, 2))
            for t in (time, time + 1e-3)
        )
        spread = np.array([[0.8, 0.2], [0.5, 0.5], [0.2, 0.8]])
        now, soon = ((spread @ sides).reshape(-1, 2) for sides in (now, soon))
        speeds = (np.hypot(*soon.T) - np.hypot(*now.T)) / 1e-3
        targets = np.column_stack([now, speeds]) + random.normal(0, 0.1, (len(now), 3))
        clutter = random.uniform((1, -30, -15), (100, 30, 15), (20, 3))
        return dict(zip(("x", "y", "vr"), np.vstack([targets, clutter]).T, strict=True))
