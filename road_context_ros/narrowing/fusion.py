"""The default: a small head for each cue, and late fusion of those that are in distribution."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import softmax
from road_context_ros.core.results import Level
from road_context_ros.core.types import Array
from road_context_ros.inference.backbone_head import BackboneHead
from road_context_ros.inference.model_folder import CARD, SURFACE, ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.narrowing.corridor import FREE_ROAD
from road_context_ros.narrowing.cues import CUES, look
from road_context_ros.narrowing.model import (
    CUE_PROBABILITIES,
    CueClassifier,
    Features,
    Window,
)

MAX_OOD_SCORE = 0.5
"""The cosine distance from a cue's vector to its nearest prototype. Noise is beyond."""
PROBABILITY_FLOOR = 0.03
"""Added to each probability, so that no cue can overrule all the others."""


class CueOutput(NamedTuple):
    """What one cue's head takes and gives, for N images."""

    vectors: Array
    logits: Array
    ood_score: Array


def screened(outputs: Sequence[CueOutput]) -> Array:
    """Cues x N x levels of probabilities, with NaN for a cue that has failed."""
    present = np.array([np.isfinite(a.vectors).all(1) & a.vectors.any(1) for a in outputs])
    is_ood = np.array([output.ood_score > MAX_OOD_SCORE for output in outputs])
    # Where most cues are out of distribution, the road is new and none has failed.
    failed = ~present | (is_ood & (is_ood.mean(axis=0) < 0.5))
    probabilities = softmax(np.array([output.logits for output in outputs]))
    return np.where(failed[..., np.newaxis], np.nan, probabilities)


def vote(cue_probabilities: Array) -> Array:
    """From cues x N x levels to logits: the geometric mean of the cues that have not failed."""
    voters = np.isfinite(cue_probabilities).sum(axis=0).clip(1)
    return np.asarray(np.nansum(np.log(cue_probabilities + PROBABILITY_FLOOR), axis=0) / voters)


class FusedClassifier(CueClassifier):
    """`head.onnx` only says whether the image is familiar. Each cue has a network of its name."""

    cues = CUES

    def __init__(self, model: ModelFolder, runtime: Runtime) -> None:
        if absent := {*CUES, SURFACE, FREE_ROAD} - model.hashes.keys():
            raise InputError(f"{model.folder}: has no {min(absent)}.onnx; train it again")
        super().__init__(model, Level)
        self._ood_head = BackboneHead(model, runtime)
        with error_context(model.folder / CARD, KeyError, TypeError, ValueError):
            self.offsets = np.array(model.card.calibration["offsets"], float).reshape(3)
        self._heads = {cue: runtime.open(model, cue) for cue in CUES}
        self.surface, self._free_road = (
            BackboneHead(model, runtime, n) for n in (SURFACE, FREE_ROAD)
        )

    def run(self, image: CameraImage) -> dict[str, Array]:
        seen = look(self.surface, image)
        return self._ood_head.run(image) | seen | self.fuse(seen)

    def free_road(self, image: CameraImage) -> Array:
        return np.asarray(self._free_road.run(image)[FREE_ROAD][0, 0])

    def features(self, window: Window) -> Features:
        """The newest frame's: the estimator smooths over time."""
        return window.frames[-1]

    def fuse(self, features: Features) -> dict[str, Array]:
        outputs = []
        for cue, head in self._heads.items():
            vectors = features[cue][np.newaxis]
            raw = head.run({"cue": vectors})
            outputs.append(CueOutput(vectors, raw["logits"], raw["strangeness"][0]))
        cue_probabilities = screened(outputs)
        return {
            "logits": vote(cue_probabilities)[0] + self.offsets,
            CUE_PROBABILITIES: cue_probabilities[:, 0],
        }
