"""What a method learns from."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from road_context_ros.camera.quality import image_fault
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import CameraImage, resize
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array, Size
from road_context_ros.datasets.manifests import Example, read_manifest
from road_context_ros.driver.model import LABELS, MIRRORED
from road_context_ros.io.image_files import list_images, read_image
from road_context_ros.task import Training
from road_context_ros.training.splits import group_folds

LARGEST_KEPT = (320, 240)
HOLD_OUT_ONE_IN = 8

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CabinDataset:
    request: Training
    examples: Sequence[Example]
    images: list[Array]
    truth: Array
    unlabelled: list[Array]
    held_out: Sequence[Example]
    """Whole groups that are kept from the method, to calibrate on."""
    random: np.random.Generator
    right_hand_drive: bool = False
    """The images and their truth have been mirrored, to look like left-hand drive."""

    @classmethod
    def prepare(cls, request: Training) -> "CabinDataset":
        listed = read_manifest(request.manifest, LABELS)
        groups = [example.group for example in listed]
        with error_context(request.manifest):
            folds = group_folds(truth_of(listed), groups, count=HOLD_OUT_ONE_IN, seed=request.seed)
        examples, held_out = ([listed[index] for index in side] for side in folds[0])
        if missing := set(LABELS) - {example.label for example in examples}:
            log.warning("no training pictures of %s", ", ".join(sorted(missing)))
        if len(missing) == len(LABELS) - 1:
            raise InputError(f"{request.manifest}: training needs two or more activities")
        # One black frame among these would stretch the limit of the familiar to everything.
        held_out = [shot for shot in held_out if image_fault(shot.image()) is Status.OK]
        if not held_out:
            raise InputError(
                f"{request.manifest}: every picture of the groups that are held out to calibrate "
                "is black, white, noisy or smeared"
            )
        files = [file for folder in request.unlabelled for file in list_images(folder, nested=True)]
        return cls(
            request,
            examples,
            load_images(example.image() for example in examples),
            truth_of(examples),
            load_images(map(read_image, files)),
            held_out,
            np.random.default_rng(request.seed),
        )

    def mirrored(self) -> "CabinDataset":
        images = [image[:, ::-1] for image in self.images]
        unlabelled = [image[:, ::-1] for image in self.unlabelled]
        truth = MIRRORED[self.truth]
        return replace(
            self, images=images, truth=truth, unlabelled=unlabelled, right_hand_drive=True
        )

    @property
    def targets(self) -> Array:
        return one_hot(self.truth)

    def epochs(self, usual: int) -> int:
        return self.request.epochs or usual


def one_hot(truth: Array) -> Array:
    return np.asarray(np.eye(len(LABELS), dtype=np.float32)[truth])


def truth_of(examples: Sequence[Example]) -> Array:
    return np.array([LABELS.index(example.label) for example in examples])


def load_images(images: Iterable[CameraImage]) -> list[Array]:
    """Decode into memory, no larger than training can use."""
    return [
        image.resized(LARGEST_KEPT) if len(image.bgr) > LARGEST_KEPT[1] else image.bgr
        for image in tqdm(images, "reading", unit="picture", leave=False, delay=1)
    ]


def stacked(images: Sequence[Array], size: Size) -> Array:
    return np.stack([resize(image, size) for image in images])


def are_sharp(images: Sequence[Array], size: Size) -> Array:
    """Thumbnails can teach posture, but do not show what a camera's images are like."""
    filled = np.minimum([math.prod(p.shape[:2]) / math.prod(size) for p in images], 1.0)
    return np.asarray(filled >= filled.max() / 2)
