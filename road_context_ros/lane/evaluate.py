"""How many of the ego lane's edges a detector finds on labelled frames."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from tqdm import tqdm

from road_context_ros.camera.lane_detection import Edge, LaneDetector
from road_context_ros.core.errors import InputError
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Json, Size
from road_context_ros.datasets.scenes import LabelledImage, read_scenes
from road_context_ros.evaluation.detection import MatchOutcome, Outline, ScoredFrame
from road_context_ros.evaluation.metrics import share_interval
from road_context_ros.evaluation.request import Evaluation
from road_context_ros.lane.model import LaneModel
from road_context_ros.lane.settings import LaneSettings

MIN_COVER = 0.7
# Shares of the image's width.
TOLERANCE = 0.02
FARTHEST_ASIDE = 0.9
"""A line that reaches the bottom row further from the middle is another lane's."""
POINTS = 100


def evaluate(model: LaneModel, settings: LaneSettings, request: Evaluation) -> Json:
    scenes = read_scenes(request.manifest)
    return score_detector(model.detector, scenes, settings.min_confidence, request.on_frame)


def ego_edges(lines: Sequence[Array], size: Size) -> dict[str, Array]:
    """Of all labelled lines, those that reach the bottom row nearest to its middle, by side."""
    feet = []
    for line in lines:
        points = _evenly(line)
        points = points[((points >= 0) & (points <= size)).all(axis=1)]
        near = points[np.argsort(-points[:, 1])[: POINTS // 4]]
        if len(near) > 1 and np.ptp(near[:, 1]) > 0:
            foot = np.polyfit(near[:, 1] - size[1], near[:, 0], 1)[1]
            feet.append((foot / size[0] - 0.5, points))
    return {
        "left" if aside < 0 else "right": points
        for aside, points in sorted(feet, key=lambda foot: -abs(foot[0]))
        if abs(aside) < FARTHEST_ASIDE
    }


def cover(true: Array, given: Array, width: int) -> float:
    """The share of the `true` points that are within the tolerance of the line `given`."""
    steps, offsets = np.diff(given, axis=0), true[:, np.newaxis] - given[:-1]
    along = ((offsets * steps).sum(axis=2) / np.square(steps).sum(axis=1).clip(1e-9)).clip(0, 1)
    misses = np.linalg.norm(offsets - along[..., np.newaxis] * steps, axis=2)
    return float((misses.min(axis=1, initial=np.inf) <= TOLERANCE * width).mean())


def mark_frames(
    detector: LaneDetector, scenes: Sequence[LabelledImage], min_confidence: float
) -> tuple[list[ScoredFrame], int]:
    """The frames that have polylines, and how many of their images are unusable."""
    model, frames, unusable = LaneModel(detector, min_confidence), [], 0
    for scene in tqdm(scenes, "scoring", unit="picture", leave=False, delay=1, disable=None):
        if scene.lanes is not None:
            image = scene.image()
            prediction = model.predict(image)
            frames.append(_score_frame(scene, image.size, prediction.candidates, min_confidence))
            unusable += prediction.status not in (Status.OK, Status.UNCERTAIN)
    if not any(frame.truths for frame in frames):
        raise InputError("no ego edge is labelled as a polyline to score on; see docs/adapting.md")
    return frames, unusable


def score_detector(
    detector: LaneDetector,
    scenes: Sequence[LabelledImage],
    min_confidence: float,
    on_frame: Callable[[ScoredFrame], None] | None = None,
) -> Json:
    """`edges_found` is a share of the true edges, and `false_edges` one of those given."""
    frames, unusable = mark_frames(detector, scenes, min_confidence)
    for frame in frames:
        if on_frame:
            on_frame(frame)

    def share(name: str, outcome: MatchOutcome, other: MatchOutcome) -> Json:
        trials = [
            (outline.outcome is outcome, frame.group)
            for frame in frames
            for outline in frame.outlines
            if outline.outcome in (outcome, other)
        ]
        if not trials:
            return {name: 0.0, f"{name}_interval": [0.0, 1.0]}
        hits, groups = zip(*trials, strict=True)
        interval = share_interval(np.array(hits), groups)
        return {name: round(sum(hits) / len(hits), 4), f"{name}_interval": interval}

    return {
        "frames": len(frames),
        "groups": len({frame.group for frame in frames}),
        "unusable_frames": unusable,
        "edges": sum(frame.truths for frame in frames),
        "min_confidence": min_confidence,
        **share("edges_found", MatchOutcome.TRUE_POSITIVE, MatchOutcome.FALSE_NEGATIVE),
        **share("false_edges", MatchOutcome.FALSE_POSITIVE, MatchOutcome.TRUE_POSITIVE),
    }


def _score_frame(
    scene: LabelledImage, size: Size, given: Mapping[str, Edge], min_confidence: float
) -> ScoredFrame:
    true = ego_edges(scene.lanes or [], size)
    hits = {
        side: side in true and cover(true[side], edge.pixels, size[0]) >= MIN_COVER
        for side, edge in given.items()
    }
    sure = {side: hits[side] for side in given if given[side].confidence >= min_confidence}
    outlines = [
        Outline(true[side], MatchOutcome.FALSE_NEGATIVE) for side in true if not sure.get(side)
    ]
    for side, hit in sure.items():
        outlines.append(
            Outline(
                given[side].pixels,
                MatchOutcome.TRUE_POSITIVE if hit else MatchOutcome.FALSE_POSITIVE,
            )
        )
    return ScoredFrame(
        name=str(scene.path),
        group=scene.group,
        image=scene.image,
        truths=len(true),
        scores=np.array([edge.confidence for edge in given.values()]),
        hits=np.array(list(hits.values()), bool),
        outlines=outlines,
    )


def _evenly(line: Array) -> Array:
    """Points at equal steps along a polyline."""
    along = np.append(0, np.cumsum(np.hypot(*np.diff(line, axis=0).T)))
    places = np.linspace(0, along[-1], POINTS)
    return np.column_stack([np.interp(places, along, axis) for axis in line.T])
