"""The report of `evaluate`."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from road_context_ros.core.status import Status
from road_context_ros.core.types import Json
from road_context_ros.evaluation.detection import MatchOutcome, PRCurve, ScoredFrame
from road_context_ros.evaluation.metrics import calibration_bins
from road_context_ros.evaluation.request import ScoredExample
from road_context_ros.inference.model_folder import SHIPPED, ModelFolder
from road_context_ros.report.marked_frames import COLOURS, draw_marks, faults, worst_frames
from road_context_ros.report.page import inline, thumbnail, write_page
from road_context_ros.report.privacy import MayShow
from road_context_ros.viz.captions import TITLES

MAX_MISTAKES = 24
MAX_FRAMES, FRAME_SIDE = 12, 720
CURVE_POINTS = 400
THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


class Mistake(NamedTuple):
    name: str
    label: str
    answer: str
    why: str
    image: str
    withheld: bool


def write_evaluation(
    path: Path,
    manifest: Path,
    model: ModelFolder,
    scores: Json,
    scored: Sequence[ScoredExample],
    scored_frames: Sequence[ScoredFrame],
    may_show: MayShow,
) -> None:
    labels = model.card.labels
    folder = f"{manifest if manifest.is_dir() else manifest.parent}/"

    def is_right(each: ScoredExample) -> bool:
        prediction = each.prediction
        return prediction.status is Status.OK and labels[prediction.scores.argmax()] == each.label

    def mistake(each: ScoredExample) -> Mistake:
        prediction = each.prediction
        known = prediction.status is Status.OK
        image = each.image() if each.image else None
        shown = thumbnail(image) if image and may_show(image) else ""
        return Mistake(
            each.name.removeprefix(folder),
            each.label,
            labels[prediction.scores.argmax()] if known else "unknown",
            f"{prediction.confidence:.0%} sure" if known else prediction.status.reason,
            shown,
            bool(image and not shown),
        )

    wrong = [each for each in scored if not is_right(each)]
    # A confident wrong answer does more harm than a doubtful one, and either more than none.
    worst = heapq.nlargest(MAX_MISTAKES, wrong, lambda e: np.nan_to_num(e.prediction.confidence))
    answered = [each for each in scored if each.prediction.status is Status.OK]
    bins = calibration_bins(
        np.array([each.prediction.confidence for each in answered]),
        np.array([is_right(each) for each in answered]),
    )
    write_page(
        path,
        "evaluation.html",
        name=manifest.resolve().name,
        task=TITLES[model.card.task],
        model=model,
        model_name="default" if model.folder.parent == SHIPPED else model.folder.resolve().name,
        scores=scores,
        figures=list(_figures(scores)),
        bins=bins,
        calibration_error=sum(b.answers * abs(b.accuracy - b.confidence) for b in bins)
        / max(len(answered), 1),
        wrong=len(wrong),
        mistakes=list(map(mistake, worst)),
        marks=_marks(scored_frames, folder, may_show) if scored_frames else None,
    )


def _marks(frames: Sequence[ScoredFrame], folder: str, may_show: MayShow) -> Json:
    """The curve of precision against recall, some thresholds on it, and the worst frames."""
    ranking = PRCurve(frames)
    precision, recall = ranking.curve()
    last = {limit: int((ranking.scores >= limit).sum()) - 1 for limit in THRESHOLDS}
    # A threshold cannot part answers of one score, so the curve has no point between them.
    ends = np.flatnonzero(np.diff(ranking.scores, append=-1))
    drawn = ends[np.linspace(0, len(ends) - 1, min(len(ends), CURVE_POINTS)).astype(int)]
    return {
        "curve": np.column_stack([recall, precision])[drawn].tolist(),
        "thresholds": [(limit, recall[at], precision[at]) for limit, at in last.items() if at >= 0],
        "colours": {outcome.value: colour for outcome, colour in COLOURS.items()},
        "faulty": sum(faults(frame) > 0 for frame in frames),
        "worst": [
            {
                "name": frame.name.removeprefix(folder),
                "image": inline(draw_marks(frame, FRAME_SIDE)) if may_show(frame.image()) else "",
                "counts": {outcome.value: frame.count(outcome) for outcome in MatchOutcome},
            }
            for frame in worst_frames(frames, MAX_FRAMES)
        ],
    }


def _figures(scores: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Every score by name, whichever the task gives."""
    for key, value in scores.items():
        name = f"{prefix}{key}"
        if isinstance(value, list):
            yield name, " to ".join(map(str, value))
        elif not isinstance(value, dict):
            yield name, str(value)
        elif key not in {"confusion", "classes"}:  # These have tables of their own.
            yield from _figures(value, f"{name} / ")
