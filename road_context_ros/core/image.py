"""A camera image that is decoded, resized and encoded at most once, whoever asks."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from road_context_ros.core.errors import InputError
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Size
from road_context_ros.core.viewport import Viewport

MAX_PIXELS = 8192 * 8192
WORKING_PIXELS = 640 * 352
"""The most that a default network takes. Nothing finer need be decoded for it."""
ROTATIONS = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}


def check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(f"a {width}x{height} picture is outside 1 to {MAX_PIXELS:,} pixels")


def size_of(pixels: Array) -> Size:
    return pixels.shape[1], pixels.shape[0]


def resize(pixels: Array, size: Size) -> Array:
    """Resize without aliasing. Exact halving is the only fast path of OpenCV's area filter."""
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = _halved(pixels)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)


def _halved(pixels: Array) -> Array:
    height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
    even = pixels[: 2 * height, : 2 * width]
    return cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)


def spare_halvings(size: Size) -> int:
    """How often an image can be halved and still have the working number of pixels."""
    width, height = size[0] // 2, size[1] // 2
    return 1 + spare_halvings((width, height)) if width * height >= WORKING_PIXELS else 0


def _cut(pixels: Array, viewport: Viewport, scale: int) -> Array:
    """The viewport of an image that is reduced by `scale`."""
    left, top, width, height = (n // scale for n in (*viewport.corner, *viewport.extent))
    pixels = pixels[top : top + height, left : left + width]
    if viewport.stretch != 1:
        pixels = resize(pixels, (max(viewport.unturned_size[0] // scale, 1), height))
    return cv2.rotate(pixels, ROTATIONS[viewport.turns]) if viewport.turns else pixels


class Reduced(NamedTuple):
    """An image halved as often as it can spare, and the size that it had."""

    pixels: Array
    size: Size

    @classmethod
    def of(cls, pixels: Array) -> "Reduced":
        size = size_of(pixels)
        for _ in range(spare_halvings(size)):
            pixels = _halved(pixels)
        return cls(pixels, size)


class CameraImage:
    """A lazily decoded BGR image, and its resized copies.

    A source's `shortcut` gives the reduced image where that is cheaper than the whole.
    """

    def __init__(
        self, decode: Callable[[], Array], shortcut: Callable[[], Reduced | None] = lambda: None
    ) -> None:
        self._decode, self._shortcut = decode, shortcut
        self._sizes: dict[Size, Array] = {}
        self._viewport: Viewport | None = None
        self.fault: Status | None = None
        """What `image_fault` found, once it has looked."""

    @classmethod
    def of(cls, bgr: Array) -> "CameraImage":
        """Wrap a uint8 array, BGR as OpenCV gives it, or grey."""
        if bgr.dtype != np.uint8 or bgr.ndim < 2 or bgr.shape[2:] not in {(), (3,)}:
            raise InputError(f"expected a uint8 HxWx3 or HxW array, got {bgr.dtype} {bgr.shape}")
        check_size(bgr.shape[1], bgr.shape[0])
        return cls(lambda: bgr if bgr.ndim == 3 else cv2.cvtColor(bgr, cv2.COLOR_GRAY2BGR))

    @cached_property
    def bgr(self) -> Array:
        return self._decode()

    @cached_property
    def reduced(self) -> Reduced:
        return self._shortcut() or Reduced.of(self.bgr)

    @property
    def size(self) -> Size:
        return self.reduced.size

    @property
    def viewport(self) -> Viewport:
        """Where this image is in the one that the camera gave."""
        return self._viewport or Viewport.whole(self.size)

    def through(self, viewport: Viewport) -> "CameraImage":
        def reduced() -> Reduced | None:
            scale = self.size[0] // self.reduced.pixels.shape[1]
            if scale > 2 ** spare_halvings(viewport.extent):
                return None
            return Reduced(_cut(self.reduced.pixels, viewport, scale), viewport.size)

        image = CameraImage(lambda: _cut(self.bgr, viewport, 1), reduced)
        image._viewport = viewport
        return image

    def resized(self, size: Size) -> Array:
        if size not in self._sizes:
            # Never by what happens to be decoded, or drawing a frame would change its results.
            height, width = self.reduced.pixels.shape[:2]
            fine_enough = size[0] <= width and size[1] <= height
            self._sizes[size] = resize(self.reduced.pixels if fine_enough else self.bgr, size)
        return self._sizes[size]
