"""Running a model's head on an image."""

import math

import numpy as np

from road_context_ros.core.errors import error_context
from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array, Size
from road_context_ros.inference.model_folder import BACKBONE, CARD, ModelFolder
from road_context_ros.inference.runtime import Runtime

HEAD = "head"
SIDE_STEP = 32
MAX_ELONGATION = 6


def fitted_size(size: Size, pixels: int) -> Size:
    """About `pixels` pixels in the shape of `size`, with sides that a backbone can halve."""
    aspect = min(max(size[0] / size[1], 1 / MAX_ELONGATION), MAX_ELONGATION)
    width, height = math.sqrt(pixels * aspect), math.sqrt(pixels / aspect)
    return SIDE_STEP * round(width / SIDE_STEP), SIDE_STEP * round(height / SIDE_STEP)


class BackboneHead:
    """Runs one network of a model, behind `backbone.onnx` if the model has one.

    The first network takes `picture`: 1xHxWx3 uint8 BGR. The card gives its `width` and `height`,
    or the number of `pixels` where it takes any shape.
    """

    def __init__(self, model: ModelFolder, runtime: Runtime, head: str = HEAD) -> None:
        self.model = model
        wanted = model.card.preprocessing
        with error_context(model.folder / CARD, KeyError, TypeError, ValueError):
            self._pixels = int(wanted.get("pixels", 0))
            self._size = None if self._pixels else (int(wanted["width"]), int(wanted["height"]))
        self._backbone = runtime.open(model, BACKBONE) if BACKBONE in model.hashes else None
        self._head = runtime.open(model, head)
        self._key = f"{model.hashes.get(BACKBONE)} {self._size or self._pixels}"
        self._head_key = f"{self._key} {model.hashes[head]}"
        self.inputs = self._head.inputs
        self.side_inputs: dict[str, Array] = {}
        """What the head takes apart from the image, for the caller to fill."""

    def shown(self, image: CameraImage) -> Array:
        """The image as the first network takes it."""
        return image.resized(self._size or fitted_size(image.size, self._pixels))

    def run(self, image: CameraImage) -> dict[str, Array]:
        inputs = {"picture": self.shown(image)[np.newaxis], **self.side_inputs}
        if backbone := self._backbone:
            inputs |= image.remember(self._key, lambda: backbone.run(inputs))
        return inputs | self._head.run(inputs)

    def key(self, *more: object) -> tuple[object, ...]:
        """Names what is worked out from this head's outputs, for `CameraImage.remember`."""
        return (self._head_key, *more)
