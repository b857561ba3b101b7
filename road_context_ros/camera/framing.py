"""Tasks see one upright scene: no black bars, and one view of a stereo pair.

The pixels in their results are then put back into the image as it came.
"""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import cv2
import numpy as np

from road_context_ros.camera.layout import Bars, find_bars, find_pair
from road_context_ros.camera.quality import image_fault
from road_context_ros.core.image import CameraImage, size_of
from road_context_ros.core.results import Point, Result
from road_context_ros.core.samples import Calibration, DetectedBoxes, Frame, Sample
from road_context_ros.core.stamps import SECOND
from road_context_ros.core.streams import CABIN, FRONT, Stream
from road_context_ros.core.types import Array, Size
from road_context_ros.core.viewport import Viewport

T = TypeVar("T")
MAX_UNSTRETCHED = 1.1
"""Pixels that are nearer to square are left as they are."""
BOX_FIELDS, POINT_FIELDS = ("box", "face", "xyxy"), ("pixels", "path_pixels")


class Framer:
    """Keeps one camera's viewport. It looks again each second, and until it has seen a scene."""

    def __init__(self) -> None:
        self.viewport: Viewport | None = None
        """None while it is the whole image."""
        self._size: Size = (0, 0)
        self._bars, self._views = Bars(), (1, 1)
        self._second: int | None = None

    def frame(
        self, image: CameraImage, second: int = 0, turns: int = 0, stretch: float = 1.0
    ) -> CameraImage:
        if second == self._second and not (self.viewport or turns or stretch != 1):
            return image  # Undecoded, as a task's rate may pass it over.
        if image.size != self._size:
            self._size, self._bars, self._views, self._second = image.size, Bars(), (1, 1), None
        looking = second != self._second
        if looking:
            self._look(image)
        viewport = self._viewport(image, turns, stretch)
        self.viewport = None if viewport.is_whole else viewport
        shown = image.through(viewport) if self.viewport else image
        if looking and not image_fault(shown):
            self._second = second
        return shown

    def notices(self) -> list[str]:
        found = ["the picture's black bars are cut off"] if any(self._bars) else []
        if self._views != (1, 1):
            half = "left" if self._views[0] == 2 else "top"
            found.append(f"the picture is a stereo pair, and only its {half} half is used")
        return found

    def _look(self, image: CameraImage) -> None:
        grey = cv2.cvtColor(image.reduced.pixels, cv2.COLOR_BGR2GRAY)
        left, top, right, bottom = self._bars = find_bars(grey, self._bars)
        scene = grey[top : len(grey) - bottom, left : grey.shape[1] - right]
        self._views = find_pair(scene, self._views)

    def _viewport(self, image: CameraImage, turns: int, stretch: float) -> Viewport:
        width, height = image.size
        scale = width // size_of(image.reduced.pixels)[0]
        left, top, right, bottom = (bar * scale for bar in self._bars)
        across, down = self._views
        extent = (width - left - right) // across, (height - top - bottom) // down
        return Viewport(image.size, (left, top), extent, turns, stretch)


class Framing:
    """The front and cabin cameras' framers. A gate's regions are drawn on its whole image."""

    def __init__(self) -> None:
        self._framers = {FRONT: Framer(), CABIN: Framer()}
        self._calibration: Calibration | None = None

    def apply(self, sample: Sample) -> Sample:
        """The sample as tasks see it. A camera's roll is in its mounting."""
        front = self._framers[FRONT]
        if isinstance(sample, Calibration):
            self._calibration = sample
        elif isinstance(sample, DetectedBoxes) and front.viewport:
            return _moved(sample, front.viewport.from_source, front.viewport.size)
        elif isinstance(sample, Frame) and (framer := self._framers.get(sample.stream)):
            turns = quarter_turns(sample.mounting.roll) if sample.mounting else 0
            stretch = self._stretch(sample.image) if framer is front else 1.0
            image = framer.frame(sample.image, sample.time // SECOND, turns, stretch)
            return sample if image is sample.image else replace(sample, image=image)
        return sample

    def restore(self, result: Result, streams: Collection[Stream]) -> Result:
        """A result of a task that reads `streams`, in the pixels of its camera's own image."""
        framers = [framer for stream, framer in self._framers.items() if stream in streams]
        return in_source(result, framers[0].viewport) if framers else result

    def notices(self, streams: Collection[Stream]) -> list[str]:
        return [n for s, framer in self._framers.items() if s in streams for n in framer.notices()]

    def _stretch(self, image: CameraImage) -> float:
        """Unequal binning shows as unequal focal lengths."""
        if not self._calibration or not (self._calibration.matrix.diagonal() > 0).all():
            return 1.0
        stretch = float(self._calibration.matrix[1, 1] / self._calibration.matrix[0, 0])
        unequal = MAX_UNSTRETCHED < max(stretch, 1 / stretch) < 4 * MAX_UNSTRETCHED
        return stretch if unequal and image.size == self._calibration.window[2:] else 1.0


def quarter_turns(roll: float) -> int:
    """The clockwise turns that bring a rolled camera's image nearest to upright."""
    return round(roll / (math.pi / 2)) % 4


def in_source(value: T, viewport: Viewport | None) -> T:
    """A result or a prediction, with its pixels moved from the viewport to the source image."""
    return _moved(value, viewport.to_source, viewport.source) if viewport else value


def _moved(value: T, move: Callable[[Array], Array], size: Size) -> T:
    def convert(name: str, item: Any) -> Any:
        if name in ("image_width", "image_height"):
            return item and size[name == "image_height"]
        if name in BOX_FIELDS and item is not None and len(item):
            corners = move(np.reshape(item, (-1, 2))).reshape(-1, 2, 2)
            boxes = np.sort(corners, axis=1).reshape(np.shape(item))
            return boxes if isinstance(item, np.ndarray) else tuple(boxes.tolist())
        if name == "eyes":
            return tuple(move(np.reshape(item, (-1, 2))).ravel().tolist())
        if name in POINT_FIELDS and isinstance(item, np.ndarray):
            return move(item)
        if name in POINT_FIELDS and item:
            return tuple(Point(*xy) for xy in move(np.array([(p.x, p.y) for p in item])).tolist())
        if is_dataclass(item) and not isinstance(item, type | Stream):
            changes = {f.name: convert(f.name, getattr(item, f.name)) for f in fields(item)}
            return replace(item, **changes)
        if isinstance(item, Mapping):
            return {key: convert("", part) for key, part in item.items()}
        return tuple(convert("", part) for part in item) if type(item) is tuple else item

    moved: T = convert("", value)
    return moved
