"""Judging one picture with a model."""

import math

from road_context_ros.camera.quality import picture_fault
from road_context_ros.core.errors import InputError, blaming
from road_context_ros.core.image import Picture
from road_context_ros.core.predictions import Verdict, softmax
from road_context_ros.core.results import Label
from road_context_ros.core.status import Status
from road_context_ros.inference.backbone_head import Chain
from road_context_ros.inference.model_folder import CARD, Model
from road_context_ros.inference.runtime import Runtime


class Classifier(Chain):
    """The head gives `logits`, which are divided by the card's `temperature`.

    It may give `strangeness`, which makes a picture unfamiliar above `strangeness_limit`.
    """

    def __init__(self, model: Model, classes: type[Label], runtime: Runtime) -> None:
        self.classes = classes
        card = model.card
        with blaming(model.folder / CARD, KeyError, TypeError, ValueError):
            if tuple(card.labels) != classes.texts():
                raise InputError(f"the labels must be {', '.join(classes.texts())}, in that order")
            self._temperature = float(card.calibration.get("temperature", 1.0))
            self._limit = float(card.calibration.get("strangeness_limit", math.inf))
        super().__init__(model, runtime)

    def judge(self, picture: Picture) -> Verdict:
        outputs = self.run(picture)
        status = picture_fault(picture)
        strangeness = outputs["strangeness"].item() if "strangeness" in outputs else 0.0
        if status is Status.OK and strangeness > self._limit:
            status = Status.UNFAMILIAR
        logits = outputs["logits"].ravel().astype(float)
        return Verdict(status, softmax(logits / self._temperature), outputs)
