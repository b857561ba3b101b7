"""AP50 of a detector on labelled frames."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from road_context_ros.camera.boxes import box_iou
from road_context_ros.camera.detector import FOUR_WHEELED, Detector
from road_context_ros.camera.quality import image_fault
from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import ObjectClass
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.scenes import LabelledImage
from road_context_ros.evaluation.detection import MatchOutcome, Outline, PRCurve, ScoredFrame
from road_context_ros.vehicles.settings import VehiclesSettings

MIN_IOU = 0.5
MIN_HEIGHT = 16 / 960
"""As a share of the image's width."""
CLASSES = [kind for kind in ObjectClass if kind]


class FrameBoxes(NamedTuple):
    """A frame's true boxes and a detector's, the best first."""

    scene: LabelledImage
    truth: Array
    found: Array
    min_height: float

    def only(self, kinds: Sequence[ObjectClass], min_score: float = 0) -> "FrameBoxes":
        found = self.found[np.isin(self.found[:, 5], kinds) & (self.found[:, 4] >= min_score)]
        return self._replace(truth=self.truth[np.isin(self.truth[:, 5], kinds)], found=found)

    def is_large(self, boxes: Array) -> Array:
        return np.asarray(boxes[:, 3] - boxes[:, 1] >= self.min_height)

    def match(self) -> tuple[Array, Array]:
        """For each found box, the large true box that it takes or -1, and whether it counts."""
        fits, large = box_iou(self.found, self.truth), self.is_large(self.truth)
        fits[fits < MIN_IOU] = 0
        taken, free = np.full(len(fits), -1), large.copy()
        for box in np.flatnonzero(fits.any(axis=1)):
            if (choices := fits[box] * free).any():
                taken[box] = choices.argmax()
                free[taken[box]] = False
        excused = fits[:, ~large].any(axis=1) | ~self.is_large(self.found)
        return taken, (taken >= 0) | ~excused


def detect_usable(detector: Detector, image: CameraImage) -> Array:
    return detector.detect(image) if image_fault(image) is Status.OK else np.empty((0, 6))


def score_detector(
    detector: Detector,
    scenes: Sequence[LabelledImage],
    min_score: float = VehiclesSettings.min_score,
    on_frame: Callable[[ScoredFrame], None] | None = None,
) -> Json:
    """`ap50` takes cars, trucks and buses as one class. `min_score` does not change it."""
    attempts, unusable = [], 0
    for scene in tqdm(scenes, "scoring", unit="picture", leave=False, delay=1, disable=None):
        if scene.boxes is not None:
            image = scene.image()
            found = detect_usable(detector, image)
            attempts.append(FrameBoxes(scene, scene.boxes, found, MIN_HEIGHT * image.size[0]))
            unusable += image_fault(image) is not Status.OK
    frames = [_mark(attempt.only(FOUR_WHEELED), min_score) for attempt in attempts]
    if not any(frame.truths for frame in frames):
        raise InputError("no car, truck or bus is labelled to score on; see docs/adapting.md")
    for frame in frames:
        if on_frame:
            on_frame(frame)

    vehicles = PRCurve(frames)
    right, false = (
        sum(f.count(each) for f in frames)
        for each in (MatchOutcome.TRUE_POSITIVE, MatchOutcome.FALSE_POSITIVE)
    )
    rankings = {
        kind.text: PRCurve([_mark(attempt.only([kind]), min_score) for attempt in attempts])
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


def _average_precision(ranking: PRCurve) -> Json:
    return {
        "boxes": ranking.truths,
        "ap50": round(ranking.average_precision(), 4),
        "ap50_interval": ranking.interval(),
    }


def _mark(attempt: FrameBoxes, min_score: float) -> ScoredFrame:
    scene, truth, found, _ = attempt
    taken, counted = attempt.match()
    sure = found[:, 4] >= min_score
    missed = attempt.is_large(truth) & ~np.isin(np.arange(len(truth)), taken[sure])
    shown = {
        MatchOutcome.IGNORED: found[sure & ~counted],
        MatchOutcome.TRUE_POSITIVE: found[sure & (taken >= 0)],
        MatchOutcome.FALSE_POSITIVE: found[sure & counted & (taken < 0)],
        MatchOutcome.FALSE_NEGATIVE: truth[missed],
    }
    corners = np.array([[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]])
    return ScoredFrame(
        name=str(scene.path),
        group=scene.group,
        image=scene.image,
        truths=int(attempt.is_large(truth).sum()),
        scores=found[counted, 4],
        hits=taken[counted] >= 0,
        outlines=[Outline(box[corners], outcome) for outcome in shown for box in shown[outcome]],
    )


def _confusion(attempts: Sequence[FrameBoxes]) -> Json:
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
