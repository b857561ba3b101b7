"""AP50 of a detector on labelled frames."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from road_context_ros.camera.boxes import Boxes, box_iou
from road_context_ros.camera.detector import FOUR_WHEELED, Detector
from road_context_ros.core.errors import InputError
from road_context_ros.core.results import ObjectClass
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.scenes import LabelledImage, read_scenes
from road_context_ros.evaluation.detection import MatchOutcome, Outline, PRCurve, ScoredFrame
from road_context_ros.evaluation.request import Evaluation
from road_context_ros.vehicles.settings import VehiclesSettings

MIN_IOU = 0.5
MIN_HEIGHT = 16 / 960
"""As a share of the image's width."""
CLASSES = [kind for kind in ObjectClass if kind]


class FrameBoxes(NamedTuple):
    """A frame's true boxes and a detector's, the best first."""

    scene: LabelledImage
    truth: Boxes
    found: Boxes
    min_height: float

    def only(self, kinds: Sequence[ObjectClass], min_score: float = 0) -> "FrameBoxes":
        found = self.found[np.isin(self.found.classes, kinds) & (self.found.scores >= min_score)]
        return self._replace(truth=self.truth[np.isin(self.truth.classes, kinds)], found=found)

    def is_large(self, boxes: Boxes) -> Array:
        return np.asarray(boxes.sizes[:, 1] >= self.min_height)

    def match(self) -> tuple[Array, Array]:
        """For each found box, the large true box that it takes or -1, and whether it counts."""
        iou, large = box_iou(self.found.xyxy, self.truth.xyxy), self.is_large(self.truth)
        iou[iou < MIN_IOU] = 0
        taken, free = np.full(len(iou), -1), large.copy()
        for box in np.flatnonzero(iou.any(axis=1)):
            if (choices := iou[box] * free).any():
                taken[box] = choices.argmax()
                free[taken[box]] = False
        excused = iou[:, ~large].any(axis=1) | ~self.is_large(self.found)
        return taken, (taken >= 0) | ~excused


def evaluate(detector: Detector, settings: VehiclesSettings, request: Evaluation) -> Json:
    scenes = read_scenes(request.manifest)
    return score_detector(detector, scenes, settings.min_score, request.on_frame)


def score_detector(
    detector: Detector,
    scenes: Sequence[LabelledImage],
    min_score: float = VehiclesSettings.min_score,
    on_frame: Callable[[ScoredFrame], None] | None = None,
) -> Json:
    """`ap50` takes cars, trucks and buses as one class. `min_score` does not change it."""
    all_boxes, unusable = [], 0
    for scene in tqdm(scenes, "scoring", unit="picture", leave=False, delay=1, disable=None):
        if scene.boxes is not None:
            image = scene.image()
            prediction, truth = detector.predict(image), scene.boxes
            all_boxes.append(FrameBoxes(scene, truth, prediction.boxes, MIN_HEIGHT * image.size[0]))
            unusable += prediction.status is not Status.OK
    frames = [_score_frame(frame_boxes.only(FOUR_WHEELED), min_score) for frame_boxes in all_boxes]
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
        kind.text: PRCurve(
            [_score_frame(frame_boxes.only([kind]), min_score) for frame_boxes in all_boxes]
        )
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
        "confusion": _confusion(
            [frame_boxes.only(CLASSES, min_score) for frame_boxes in all_boxes]
        ),
    }


def _average_precision(ranking: PRCurve) -> Json:
    return {
        "boxes": ranking.truths,
        "ap50": round(ranking.average_precision(), 4),
        "ap50_interval": ranking.interval(),
    }


def _score_frame(frame_boxes: FrameBoxes, min_score: float) -> ScoredFrame:
    scene, truth, found, _ = frame_boxes
    taken, counted = frame_boxes.match()
    sure = found.scores >= min_score
    missed = frame_boxes.is_large(truth) & ~np.isin(np.arange(len(truth)), taken[sure])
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
        truths=int(frame_boxes.is_large(truth).sum()),
        scores=found.scores[counted],
        hits=taken[counted] >= 0,
        outlines=[
            Outline(box[corners], outcome) for outcome in shown for box in shown[outcome].xyxy
        ],
    )


def _confusion(all_boxes: Sequence[FrameBoxes]) -> Json:
    """Boxes are matched whatever their class. `nothing` stands for the lack of a match."""
    counts = np.zeros((len(ObjectClass), len(ObjectClass)), int)
    for frame_boxes in all_boxes:
        taken, counted = frame_boxes.match()
        labels = np.append(frame_boxes.truth.classes, 0)
        np.add.at(counts, (labels[taken[counted]], frame_boxes.found.classes[counted]), 1)
        missed = np.setdiff1d(np.flatnonzero(frame_boxes.is_large(frame_boxes.truth)), taken)
        np.add.at(counts[:, 0], labels[missed], 1)
    names = {kind: kind.text for kind in CLASSES} | {ObjectClass.UNKNOWN: "nothing"}
    return {
        names[label]: {names[answer]: int(counts[label, answer]) for answer in names}
        for label in names
        if counts[label].any()
    }
