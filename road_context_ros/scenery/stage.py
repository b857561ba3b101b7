"""Painting in metres: x to the right of the lane's centre, y above the road, z ahead."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np

from road_context_ros.core.types import Array, Size

Colour: TypeAlias = Sequence[float]
Point: TypeAlias = tuple[float, float, float]

NEAR, FAR = 2.0, 160.0
SUBPIXEL_BITS = 2


@dataclass(frozen=True)
class Pose:
    """A level camera on the road, in the Lane message's terms: left is positive."""

    offset: float = 0.0
    heading: float = 0.0
    curvature: float = 0.0
    height: float = 1.4
    focal: float = 0.8
    """In image widths."""
    horizon: float = 0.52
    """The principal point's row, in image heights."""


class Stage:
    """A canvas that is painted in metres, through a pinhole camera."""

    def __init__(self, size: Size, *, haze: Colour, pose: Pose) -> None:
        self.width, self.height = size
        self.horizon = round(pose.horizon * self.height)
        self.focal = pose.focal * self.width
        self.pixels: Array = np.zeros((self.height, self.width, 3), np.uint8)
        self.cars: list[Array] = []
        """The left, top, right and bottom of each car painted, from far to near."""
        self.lines: list[Array] = []
        """The pixels along each line painted."""
        self.pose = pose
        self._haze = haze

    def note_car(self, corners: Sequence[Point]) -> None:
        outline = np.array([self.project(*corner) for corner in corners])
        self.cars.append(np.concatenate([outline.min(axis=0), outline.max(axis=0)]))

    def note_line(self, x: float) -> None:
        self.lines.append(np.array([self.project(x, 0, z) for z in np.geomspace(NEAR, 70, 24)]))

    def polygon(self, corners: Sequence[Point], colour: Colour) -> None:
        outline = np.array([self.project(*corner) for corner in corners]) * 2**SUBPIXEL_BITS
        shade = self._hazed(colour, min(z for _, _, z in corners))
        cv2.fillPoly(self.pixels, [outline.astype(np.int32)], shade, cv2.LINE_AA, SUBPIXEL_BITS)

    def strip(self, x: float, width: float, colour: Colour, near: float, far: float) -> None:
        """A band along the road, from `x` rightwards."""
        if far > NEAR:
            steps = np.geomspace(max(near, NEAR), far, 2 if far - near < 10 else 24)
            left, right = ([(side, 0.0, z) for z in steps] for side in (x, x + width))
            self.polygon(left + right[::-1], colour)

    def wall(
        self, x: float, low: float, high: float, near: float, far: float, colour: Colour
    ) -> None:
        """An upright face along the road."""
        if far > NEAR:
            near = max(near, NEAR)
            self.polygon([(x, low, near), (x, high, near), (x, high, far), (x, low, far)], colour)

    def board(
        self, x: float, width: float, low: float, high: float, z: float, colour: Colour
    ) -> None:
        """An upright face across the road, centred on `x`."""
        if z > NEAR:
            left, right = x - width / 2, x + width / 2
            self.polygon(
                [(left, low, z), (left, high, z), (right, high, z), (right, low, z)], colour
            )

    def ball(self, centre: Point, radius: float, colour: Colour) -> None:
        if centre[2] > NEAR:
            u, v = self.project(*centre)
            size, shade = round(self.focal * radius / centre[2]), self._hazed(colour, centre[2])
            cv2.circle(self.pixels, (round(u), round(v)), size, shade, -1, cv2.LINE_AA)

    def gradient(self, top: int, bottom: int, first: Colour, last: Colour) -> None:
        column: Array = np.linspace(first, last, bottom - top).astype(np.uint8)[:, np.newaxis]
        self.pixels[top:bottom] = cv2.resize(column, (self.width, bottom - top))

    def project(self, x: float, y: float, z: float) -> tuple[float, float]:
        across = x + self.pose.offset + self.pose.heading * z - self.pose.curvature * z * z / 2
        scale = self.focal / z
        return self.width / 2 + scale * across, self.horizon + scale * (self.pose.height - y)

    def _hazed(self, colour: Colour, z: float) -> list[float]:
        share = min(0.6 * z / FAR, 1)
        return [own + share * (haze - own) for own, haze in zip(colour, self._haze, strict=True)]
