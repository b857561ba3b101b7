"""Splits of labelled logs that keep each group on one side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from road_context_ros.core.signal_frames import SignalFrames
from road_context_ros.passage.logs import LabelledLog
from road_context_ros.training.splits import group_folds


class Fold(NamedTuple):
    seen: list[SignalFrames]
    unseen: list[SignalFrames]


def split_logs(logs: Sequence[LabelledLog], count: int, seed: int) -> list[tuple[list[int], ...]]:
    folds = group_folds(np.zeros(len(logs)), [log.group for log in logs], count=count, seed=seed)
    return [tuple(side.tolist() for side in fold) for fold in folds]


def lane_folds(logs: Sequence[LabelledLog], count: int, seed: int) -> list[Fold]:
    lanes = [log.lane() for log in logs]
    return [
        Fold([lanes[at] for at in seen], [lanes[at] for at in unseen])
        for seen, unseen in split_logs(logs, count, seed)
    ]
