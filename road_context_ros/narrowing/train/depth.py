"""The `depth` method: learning depth from recordings, with no labels."""

import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from road_context_ros.core.errors import InputError
from road_context_ros.core.image import resize
from road_context_ros.core.streams import FRONT
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.manifests import read_manifest
from road_context_ros.inference.model_folder import ModelCard, save_model
from road_context_ros.io.camera_frames import camera_frames
from road_context_ros.narrowing.depth import DEPTH
from road_context_ros.narrowing.settings import NarrowingSettings
from road_context_ros.narrowing.train.depth_networks import (
    SIZE,
    DepthNetwork,
    PoseNetwork,
    reprojection_loss,
)
from road_context_ros.task import Training
from road_context_ros.training.export import to_onnx
from road_context_ros.training.loop import Step, Trainer, steps_for
from road_context_ros.training.photometric import Augmenter
from road_context_ros.training.provenance import describe_training

log = logging.getLogger(__name__)

PERIOD = 0.075
"""The least seconds between the frames that are kept."""
MAX_FRAMES = 2000
"""From one recording: about three minutes, in 75 MB."""
EPOCHS, BATCH, LEARNING_RATE = 12, 8, 1.5e-3
AUGMENTER = Augmenter(tint=0.06, log_gamma=(-0.7, 0.4))


def train(request: Training, settings: NarrowingSettings) -> Json:
    paths = [example.path for example in read_manifest(request.manifest)]
    clips = [list(islice(_small_frames(path), MAX_FRAMES)) for path in paths]
    triples = [clip[start : start + 3] for clip in clips for start in range(len(clip) - 2)]
    if len(triples) < BATCH:
        raise InputError(f"{request.manifest}: depth is learned from videos or bags of driving")

    trainer = Trainer(request, clips)
    depth, pose = DepthNetwork(), PoseNetwork()
    both = torch.nn.ModuleList([depth, pose]).to(memory_format=torch.channels_last)
    steps = steps_for(request.epochs or EPOCHS, len(triples), BATCH)
    both.losses = torch.nn.Buffer(torch.zeros(steps))

    def loss(step: Step) -> Tensor:
        batch = [triples[row] for row in step.random.integers(len(triples), size=BATCH)]
        bgr = np.array([[*triple, AUGMENTER(triple[1], step.random)] for triple in batch])
        value = reprojection_loss(depth, pose, step.tensor(bgr).flip(-1).movedim(-1, 2) / 255)
        both.get_buffer("losses")[step.index] = value.detach()
        return value

    trainer.fit(both, loss, steps=steps, learning_rate=LEARNING_RATE, weight_decay=0.01)
    first, *_, last = both.get_buffer("losses").tensor_split(min(steps, 50)) * 2
    card = ModelCard(
        task=DEPTH,
        method=DEPTH,
        labels=[],
        training=describe_training(request, len(triples))
        | {"steps": steps, "loss": [round(float(part.mean()), 4) for part in (first, last)]},
    )
    depth.to(memory_format=torch.contiguous_format)
    network = to_onnx(depth, {"rgb": torch.zeros(1, 3, *SIZE[::-1])}, [DEPTH], half_weights=True)
    save_model(request.out, card, {DEPTH: network}, overwrite=request.overwrite)
    log.info("to use it, train with --depth %s", request.out / f"{DEPTH}.onnx")
    return {**card.training}


def _small_frames(path: Path) -> Iterator[Array]:
    due = 0.0
    for frame in camera_frames(path, FRONT, {}):
        if frame.time >= due:
            due = frame.time + PERIOD
            yield resize(frame.image().bgr, SIZE)
