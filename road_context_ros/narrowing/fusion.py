"""The default: a small head for each cue, and a vote among those that know what they see."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from road_context_ros.core.errors import InputError, blaming
from road_context_ros.core.image import Picture
from road_context_ros.core.predictions import softmax
from road_context_ros.core.results import Level
from road_context_ros.core.types import Array
from road_context_ros.inference.backbone_head import Chain
from road_context_ros.inference.model_folder import CARD, SURFACE, Model
from road_context_ros.inference.runtime import Runtime
from road_context_ros.narrowing.corridor import FREE_ROAD
from road_context_ros.narrowing.cue_classifier import OPINIONS, CueClassifier, Features, Window
from road_context_ros.narrowing.cues import CUES, look

MOST_STRANGENESS = 0.5
"""One less the cosine between a cue's vector and the nearest that it knows. Noise is beyond."""
DOUBT = 0.03
"""Added to each probability, so that no cue can overrule all the others."""


class Answer(NamedTuple):
    """One cue's, for N pictures."""

    vectors: Array
    logits: Array
    strangeness: Array


def screened(answers: Sequence[Answer]) -> Array:
    """Cues x N x levels of probabilities, with NaN for a cue that has failed."""
    present = np.array([np.isfinite(a.vectors).all(1) & a.vectors.any(1) for a in answers])
    strange = np.array([answer.strangeness > MOST_STRANGENESS for answer in answers])
    # What most cues find strange is a new kind of road, and no fault of theirs.
    failed = ~present | (strange & (strange.mean(axis=0) < 0.5))
    shares = softmax(np.array([answer.logits for answer in answers]))
    return np.where(failed[..., np.newaxis], np.nan, shares)


def vote(opinions: Array) -> Array:
    """From cues x N x levels to logits: the geometric mean of the opinions that there are."""
    voters = np.isfinite(opinions).sum(axis=0).clip(1)
    return np.asarray(np.nansum(np.log(opinions + DOUBT), axis=0) / voters)


class FusedClassifier(CueClassifier):
    """`head.onnx` only says whether the picture is familiar. Each cue has a network of its name."""

    cues = CUES

    def __init__(self, model: Model, runtime: Runtime) -> None:
        if absent := {*CUES, SURFACE, FREE_ROAD} - model.hashes.keys():
            raise InputError(f"{model.folder}: has no {min(absent)}.onnx; train it again")
        super().__init__(model, Level, runtime)
        with blaming(model.folder / CARD, KeyError, TypeError, ValueError):
            self.offsets = np.array(model.card.calibration["offsets"], float).reshape(3)
        self._heads = {cue: runtime.open(model, cue) for cue in CUES}
        self.surface, self._free_road = (Chain(model, runtime, n) for n in (SURFACE, FREE_ROAD))

    def run(self, picture: Picture) -> dict[str, Array]:
        seen = look(self.surface, picture)
        return super().run(picture) | seen | self.fuse(seen)

    def free_road(self, picture: Picture) -> Array:
        return np.asarray(self._free_road.run(picture)[FREE_ROAD][0, 0])

    def features(self, window: Window) -> Features:
        """The newest frame's: the estimator steadies the answers."""
        return window.frames[-1]

    def fuse(self, features: Features) -> dict[str, Array]:
        answers = []
        for cue, head in self._heads.items():
            vectors = features[cue][np.newaxis]
            said = head.run({"cue": vectors})
            answers.append(Answer(vectors, said["logits"], said["strangeness"][0]))
        opinions = screened(answers)
        return {"logits": vote(opinions)[0] + self.offsets, OPINIONS: opinions[:, 0]}
