"""Splits that keep a group (a drive, a driver) on one side."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from road_context_ros.core.errors import InputError
from road_context_ros.core.types import Array
from road_context_ros.datasets.manifests import Example


def group_folds(
    truth: Array, groups: Sequence[str], *, count: int = 5, seed: int = 0
) -> list[tuple[Array, Array]]:
    """Up to `count` pairs of training and scoring indices, with the classes spread evenly."""
    count = min(count, len(set(groups)), int(np.unique(truth, return_counts=True)[1].max()))
    if count < 2:
        raise InputError("training needs two or more groups, to score on one that it has not seen")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        folds = list(splitter.split(truth, truth, np.asarray(groups)))
    return [(fitted, scored) for fitted, scored in folds if len(fitted) and len(scored)]


def held_out(examples: Sequence[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """Set aside about a fifth to score on. The seed says which."""
    truth = np.array([example.label for example in examples])
    folds = group_folds(truth, [example.group for example in examples], seed=seed)
    fitted, scored = folds[seed % len(folds)]
    return [examples[row] for row in fitted], [examples[row] for row in scored]
