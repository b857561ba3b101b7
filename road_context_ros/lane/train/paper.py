"""Tuning the paper's detectors to labelled lanes: the vanishing point, and the paint's contrast."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Lane
from road_context_ros.core.types import Json
from road_context_ros.datasets.scenes import LabelledImage, read_scenes
from road_context_ros.evaluation.detection import MatchOutcome
from road_context_ros.inference.model_folder import ModelCard, save_model
from road_context_ros.lane.evaluate import ego_edges, mark_frames, score_detector
from road_context_ros.lane.paper import DETECTORS
from road_context_ros.lane.paper.finder import Tuning
from road_context_ros.lane.settings import LaneSettings
from road_context_ros.task import Training
from road_context_ros.training.provenance import describe_training
from road_context_ros.training.splits import group_folds

log = logging.getLogger(__name__)

CONTRASTS = (20.0, 14.0, 28.0, 10.0, 40.0, 7.0)
"""The first wins a tie."""
MAX_FRAMES = 300


def train(request: Training, settings: LaneSettings) -> Json:
    assert request.method
    detector = DETECTORS[request.method]
    scenes = [scene for scene in read_scenes(request.manifest) if scene.lanes]
    if not scenes:
        raise InputError(f"{request.manifest}: no lane is labelled as a polyline")
    rows = group_folds(np.zeros(len(scenes)), [s.group for s in scenes], seed=request.seed)[0]
    training, test = ([scenes[row] for row in own] for own in rows)
    training = training[:: 1 + len(training) // MAX_FRAMES]

    def objective(tuning: Tuning) -> int:
        frames, _ = mark_frames(detector(tuning, settings), training, settings.min_confidence)
        right, false = (
            sum(f.count(o) for f in frames)
            for o in (MatchOutcome.TRUE_POSITIVE, MatchOutcome.FALSE_POSITIVE)
        )
        log.info("contrast %g: %d edges right, %d false", tuning.contrast, right, false)
        return 2 * right - false

    start = _with_vanishing_point(training)
    best = max((replace(start, contrast=contrast) for contrast in CONTRASTS), key=objective)
    scores = score_detector(detector(best, settings), test, settings.min_confidence)
    card = ModelCard(
        task=Lane.task,
        method=request.method,
        labels=[],
        calibration=asdict(best),
        scores=scores,
        training=describe_training(request, len(training)),
    )
    save_model(request.out, card, {}, overwrite=request.overwrite)
    return scores


def _with_vanishing_point(scenes: Sequence[LabelledImage]) -> Tuning:
    """Takes the median of where the labelled edges meet."""
    meetings = []
    for scene in scenes:
        size = scene.image().size
        edges = [edge / size for edge in ego_edges(scene.lanes or [], size).values()]
        if len(edges) == 2:
            one, other = (np.polyfit(edge[:, 1], edge[:, 0], 1) for edge in edges)
            if one[0] != other[0]:
                row = (other[1] - one[1]) / (one[0] - other[0])
                meetings.append((np.polyval(one, row), row))
    if not meetings:
        return Tuning()
    x, y = np.median(meetings, axis=0).clip(0, 1).round(3).tolist()
    return Tuning(vanishing_x=x, vanishing_y=y)
