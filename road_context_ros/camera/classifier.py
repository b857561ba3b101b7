"""Judging one image with a model."""

import math

from road_context_ros.camera.quality import image_fault
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import Classification, softmax
from road_context_ros.core.results import Label
from road_context_ros.core.status import Status
from road_context_ros.inference.backbone_head import BackboneHead
from road_context_ros.inference.model_folder import CARD, ModelFolder
from road_context_ros.inference.runtime import Runtime


class Classifier(BackboneHead):
    """The head gives `logits`, which are divided by the card's `temperature`.

    It may give `strangeness`, which makes an image unfamiliar above `strangeness_limit`.
    """

    def __init__(self, model: ModelFolder, classes: type[Label], runtime: Runtime) -> None:
        self.classes = classes
        card = model.card
        with error_context(model.folder / CARD, KeyError, TypeError, ValueError):
            if tuple(card.labels) != classes.texts():
                raise InputError(f"the labels must be {', '.join(classes.texts())}, in that order")
            self._temperature = float(card.calibration.get("temperature", 1.0))
            self._limit = float(card.calibration.get("strangeness_limit", math.inf))
        super().__init__(model, runtime)

    def predict(self, image: CameraImage) -> Classification:
        outputs = self.run(image)
        status = image_fault(image)
        ood_score = outputs["strangeness"].item() if "strangeness" in outputs else 0.0
        if status is Status.OK and ood_score > self._limit:
            status = Status.UNFAMILIAR
        logits = outputs["logits"].ravel().astype(float)
        return Classification(status, softmax(logits / self._temperature), outputs)
