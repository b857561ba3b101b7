"""Geometric augmentation of a road image together with its boxes, maps and vanishing point."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from road_context_ros.camera.boxes import Boxes
from road_context_ros.core.types import Array, Size
from road_context_ros.training.photometric import Augmenter
from road_context_ros.training.samples import TrainingSample

MAP_STRIDE = 4
UNLABELLED = -1.0
IGNORED = 0.5
"""A box with no more than this score is an ignore region: neither a positive nor a negative."""
MIN_HEIGHT, MIN_VISIBLE = 5, 0.3
AUGMENTER = Augmenter(shadows=0.2, blur=0.15, extreme_light=0.32)
NO_POINT = np.full(2, np.nan)


@dataclass(frozen=True)
class AugmentedSample:
    """An image as a network is shown it, with its labels in those pixels."""

    pixels: Array
    boxes: Boxes | None
    maps: Array
    """Lines, road and banks from 0 to 1, or UNLABELLED: 3 x height / 4 x width / 4."""
    vanishing: Array


def random_view(sample: TrainingSample, size: Size, random: Generator) -> AugmentedSample:
    """Most of the image, or what a narrow lens would see of it."""
    width, height = sample.size
    stretch = math.exp(random.normal(0, 0.1))
    cover = max(size[0] / width, size[1] / height / stretch)
    zoom = random.choice(
        [random.uniform(1, 1.3), random.uniform(1.3, 2.3), 0.8], p=[0.75, 0.17, 0.08]
    )
    scale = cover * zoom * np.array([1, stretch])
    slack = np.abs(np.array(sample.size) - size / scale) / 2
    middle = np.array(sample.size) / 2
    aim = middle if sample.vanishing is None else sample.vanishing
    centre = np.clip(aim + slack * random.normal(0, 0.5, 2), middle - slack, middle + slack)
    # A shear about the horizon is the same road seen from further left or right.
    sheared = sample.vanishing is not None and random.random() < 0.15
    return _warp_sample(sample, size, scale, centre, random, sheared * random.uniform(-0.7, 0.7))


def mosaic_view(
    samples: Sequence[TrainingSample], size: Size, random: Generator
) -> AugmentedSample:
    """Mosaic augmentation, of bands around road users: most of an image is sky and road."""
    band = (size[0], size[1] // len(samples))
    views, boxes = [], []
    for index, sample in enumerate(samples):
        assert sample.boxes is not None
        zoom = math.exp(random.uniform(math.log(0.75), math.log(1.7)))
        scale = zoom * size[0] / sample.size[0] * np.exp([0, random.normal(0, 0.07)])
        middle = np.array(sample.size) / 2
        slack = np.abs(middle - np.array(band) / scale / 2)
        aim = random.choice(sample.boxes.centres)
        aim += random.normal(0, 0.18, 2) * band / scale
        view = _warp_sample(sample, band, scale, aim.clip(middle - slack, middle + slack), random)
        views.append(view)
        assert view.boxes is not None
        down = np.array([0, 1, 0, 1]) * index * band[1]
        boxes.append(replace(view.boxes, xyxy=view.boxes.xyxy + down))
    maps = np.concatenate([view.maps for view in views], axis=1)
    return AugmentedSample(
        np.vstack([view.pixels for view in views]), Boxes.join(boxes), maps, NO_POINT
    )


def _warp_sample(
    sample: TrainingSample,
    size: Size,
    scale: Array,
    centre: Array,
    random: Generator,
    shear: float = 0.0,
) -> AugmentedSample:
    roll = random.normal(0, 0.035) if random.random() < 0.3 else 0.0
    linear = np.array([[1, roll], [-roll, 1]]) * scale * (random.choice([-1, 1]), 1)
    affine = np.column_stack([linear, np.array(size) / 2 - linear @ centre])
    if shear and sample.vanishing is not None:
        affine = affine @ [[1, shear, -shear * sample.vanishing[1]], [0, 1, 0], [0, 0, 1]]

    image = sample.image()
    source = image.bgr
    if scale.max() < 0.55:
        source = image.resized(tuple(math.ceil(side * scale.max()) for side in sample.size))
    grey = int(random.integers(40, 160))
    pixels = AUGMENTER(_warp(source, sample.size, affine, size, grey), random)
    small = (size[0] // MAP_STRIDE, size[1] // MAP_STRIDE)
    maps = np.full((3, small[1], small[0]), UNLABELLED, np.float32)
    for layer, labels in zip(maps, (sample.lines, sample.road, sample.banks), strict=True):
        if labels is not None:
            layer[:] = _warp(labels, sample.size, affine / MAP_STRIDE, small, 0) / 255
    boxes = None if sample.boxes is None or shear else _warp_boxes(sample.boxes, affine, size)
    vanishing = NO_POINT if sample.vanishing is None else affine @ [*sample.vanishing, 1]
    return AugmentedSample(pixels, boxes, maps, vanishing)


def _warp(source: Array, covers: Size, affine: Array, size: Size, outside: int) -> Array:
    matrix = affine * [covers[0] / source.shape[1], covers[1] / source.shape[0], 1]
    matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from a pixel's centre.
    return cv2.warpAffine(source, matrix, size, borderValue=[outside] * 3)


def _warp_boxes(boxes: Boxes, affine: Array, size: Size) -> Boxes:
    centres = boxes.centres @ affine[:, :2].T + affine[:, 2]
    halves = boxes.sizes / 2 * np.abs(affine.diagonal())
    low, high = (centres - halves).clip(0, size), (centres + halves).clip(0, size)
    visible = (high - low).prod(axis=1) / (4 * halves.prod(axis=1)).clip(1e-6)
    learnable = (visible > MIN_VISIBLE) & (high[:, 1] - low[:, 1] > MIN_HEIGHT)
    scores = np.where(learnable, boxes.scores, IGNORED)
    return Boxes(np.hstack([low, high]), scores, boxes.classes)[(high - low).min(axis=1) > 1]
