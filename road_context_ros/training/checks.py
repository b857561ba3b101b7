"""What a user is told of the images that they adapt a model on."""

import logging
from collections.abc import Callable, Sequence

import numpy as np

from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array
from road_context_ros.training.linear_head import unit

log = logging.getLogger(__name__)

THIN_CLASS = 20
NEAR_DUPLICATE = 0.995
MAX_COMPARED = 2000
THUMBNAIL = (32, 24)


def warn_of_unusable(usable: Array) -> None:
    if not usable.any():
        raise InputError("every picture is black, white, noisy or smeared")
    if unusable := int((~usable).sum()):
        log.warning("%d black, white, noisy or smeared pictures are not learned from", unusable)


def warn_of_thin_classes(labels: Sequence[str], truth: Array) -> None:
    for label, count in zip(labels, np.bincount(truth, minlength=len(labels)), strict=True):
        if count < THIN_CLASS:
            log.warning(
                "class %s is thin: %d pictures, where %d are wanted", label, count, THIN_CLASS
            )


def warn_of_twins(groups: Sequence[str], look_of: Callable[[int], Array]) -> None:
    """`look_of` gives a row's image as a unit vector."""
    rows = range(0, len(groups), len(groups) // MAX_COMPARED + 1)
    looks, owners = np.array([look_of(row) for row in rows]), np.array(groups)[rows]
    twins = (looks @ looks.T > NEAR_DUPLICATE) & (owners != owners[:, np.newaxis])
    if leaks := int(twins.any(axis=1).sum()):
        log.warning(
            "%d pictures have a near twin in another group, so the scores flatter; "
            "give each drive one group",
            leaks,
        )


def thumbnail_look(image: CameraImage) -> Array:
    """For where there is no embedding. Each row loses its mean, or all skies and roads match."""
    pixels = image.resized(THUMBNAIL).astype(np.float32)
    return unit((pixels - pixels.mean(axis=1, keepdims=True)).ravel())
