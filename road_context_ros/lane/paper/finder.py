"""What the two finders share: their thresholds, a small image, and the road's direction."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from road_context_ros.camera.extrinsics import CameraParameters
from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.camera.lane_detection import Edge, LaneDetection
from road_context_ros.camera.pose import USUAL_HEIGHT
from road_context_ros.camera.projection import Camera, angles_towards
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import CameraImage
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.types import Array
from road_context_ros.inference.backbone import fitted_size
from road_context_ros.inference.model_folder import CARD, ModelFolder
from road_context_ros.lane.paper.paint import Paint, find_paint
from road_context_ros.lane.paper.vanishing import VanishingPoint

PIXELS = 512 * 288
WIDEST_LINE = 0.04
"""As a share of the image's width."""
MIN_ROAD = 0.1
"""The share of the image's height that must be under the horizon."""
POINTS = 16
FULL_COVER = 0.5
"""An edge with paint on this share of its rows is certain."""


@dataclass(frozen=True)
class Tuning:
    """A model's `calibration`."""

    contrast: float = 20.0
    """Grey levels that paint is above the road."""
    vanishing_x: float = 0.5
    vanishing_y: float = 0.5
    """Where the road usually runs to, as shares of the image."""

    @classmethod
    def of(cls, model: ModelFolder) -> "Tuning":
        with error_context(model.folder / CARD, TypeError, ValueError):
            stored = dict(model.card.calibration)
            for name, most in (("contrast", 255), ("vanishing_x", 1), ("vanishing_y", 1)):
                if not 0 <= float(stored.get(name, math.nan)) <= most:
                    raise InputError(f"the calibration needs a {name} from 0 to {most}")
            return cls(**{name: float(value) for name, value in stored.items()})


@dataclass(frozen=True)
class PaintImage:
    """A small copy of the image. Everything here is in its pixels."""

    bgr: Array
    paint: Paint
    camera: Camera
    """Its lens is the whole image's."""
    vanishing: Array
    scale: Array
    """The image's pixels for each of these."""


class PaperLaneDetector(ABC):
    """Finds paint and the vanishing point, and leaves the fit to a subclass."""

    def __init__(self, tuning: Tuning, mounting: CameraParameters) -> None:
        self._tuning, self._mounting = tuning, mounting
        self._intrinsics: Intrinsics | None = None
        self.reset()

    @abstractmethod
    def edges(self, view: PaintImage, stamp: Stamp) -> dict[int, Edge]:
        """For the sides -1 and 1, left and right, in the whole image's pixels."""

    def reset(self) -> None:
        self._vanishing = VanishingPoint((self._tuning.vanishing_x, self._tuning.vanishing_y))

    def detect(self, image: CameraImage, intrinsics: Intrinsics, stamp: Stamp) -> LaneDetection:
        if intrinsics != self._intrinsics:
            self._intrinsics = intrinsics
            self.reset()
        size = fitted_size(image.size, PIXELS)
        bgr, scale, given = image.resized(size), np.divide(image.size, size), self._mounting
        paint = find_paint(bgr, round(WIDEST_LINE * size[0]), self._tuning.contrast)
        if given.camera_height:
            angles = (given.camera_pitch, given.camera_yaw)
        else:
            seen = self._vanishing.step(stamp, paint, size) * scale
            angles = angles_towards(intrinsics, seen, given.camera_roll)
        camera = Camera(intrinsics, given.camera_height or USUAL_HEIGHT, *angles, given.camera_roll)
        vanishing = camera.to_pixels(np.array([[1e6, 0]]))[0]
        if not vanishing[1] < (1 - MIN_ROAD) * image.size[1]:
            return LaneDetection()
        edges = self.edges(PaintImage(bgr, paint, camera, vanishing / scale, scale), stamp)
        return LaneDetection(vanishing if edges else None, edges.get(-1), edges.get(1))


def visible_edge(pixels: Array, intrinsics: Intrinsics, cover: float) -> Edge | None:
    """The part of a finely sampled line, from near to far, that is in the image."""
    pixels = pixels[((pixels >= 0) & (pixels <= intrinsics.size)).all(axis=1)]
    if len(pixels) < POINTS:
        return None
    chosen = np.linspace(0, len(pixels) - 1, POINTS).round().astype(int)
    return Edge(pixels[chosen], min(cover / FULL_COVER, 1.0))
