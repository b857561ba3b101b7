"""Image classifiers, with temperature scaling and an out-of-distribution (OOD) check."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from road_context_ros.camera.model import CameraModel
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import Classification, L, softmax
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array
from road_context_ros.inference.backbone_head import BackboneHead
from road_context_ros.inference.model_folder import CARD, ModelFolder
from road_context_ros.inference.runtime import Runtime


class Classifier(CameraModel[Classification[L]]):
    """Its networks give `logits`, which are divided by the card's `temperature`.

    They may give an OOD score, `strangeness`: above `strangeness_limit` an image is UNFAMILIAR.
    """

    def __init__(self, folder: ModelFolder, classes: type[L]) -> None:
        self.folder, self.classes = folder, classes
        card = folder.card
        with error_context(folder.folder / CARD, KeyError, TypeError, ValueError):
            if tuple(card.labels) != classes.texts():
                raise InputError(f"the labels must be {', '.join(classes.texts())}, in that order")
            self._temperature = float(card.calibration.get("temperature", 1.0))
            self._ood_threshold = float(card.calibration.get("strangeness_limit", math.inf))

    @abstractmethod
    def run(self, image: CameraImage) -> dict[str, Array]:
        """The networks' outputs, by name."""

    def infer(self, image: CameraImage) -> Classification[L]:
        return self.classify(self.run(image))

    def classify(self, outputs: Mapping[str, Array]) -> Classification[L]:
        ood_score = outputs["strangeness"].item() if "strangeness" in outputs else 0.0
        status = Status.UNFAMILIAR if ood_score > self._ood_threshold else Status.OK
        scores = softmax(outputs["logits"].ravel().astype(float) / self._temperature)
        return Classification(status, self.classes, scores, outputs)

    def unknown(self, status: Status) -> Classification[L]:
        return Classification(status, self.classes, np.full(len(self.classes.texts()), np.nan))

    def reject(self, image: CameraImage, fault: Status) -> Classification[L]:
        """The probabilities are still given, so that log loss counts every image."""
        return replace(self.infer(image), status=fault)


class HeadClassifier(Classifier[L]):
    """A classifier that is `head.onnx`, behind a backbone if it has one."""

    def __init__(self, folder: ModelFolder, classes: type[L], runtime: Runtime) -> None:
        super().__init__(folder, classes)
        self.network = BackboneHead(folder, runtime)

    def run(self, image: CameraImage) -> dict[str, Array]:
        return self.network.run(image)
