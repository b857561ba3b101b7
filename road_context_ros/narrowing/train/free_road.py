"""The head that finds the free road, for its width.

The backbone's own surface head often stops at the centre line, or where the road turns white.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from road_context_ros.core.image import CameraImage, resize
from road_context_ros.core.types import Array
from road_context_ros.datasets.scenes import read_scenes
from road_context_ros.inference.backbone_head import BackboneHead
from road_context_ros.io.image_files import read_image
from road_context_ros.narrowing.corridor import FREE_ROAD
from road_context_ros.scenery.road import BANKS, Scene
from road_context_ros.scenery.stage import FAR, NEAR, Stage
from road_context_ros.task import Training
from road_context_ros.training.dense_heads import DenseHead, masked_cross_entropy
from road_context_ros.training.loop import Step, Trainer

MASKS = "lanes.jsonl"
MAX_SAMPLES = 160
"""Of each source. One takes 0.7 MB."""
WIDE = (640, 360)
EPOCHS, LEARNING_RATE = 5, 4e-3


class MaskSample(NamedTuple):
    """The backbone's features of an image, and which of their cells are free road."""

    features: Array
    free: Array

    @classmethod
    def of(cls, surface: BackboneHead, image: CameraImage, free: Array) -> "MaskSample":
        features = surface.run(image)["features"]
        cells = resize(free, (features.shape[3], features.shape[2]))
        return cls(features.astype(np.float16), cells[None, None])


class FreeRoadHead(DenseHead):
    """Shaped as the surface head, so that it can start from it."""

    outputs = (FREE_ROAD,)

    def __init__(self) -> None:
        super().__init__([0.0, 0.0])

    def forward(self, features: Tensor) -> Tensor:
        return torch.sigmoid(self.layers(features)[:, :1])


def fit_free_road(
    request: Training, start: bytes, sources: Sequence[Sequence[MaskSample]]
) -> FreeRoadHead:
    """Each step takes one sample of each source, so that the few real ones are not drowned."""
    sources, head = [samples for samples in sources if samples], FreeRoadHead()
    head.load_onnx(start)

    def loss(step: Step) -> Tensor:
        batch = [samples[int(step.random.integers(len(samples)))] for samples in sources]
        losses = [
            masked_cross_entropy(
                head.layers(step.tensor(features).float())[:, :1], step.tensor(free)
            )
            for features, free in batch
        ]
        return torch.stack(losses).sum()

    if sources:
        Trainer(request, (part for samples in sources for each in samples for part in each)).fit(
            head,
            loss,
            steps=EPOCHS * max(map(len, sources)),
            learning_rate=LEARNING_RATE,
            schedule=lambda done: 1 - done,
        )
    return head


def labelled_masks(surface: BackboneHead, manifest: Path) -> Iterator[MaskSample]:
    """Each image with a `drivable_mask`, as it is and mirrored in a video's shape."""
    scenes = (
        read_scenes(manifest) if manifest.is_file() and (manifest.parent / MASKS).exists() else []
    )
    for scene in [s for s in scenes if "drivable_mask" in s.masks][: MAX_SAMPLES // 2]:
        image = scene.image()
        free = read_image(scene.masks["drivable_mask"]).bgr[..., 0] / np.float32(255)
        yield MaskSample.of(surface, image, free)
        mirrored = CameraImage.of(cv2.flip(image.resized(WIDE), 1))
        yield MaskSample.of(surface, mirrored, cv2.flip(free, 1))


def drawn_mask(scene: Scene, stage: Stage) -> Array:
    """The free road of one of the demo's winter scenes."""
    (left, right, _), white = BANKS[scene.snow], (255, 255, 255)
    blank = Stage((stage.width, stage.height), haze=white, pose=stage.pose)
    blank.strip(left, right - left, white, NEAR, FAR)
    return np.asarray(blank.pixels[..., 0] / np.float32(255))
