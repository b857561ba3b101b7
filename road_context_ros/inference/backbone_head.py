"""Running a model's head on an image, behind the backbone that it shares with others."""

import numpy as np

from road_context_ros.core.errors import error_context
from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array
from road_context_ros.inference.backbone import IMAGE_INPUT, InputSize
from road_context_ros.inference.model_folder import BACKBONE, CARD, ModelFolder
from road_context_ros.inference.runtime import Runtime

HEAD = "head"


class BackboneHead:
    """One network of a model, behind `backbone.onnx` if the model has one."""

    def __init__(self, folder: ModelFolder, runtime: Runtime, head: str = HEAD) -> None:
        with error_context(folder.folder / CARD, KeyError, TypeError, ValueError):
            self._size = InputSize.of(folder.card.preprocessing)
        self._backbone = runtime.backbone(folder, self._size) if BACKBONE in folder.hashes else None
        self._head = runtime.open(folder, head)
        self.inputs = self._head.inputs

    def resized(self, image: CameraImage) -> Array:
        """The image as the first network takes it."""
        return self._size.fit(image)

    def run(self, image: CameraImage, **side_inputs: Array) -> dict[str, Array]:
        """The inputs and outputs of both networks, by name."""
        inputs = {IMAGE_INPUT: self.resized(image)[np.newaxis], **side_inputs}
        if self._backbone:
            inputs |= self._backbone.run(image)
        return inputs | self._head.run(inputs)
