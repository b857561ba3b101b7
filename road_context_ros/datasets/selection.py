"""Choosing the frames that are most worth labelling."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import Classification, L
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array

THUMBNAIL = (16, 12)
DOUBT_WEIGHT = 2.0
"""A frame that the model cannot call counts as this much more novel again."""
SAME = 1e-3


@dataclass(frozen=True)
class Candidate:
    """A frame that may be worth labelling, with the guess for it."""

    name: str
    guess: str
    confidence: float
    doubt: float
    """From 0 to 1, where the two likeliest classes tie or the image is unfamiliar."""
    look: Array
    jpeg: bytes
    labels: str = ""
    """The text of a file that holds the guessed boxes or lines."""


def doubt_of(prediction: Classification[L]) -> float:
    second, first = np.sort(prediction.scores)[-2:]
    return float(1 - first + second) if prediction.status is Status.OK else 1.0


def doubt_among(scores: Sequence[float]) -> float:
    """Of the three scores that are nearest to a half. One such is common in any street."""
    return sum(sorted(1 - abs(2 * score - 1) for score in scores)[-3:]) / 3


def look_of(image: CameraImage, embedding: Array | None = None) -> Array:
    """A unit vector that is near those of like images. Not every network has an embedding."""
    if (look := embedding) is None:
        pixels = cv2.resize(image.bgr, THUMBNAIL, interpolation=cv2.INTER_AREA)
        look = pixels - pixels.mean()
    return np.asarray(look.ravel() / max(float(np.linalg.norm(look)), 1e-12), float)


class Selection:
    """Holds twice `count` frames at most, however many it is offered."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._pool: list[Candidate] = []

    def offer(self, candidate: Candidate) -> None:
        self._pool.append(candidate)
        if len(self._pool) >= 2 * self._count:
            self._pool = self.chosen()

    def chosen(self) -> list[Candidate]:
        """Start with the most doubtful, and keep adding the one least like those taken."""
        looks = np.array([candidate.look for candidate in self._pool])
        weights = 1 + DOUBT_WEIGHT * np.array([candidate.doubt for candidate in self._pool])
        novelty = np.full(len(looks), 2.0)  # No two unit vectors are further apart.
        taken: list[Candidate] = []
        while len(taken) < self._count and novelty.max(initial=0) > SAME:
            best = int((novelty * weights).argmax())
            taken.append(self._pool[best])
            novelty = np.minimum(novelty, np.linalg.norm(looks - looks[best], axis=1))
        return taken
