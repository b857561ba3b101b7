"""What the two finders share: their thresholds, a small picture, and the road's direction."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from road_context_ros.camera.extrinsics import Mounting
from road_context_ros.camera.intrinsics import Lens
from road_context_ros.camera.lane_detection import Edge, Sight
from road_context_ros.camera.pose import USUAL_HEIGHT
from road_context_ros.camera.projection import Camera, angles_towards
from road_context_ros.core.errors import InputError, blaming
from road_context_ros.core.image import Picture
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.types import Array
from road_context_ros.inference.backbone_head import fitted_size
from road_context_ros.inference.model_folder import CARD, Model
from road_context_ros.lane.paper.paint import Paint, find_paint
from road_context_ros.lane.paper.vanishing import VanishingPoint

PIXELS = 512 * 288
WIDEST_LINE = 0.04
"""As a share of the picture's width."""
LEAST_ROAD = 0.1
"""The share of the picture's height that must be under the horizon."""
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
    """Where the road usually runs to, as shares of the picture."""

    @classmethod
    def of(cls, model: Model) -> "Tuning":
        with blaming(model.folder / CARD, TypeError, ValueError):
            stored = dict(model.card.calibration)
            for name, most in (("contrast", 255), ("vanishing_x", 1), ("vanishing_y", 1)):
                if not 0 <= float(stored.get(name, math.nan)) <= most:
                    raise InputError(f"the calibration needs a {name} from 0 to {most}")
            return cls(**{name: float(value) for name, value in stored.items()})


@dataclass(frozen=True)
class View:
    """A small copy of the picture. Everything here is in its pixels."""

    bgr: Array
    paint: Paint
    camera: Camera
    """Its lens is the whole picture's."""
    vanishing: Array
    scale: Array
    """The picture's pixels for each of these."""


class PaperFinder(ABC):
    def __init__(self, tuning: Tuning, mounting: Mounting) -> None:
        self._tuning, self._mounting = tuning, mounting
        self._lens: Lens | None = None
        self.reset()

    @abstractmethod
    def edges(self, view: View, stamp: Stamp) -> dict[int, Edge]:
        """For the sides -1 and 1, left and right, in the whole picture's pixels."""

    def reset(self) -> None:
        self._vanishing = VanishingPoint((self._tuning.vanishing_x, self._tuning.vanishing_y))

    def find(self, picture: Picture, lens: Lens, stamp: Stamp) -> Sight:
        if lens != self._lens:
            self._lens = lens
            self.reset()
        size = fitted_size(picture.size, PIXELS)
        bgr, scale, given = picture.resized(size), np.divide(picture.size, size), self._mounting
        paint = find_paint(bgr, round(WIDEST_LINE * size[0]), self._tuning.contrast)
        if given.camera_height:
            angles = (given.camera_pitch, given.camera_yaw)
        else:
            seen = self._vanishing.step(stamp, paint, size) * scale
            angles = angles_towards(lens, seen, given.camera_roll)
        camera = Camera(lens, given.camera_height or USUAL_HEIGHT, *angles, given.camera_roll)
        vanishing = camera.to_pixels(np.array([[1e6, 0]]))[0]
        if not vanishing[1] < (1 - LEAST_ROAD) * picture.size[1]:
            return Sight()
        edges = self.edges(View(bgr, paint, camera, vanishing / scale, scale), stamp)
        return Sight(vanishing if edges else None, edges.get(-1), edges.get(1))


def visible_edge(pixels: Array, lens: Lens, cover: float) -> Edge | None:
    """The part of a finely sampled line, from near to far, that is in the picture."""
    pixels = pixels[((pixels >= 0) & (pixels <= lens.size)).all(axis=1)]
    if len(pixels) < POINTS:
        return None
    chosen = np.linspace(0, len(pixels) - 1, POINTS).round().astype(int)
    return Edge(pixels[chosen], min(cover / FULL_COVER, 1.0))
