"""A trained detector: a network, what it is fed, and how its output becomes passages."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from road_context_ros.core.errors import error_context
from road_context_ros.core.signal_frames import States
from road_context_ros.core.types import Array
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.network import Network
from road_context_ros.inference.runtime import Runtime
from road_context_ros.passage.features import Features
from road_context_ros.passage.intervals import Intervals, close_gaps, drop_blips, find_intervals

NETWORK = "detector"


@dataclass(frozen=True)
class PostProcessing:
    """A threshold, then the morphological filter."""

    threshold: float = 0.5
    closing: int = 0
    """Passages at most this many frames apart are one."""
    opening: int = 0
    """Then those of at most this many frames are dropped."""

    def passages(self, probabilities: Array) -> Intervals:
        occupied = find_intervals(probabilities > self.threshold)
        return drop_blips(close_gaps(occupied, self.closing), self.opening)


@dataclass(frozen=True)
class PassageModel:
    """A network that runs frame by frame, with its memory passed in and out."""

    network: Network
    features: Features
    delay: int
    """The network answers about the frame this many before its newest."""
    memory_shape: tuple[int, ...]
    decision: PostProcessing

    @classmethod
    def load(cls, folder: str | Path, runtime: Runtime) -> "PassageModel":
        return cls.of(ModelFolder.load("passage", folder), runtime)

    @classmethod
    def of(cls, model: ModelFolder, runtime: Runtime) -> "PassageModel":
        network, given = runtime.open(model, NETWORK), model.card.preprocessing
        with error_context(f"{model.folder}: model.json is incomplete", KeyError, TypeError):
            return cls(
                network,
                Features(**given["features"]),
                given["delay"],
                tuple(given["memory_shape"]),
                PostProcessing(**model.card.calibration),
            )

    def blank_memory(self) -> Array:
        return np.zeros(self.memory_shape, np.float32)

    def run(self, features: Array, memory: Array) -> tuple[Array, Array]:
        """Each frame's probability of a vehicle, and the memory after the last."""
        outputs = self.network.run({"features": features, "memory": memory})
        return outputs["probabilities"][:, -1], outputs.get("next_memory", memory)

    def probabilities(self, states: States) -> Array:
        """Run over a whole lane that has no long pauses, and undo the delay."""
        parts, memory = [], self.blank_memory()
        for stretch in self.features.from_start(states):
            part, memory = self.run(stretch, memory)
            parts.append(part)
        return np.concatenate(parts)[self.delay :]
