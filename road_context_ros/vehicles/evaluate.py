"""AP50 of a detector on labelled frames."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from road_context_ros.camera.boxes import overlaps
from road_context_ros.camera.detector import FOUR_WHEELED, Detector
from road_context_ros.camera.quality import picture_fault
from road_context_ros.core.errors import InputError
from road_context_ros.core.image import Picture
from road_context_ros.core.results import ObjectClass
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.scenes import Scene
from road_context_ros.evaluation.detection import Marked, Outcome, Outline, Ranking
from road_context_ros.vehicles.settings import VehiclesSettings

LEAST_OVERLAP = 0.5
LEAST_HEIGHT = 16 / 960
"""As a share of the picture's width."""
CLASSES = [kind for kind in ObjectClass if kind]


class Attempt(NamedTuple):
    """A frame's true boxes and a detector's, the best first."""

    scene: Scene
    truth: Array
    found: Array
    least_height: float

    def only(self, kinds: Sequence[ObjectClass], least_score: float = 0) -> "Attempt":
        found = self.found[np.isin(self.found[:, 5], kinds) & (self.found[:, 4] >= least_score)]
        return self._replace(truth=self.truth[np.isin(self.truth[:, 5], kinds)], found=found)

    def is_large(self, boxes: Array) -> Array:
        return np.asarray(boxes[:, 3] - boxes[:, 1] >= self.least_height)

    def match(self) -> tuple[Array, Array]:
        """For each found box, the large true box that it takes or -1, and whether it counts."""
        fits, large = overlaps(self.found, self.truth), self.is_large(self.truth)
        fits[fits < LEAST_OVERLAP] = 0
        taken, free = np.full(len(fits), -1), large.copy()
        for box in np.flatnonzero(fits.any(axis=1)):
            if (choices := fits[box] * free).any():
                taken[box] = choices.argmax()
                free[taken[box]] = False
        excused = fits[:, ~large].any(axis=1) | ~self.is_large(self.found)
        return taken, (taken >= 0) | ~excused


def detect_usable(detector: Detector, picture: Picture) -> Array:
    return detector.detect(picture) if picture_fault(picture) is Status.OK else np.empty((0, 6))


def score_detector(
    detector: Detector,
    scenes: Sequence[Scene],
    min_score: float = VehiclesSettings.min_score,
    marker: Callable[[Marked], None] | None = None,
) -> Json:
    """`ap50` takes cars, trucks and buses as one class. `min_score` does not change it."""
    attempts, unusable = [], 0
    for scene in tqdm(scenes, "scoring", unit="picture", leave=False, delay=1, disable=None):
        if scene.boxes is not None:
            picture = scene.picture()
            found = detect_usable(detector, picture)
            attempts.append(Attempt(scene, scene.boxes, found, LEAST_HEIGHT * picture.size[0]))
            unusable += picture_fault(picture) is not Status.OK
    frames = [_mark(attempt.only(FOUR_WHEELED), min_score) for attempt in attempts]
    if not any(frame.truths for frame in frames):
        raise InputError("no car, truck or bus is labelled to score on; see docs/adapting.md")
    for frame in frames:
        if marker:
            marker(frame)

    vehicles = Ranking(frames)
    right, false = (sum(f.count(each) for f in frames) for each in (Outcome.RIGHT, Outcome.FALSE))
    rankings = {
        kind.text: Ranking([_mark(attempt.only([kind]), min_score) for attempt in attempts])
        for kind in CLASSES
    }
    return {
        "frames": len(frames),
        "groups": len({frame.group for frame in frames}),
        "unusable_frames": unusable,
        **_average_precision(vehicles),
        "min_score": min_score,
        "precision": round(right / max(right + false, 1), 4),
        "recall": round(right / vehicles.truths, 4),
        "classes": {name: _average_precision(own) for name, own in rankings.items() if own.truths},
        "confusion": _confusion([attempt.only(CLASSES, min_score) for attempt in attempts]),
    }


def _average_precision(ranking: Ranking) -> Json:
    return {
        "boxes": ranking.truths,
        "ap50": round(ranking.average_precision(), 4),
        "ap50_interval": ranking.interval(),
    }


def _mark(attempt: Attempt, min_score: float) -> Marked:
    scene, truth, found, _ = attempt
    taken, counted = attempt.match()
    sure = found[:, 4] >= min_score
    missed = attempt.is_large(truth) & ~np.isin(np.arange(len(truth)), taken[sure])
    shown = {
        Outcome.IGNORED: found[sure & ~counted],
        Outcome.RIGHT: found[sure & (taken >= 0)],
        Outcome.FALSE: found[sure & counted & (taken < 0)],
        Outcome.MISSED: truth[missed],
    }
    corners = np.array([[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]])
    return Marked(
        name=str(scene.path),
        group=scene.group,
        picture=scene.picture,
        truths=int(attempt.is_large(truth).sum()),
        scores=found[counted, 4],
        hits=taken[counted] >= 0,
        outlines=[Outline(box[corners], outcome) for outcome in shown for box in shown[outcome]],
    )


def _confusion(attempts: Sequence[Attempt]) -> Json:
    """Boxes are matched whatever their class. `nothing` stands for the lack of a match."""
    counts = np.zeros((len(ObjectClass), len(ObjectClass)), int)
    for attempt in attempts:
        taken, counted = attempt.match()
        labels = np.append(attempt.truth[:, 5], 0).astype(int)
        np.add.at(counts, (labels[taken[counted]], attempt.found[counted, 5].astype(int)), 1)
        missed = np.setdiff1d(np.flatnonzero(attempt.is_large(attempt.truth)), taken)
        np.add.at(counts[:, 0], labels[missed], 1)
    names = {kind: kind.text for kind in CLASSES} | {ObjectClass.UNKNOWN: "nothing"}
    return {
        names[label]: {names[answer]: int(counts[label, answer]) for answer in names}
        for label in names
        if counts[label].any()
    }
