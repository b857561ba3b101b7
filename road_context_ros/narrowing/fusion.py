"""The default: a small head for each cue, and a vote among those that know what they see."""

import numpy as np

from road_context_ros.core.chain import HEAD, Chain
from road_context_ros.core.classifier import softmax
from road_context_ros.core.errors import InputError, blaming
from road_context_ros.core.model import CARD, Model
from road_context_ros.core.picture import Array, Picture
from road_context_ros.core.results import Level
from road_context_ros.core.runtime import Runtime
from road_context_ros.narrowing.cue_classifier import OPINIONS, CueClassifier, Features, Window
from road_context_ros.narrowing.cues import APPEARANCE, CUES, SURFACE, look

DOUBT = 0.03
"""Added to each probability, so that no cue can overrule all the others."""


def network_of(cue: str) -> str:
    return HEAD if cue == APPEARANCE else cue


def opinion(vectors: Array, logits: Array, strangeness: Array, limit: float) -> Array:
    """A cue has none on a vector that is empty, or unlike those that it learned from."""
    sound = vectors.any(axis=1) & (strangeness <= limit)
    return np.where(sound[:, np.newaxis], softmax(logits), np.nan)


def vote(opinions: Array) -> Array:
    """From cues x N x levels to logits: the geometric mean of the opinions that there are."""
    voters = np.isfinite(opinions).sum(axis=0).clip(1)
    return np.asarray(np.nansum(np.log(opinions + DOUBT), axis=0) / voters)


def is_unfamiliar(opinions: Array) -> Array:
    """One cue may fail. If appearance, which comes first, and another do, this is no road."""
    failed = np.isnan(opinions[..., 0])
    return np.asarray(failed[0] & failed[1:].any(axis=0))


class FusedClassifier(CueClassifier):
    cues = CUES

    def __init__(self, model: Model, runtime: Runtime) -> None:
        if SURFACE not in model.hashes:
            raise InputError(f"{model.folder}: has no {SURFACE}.onnx; train it again")
        super().__init__(model, Level, runtime)
        with blaming(model.folder / CARD, KeyError, TypeError, ValueError):
            self.limits = {cue: float(model.card.calibration["cue_limits"][cue]) for cue in CUES}
        self._heads = {cue: runtime.open(model, network_of(cue)) for cue in CUES}
        self.surface = Chain(model, runtime, SURFACE)
        self._limit = 0.0  # Each cue has its own.

    def run(self, picture: Picture) -> dict[str, Array]:
        seen = look(self.surface, picture)
        fused = self.fuse(seen)
        return seen | fused | {"strangeness": is_unfamiliar(fused[OPINIONS]).astype(float)}

    def features(self, window: Window) -> Features:
        """The newest frame's: the estimator steadies the answers."""
        return window.frames[-1]

    def fuse(self, features: Features) -> dict[str, Array]:
        opinions = []
        for cue, head in self._heads.items():
            vectors = features[cue][np.newaxis]
            said = head.run({"cue": vectors})
            opinions.append(
                opinion(vectors, said["logits"], said["strangeness"][0], self.limits[cue])
            )
        return {"logits": vote(np.array(opinions))[0], OPINIONS: np.vstack(opinions)}
