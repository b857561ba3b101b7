"""The `depth` method: learning depth from recordings, with no labels."""

import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from tqdm import trange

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
from road_context_ros.training.provenance import describe_training

log = logging.getLogger(__name__)

PERIOD = 0.075
"""The least seconds between the frames that are kept."""
MAX_FRAMES = 2000
"""From one recording: about three minutes, in 75 MB."""
EPOCHS, BATCH, RATE = 12, 8, 1.5e-3


def train(request: Training, settings: NarrowingSettings) -> Json:
    paths = [example.path for example in read_manifest(request.manifest)]
    clips = [list(islice(_small_frames(path), MAX_FRAMES)) for path in paths]
    triples = [clip[start : start + 3] for clip in clips for start in range(len(clip) - 2)]
    if len(triples) < BATCH:
        raise InputError(f"{request.manifest}: depth is learned from videos or bags of driving")

    torch.manual_seed(request.seed)
    depth, pose = DepthNetwork(), PoseNetwork()
    both = torch.nn.ModuleList([depth, pose])
    both.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(both.parameters(), fused=True)
    steps = (request.epochs or EPOCHS) * len(triples) // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.1)
    losses = []
    for _ in trange(steps, desc="depth", leave=False, disable=None):
        batch = np.array([triples[row] for row in torch.randint(len(triples), (BATCH,)).tolist()])
        loss = reprojection_loss(depth, pose, torch.from_numpy(batch).flip(-1).movedim(-1, 2) / 255)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())

    first, *_, last = np.array_split(losses, min(len(losses), 50)) * 2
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
    return card.training


def _small_frames(path: Path) -> Iterator[Array]:
    due = 0.0
    for frame in camera_frames(path, FRONT, {}):
        if frame.time >= due:
            due = frame.time + PERIOD
            yield resize(frame.image().bgr, SIZE)
