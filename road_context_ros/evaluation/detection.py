"""Detection metrics for boxes and lane edges: matches, precision, recall and AP."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array

BOOTSTRAP_DRAWS = 400


class MatchOutcome(Enum):
    """The value is what reports call it."""

    TRUE_POSITIVE = "right"
    FALSE_POSITIVE = "false"
    FALSE_NEGATIVE = "missed"
    IGNORED = "too small to count"


class Outline(NamedTuple):
    """A box or an edge, as a polyline to draw."""

    pixels: Array
    outcome: MatchOutcome


@dataclass(frozen=True, kw_only=True)
class ScoredFrame:
    """One frame's detections, matched with its labels."""

    name: str
    group: str
    image: Callable[[], CameraImage]
    truths: int
    """How many labels there were to find."""
    scores: Array
    hits: Array
    """For each detection, whatever its score, whether it is a true positive."""
    outlines: Sequence[Outline] = ()
    """The detections that score enough to publish, and the labels that they miss."""

    def count(self, outcome: MatchOutcome) -> int:
        return sum(outline.outcome is outcome for outline in self.outlines)


class PRCurve:
    """The precision-recall curve of many frames' detections."""

    def __init__(self, frames: Sequence[ScoredFrame]) -> None:
        scores = np.concatenate([frame.scores for frame in frames])
        order = np.argsort(-scores, kind="stable")
        self.scores = scores[order]
        self._hits = np.concatenate([frame.hits for frame in frames])[order].astype(bool)
        self._frame_of = np.repeat(range(len(frames)), [len(f.scores) for f in frames])[order]
        self._truths = np.array([frame.truths for frame in frames])
        self._group_of = np.unique([frame.group for frame in frames], return_inverse=True)[1]
        self.truths = int(self._truths.sum())

    def curve(self, repeats: Array | None = None) -> tuple[Array, Array]:
        """Precision and recall down to each detection, with each frame counted `repeats` times."""
        repeats = np.ones(len(self._truths)) if repeats is None else repeats
        weights = repeats[self._frame_of]
        found = np.cumsum(weights * self._hits)
        return found / np.cumsum(weights).clip(1), found / max(repeats @ self._truths, 1)

    def average_precision(self, repeats: Array | None = None) -> float:
        """The area under the curve's upper envelope, as Pascal VOC has it since 2010."""
        precision, recall = self.curve(repeats)
        return float(np.maximum.accumulate(precision[::-1])[::-1] @ np.diff(recall, prepend=0))

    def interval(self) -> list[float]:
        """AP's 95% bootstrap interval over groups, never tighter than that over frames."""
        random, bounds = np.random.default_rng(0), []
        for unit_of in (self._group_of, np.arange(len(self._truths))):
            units = unit_of.max() + 1
            draws = (random.integers(units, size=units) for _ in range(BOOTSTRAP_DRAWS))
            repeats = (np.bincount(draw, minlength=units)[unit_of] for draw in draws)
            areas = [self.average_precision(each) for each in repeats if each @ self._truths]
            bounds += np.quantile(areas, [0.025, 0.975]).tolist()
        return [round(min(bounds), 4), round(max(bounds), 4)]
