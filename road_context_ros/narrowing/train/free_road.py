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
from road_context_ros.training.dense_heads import DenseHead, map_loss

MASKS = "lanes.jsonl"
MAX_SAMPLES = 160
"""Of each source. One takes 0.7 MB."""
WIDE = (640, 360)
PASSES, RATE = 5, 4e-3


class MaskSample(NamedTuple):
    features: Tensor
    free: Tensor

    @classmethod
    def of(cls, surface: BackboneHead, image: CameraImage, free: Array) -> "MaskSample":
        features = surface.run(image)["features"]
        cells = resize(free, (features.shape[3], features.shape[2]))
        return cls(torch.from_numpy(features).half(), torch.from_numpy(cells)[None, None])


class FreeRoadHead(DenseHead):
    """Shaped as the surface head, so that it can start from it."""

    outputs = (FREE_ROAD,)

    def __init__(self) -> None:
        super().__init__([0.0, 0.0])

    def forward(self, features: Tensor) -> Tensor:
        return torch.sigmoid(self.layers(features)[:, :1])


def fit_free_road(start: bytes, sources: Sequence[Sequence[MaskSample]], seed: int) -> FreeRoadHead:
    """Each step takes one lesson from each source, so that the few real ones are not drowned."""
    head, random = FreeRoadHead(), np.random.default_rng(seed)
    head.load_onnx(start)
    steps = PASSES * max(map(len, sources))
    optimiser = torch.optim.Adam(head.parameters(), RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for _ in range(steps):
        optimiser.zero_grad()
        for samples in filter(None, sources):
            features, free = samples[int(random.integers(len(samples)))]
            torch.autograd.backward(map_loss(head.layers(features.float())[:, :1], free))
        optimiser.step()
        schedule.step()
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
