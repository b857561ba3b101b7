"""Warnings about the data that a user adapts a model on."""

import logging
from collections.abc import Callable, Sequence

import numpy as np

from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array
from road_context_ros.training.linear_head import unit

log = logging.getLogger(__name__)

MIN_CLASS_SIZE = 20
DUPLICATE_SIMILARITY = 0.995
MAX_COMPARED = 2000
THUMBNAIL = (32, 24)


def warn_of_unusable(usable: Array) -> None:
    if not usable.any():
        raise InputError("every picture is black, white, noisy or smeared")
    if unusable := int((~usable).sum()):
        log.warning("%d black, white, noisy or smeared pictures are not learned from", unusable)


def warn_of_small_classes(labels: Sequence[str], y_true: Array) -> None:
    for label, count in zip(labels, np.bincount(y_true, minlength=len(labels)), strict=True):
        if count < MIN_CLASS_SIZE:
            log.warning(
                "class %s is thin: %d pictures, where %d are wanted", label, count, MIN_CLASS_SIZE
            )


def warn_of_duplicates(groups: Sequence[str], descriptor_of: Callable[[int], Array]) -> None:
    """`descriptor_of` gives a row's image as a unit vector."""
    rows = range(0, len(groups), len(groups) // MAX_COMPARED + 1)
    descriptors, owners = np.array([descriptor_of(row) for row in rows]), np.array(groups)[rows]
    duplicates = (descriptors @ descriptors.T > DUPLICATE_SIMILARITY) & (
        owners != owners[:, np.newaxis]
    )
    if leaks := int(duplicates.any(axis=1).sum()):
        log.warning(
            "%d pictures have a near duplicate in another group, so the scores are too high; "
            "give each drive one group",
            leaks,
        )


def thumbnail_descriptor(image: CameraImage) -> Array:
    """For where there is no embedding. Each row loses its mean, or all skies and roads match."""
    pixels = image.resized(THUMBNAIL).astype(np.float32)
    return unit((pixels - pixels.mean(axis=1, keepdims=True)).ravel())
