"""The cabin images that a driver model learns from."""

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
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.io.image_files import list_images, read_image
from road_context_ros.task import Training
from road_context_ros.training.loop import Trainer
from road_context_ros.training.splits import group_folds

MAX_SIZE = (320, 240)
HOLD_OUT_ONE_IN = 8

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CabinDataset:
    """A run's images, decoded, and the Trainer that learns from them."""

    trainer: Trainer
    examples: Sequence[Example]
    images: list[Array]
    y_true: Array
    unlabelled: list[Array]
    held_out: Sequence[Example]
    """Whole groups that are kept from the method, to calibrate on."""
    random: np.random.Generator
    """For draws outside the training loop."""
    right_hand_drive: bool = False
    """The images and their labels have been mirrored, to look like left-hand drive."""

    @classmethod
    def prepare(cls, request: Training, settings: DriverSettings) -> "CabinDataset":
        listed = read_manifest(request.manifest, LABELS)
        groups = [example.group for example in listed]
        with error_context(request.manifest):
            folds = group_folds(
                class_indices(listed), groups, count=HOLD_OUT_ONE_IN, seed=request.seed
            )
        examples, held_out = ([listed[index] for index in side] for side in folds[0])
        if missing := set(LABELS) - {example.label for example in examples}:
            log.warning("no training pictures of %s", ", ".join(sorted(missing)))
        if len(missing) == len(LABELS) - 1:
            raise InputError(f"{request.manifest}: training needs two or more activities")
        # One black frame among these would raise the OOD threshold above everything.
        held_out = [shot for shot in held_out if image_fault(shot.image()) is Status.OK]
        if not held_out:
            raise InputError(
                f"{request.manifest}: every picture of the groups that are held out to calibrate "
                "is black, white, noisy or smeared"
            )
        files = [file for folder in request.unlabelled for file in list_images(folder, nested=True)]
        images, y_true = (
            load_images(example.image() for example in examples),
            class_indices(examples),
        )
        unlabelled = load_images(map(read_image, files))
        trainer = Trainer(request, [settings.right_hand_drive, y_true, *images, *unlabelled])
        random = np.random.default_rng(request.seed)
        dataset = cls(trainer, examples, images, y_true, unlabelled, held_out, random)
        return dataset.mirrored() if settings.right_hand_drive else dataset

    def mirrored(self) -> "CabinDataset":
        images = [image[:, ::-1] for image in self.images]
        unlabelled = [image[:, ::-1] for image in self.unlabelled]
        y_true = MIRRORED[self.y_true]
        return replace(
            self, images=images, y_true=y_true, unlabelled=unlabelled, right_hand_drive=True
        )

    @property
    def request(self) -> Training:
        return self.trainer.request

    @property
    def targets(self) -> Array:
        return one_hot(self.y_true)


def one_hot(y_true: Array) -> Array:
    return np.asarray(np.eye(len(LABELS), dtype=np.float32)[y_true])


def class_indices(examples: Sequence[Example]) -> Array:
    return np.array([LABELS.index(example.label) for example in examples])


def load_images(images: Iterable[CameraImage]) -> list[Array]:
    """Decode into memory, no larger than training can use."""
    return [
        image.resized(MAX_SIZE) if len(image.bgr) > MAX_SIZE[1] else image.bgr
        for image in tqdm(images, "reading", unit="image", leave=False, delay=1)
    ]


def stacked(images: Sequence[Array], size: Size) -> Array:
    return np.stack([resize(image, size) for image in images])


def are_sharp(images: Sequence[Array], size: Size) -> Array:
    """Thumbnails can teach posture, but do not show what a camera's images are like."""
    filled = np.minimum([math.prod(p.shape[:2]) / math.prod(size) for p in images], 1.0)
    return np.asarray(filled >= filled.max() / 2)
