"""How the default networks learn, and how they are exported."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from road_context_ros.attention.train.examples import FaceExample
from road_context_ros.attention.train.networks import EyeNetwork, FaceNetwork, SceneNetwork, Trunk
from road_context_ros.attention.train.samplers import (
    EyeSampler,
    FaceSampler,
    Random,
    Sample,
    SceneSampler,
    Shares,
)
from road_context_ros.camera.face_finder import FINE_SEARCH_SIDE, SEARCH_SIDES, FaceFinder
from road_context_ros.camera.face_views import box_centre, box_size
from road_context_ros.training.export import to_onnx
from road_context_ros.training.loop import Step, Trainer, trapezoid

BATCH_SIZE = 32
MIN_MINED_LOGIT = -1.0
Network = FaceNetwork | EyeNetwork | SceneNetwork


class Part(NamedTuple):
    network: type[Network]
    sampler: Callable[[Sequence[FaceExample], Shares, bool], Callable[[Random], Sample]]
    free_axes: tuple[int, ...]


PARTS = {
    "scene": Part(SceneNetwork, SceneSampler, (2, 3)),
    "face": Part(FaceNetwork, FaceSampler, ()),
    "eye": Part(EyeNetwork, EyeSampler, (0,)),
}


def fit(
    trainer: Trainer,
    name: str,
    network: Network,
    examples: Sequence[FaceExample],
    shares: Shares,
    *,
    steps: int,
    learning_rate: float,
    frozen_layers: int = 0,
    hard: bool = False,
) -> None:
    """Freezing the first layers, which see the most pixels, makes a step much cheaper.

    `hard` shows more that is no face, and eyes further off centre. It suits a second round.
    """
    trunk = next(module for module in network.modules() if isinstance(module, Trunk))
    trunk.layers[:frozen_layers].requires_grad_(False)
    sampler = PARTS[name].sampler(examples, shares, hard)

    def loss(step: Step) -> torch.Tensor:
        samples = [sampler(step.random) for _ in range(BATCH_SIZE)]
        if isinstance(network, SceneNetwork):
            network.mosaic = hard and step.index % 3 == 0
        return network.loss({k: step.tensor(np.stack([s[k] for s in samples])) for k in samples[0]})

    trainer.fit(
        network.to(memory_format=torch.channels_last),
        loss,
        steps=steps,
        learning_rate=learning_rate,
        schedule=trapezoid(0.04, 0.7),
        weight_decay=0.02,
        max_grad_norm=5,
        muon=True,
        name=name,
    )


def mine_false_faces(finder: FaceFinder, examples: Sequence[FaceExample]) -> None:
    """Hard negative mining. Not in crowds, where the teacher misses true faces."""
    for index, example in enumerate(e for e in examples if len(e.faces) <= 1):
        side = (SEARCH_SIDES[0], FINE_SEARCH_SIDE)[index % 2]
        boxes = [
            box
            for logit, box in finder.propose(example.image, side)
            if logit > MIN_MINED_LOGIT and example.is_background(box_centre(box), box_size(box))
        ]
        example.false_faces = np.reshape(boxes, (-1, 4))


def export(name: str, network: Network) -> bytes:
    free_axes, pixels = PARTS[name].free_axes, network.view.pixels
    image = torch.zeros(2 if 0 in free_axes else 1, 1, pixels, pixels)
    return to_onnx(
        network, {"image": image}, network.outputs, free_axes=free_axes, half_weights=True
    )
