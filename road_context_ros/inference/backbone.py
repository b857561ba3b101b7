"""The network that several heads share, and the size of image that a network takes."""

import math
from collections.abc import Mapping
from concurrent.futures import Executor, Future
from typing import Any, NamedTuple

import numpy as np

from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array, Size
from road_context_ros.inference.network import Network

IMAGE_INPUT = "picture"
"""The name of a first network's input: 1xHxWx3 uint8 BGR."""
SIDE_STEP = 32
MAX_ELONGATION = 6


def fitted_size(size: Size, pixels: int) -> Size:
    """About `pixels` pixels in the shape of `size`, with sides that a backbone can halve."""
    aspect = min(max(size[0] / size[1], 1 / MAX_ELONGATION), MAX_ELONGATION)
    width, height = math.sqrt(pixels * aspect), math.sqrt(pixels / aspect)
    return SIDE_STEP * round(width / SIDE_STEP), SIDE_STEP * round(height / SIDE_STEP)


class InputSize(NamedTuple):
    """A fixed width and height, or a number of pixels for a network that takes any shape."""

    fixed: Size | None
    pixels: int = 0

    @classmethod
    def of(cls, preprocessing: Mapping[str, Any]) -> "InputSize":
        if pixels := int(preprocessing.get("pixels", 0)):
            return cls(None, pixels)
        return cls((int(preprocessing["width"]), int(preprocessing["height"])))

    def fit(self, image: CameraImage) -> Array:
        return image.resized(self.fixed or fitted_size(image.size, self.pixels))


class Backbone:
    """Runs once for each image, however many heads ask."""

    def __init__(self, network: Network, size: InputSize) -> None:
        self._network, self._size = network, size
        self._image: CameraImage | None = None
        self._outputs: Mapping[str, Array] = {}
        self._coming: dict[CameraImage, Future[dict[str, Array]] | None] = {}
        self._asked_in_a_row = 0

    def run(self, image: CameraImage) -> Mapping[str, Array]:
        if image is not self._image:
            self._asked_in_a_row += image in self._coming
            started = self._coming.pop(image, None)
            self._outputs = started.result() if started else self._network.run(self._inputs(image))
            self._image = image
        return self._outputs

    def prefetch(self, image: CameraImage, executor: Executor) -> None:
        """Start on the image after the next, if the heads have been asking for every one."""
        while len(self._coming) > 1:
            del self._coming[next(iter(self._coming))]
            self._asked_in_a_row = 0
        self._coming[image] = None
        if self._asked_in_a_row > 1:
            self._coming[image] = executor.submit(self._network.run, self._inputs(image))

    def _inputs(self, image: CameraImage) -> dict[str, Array]:
        return {IMAGE_INPUT: self._size.fit(image)[np.newaxis]}
