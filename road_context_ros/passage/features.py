"""What a network is given for each frame."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from road_context_ros.core.samples import GATE_SENSORS
from road_context_ros.core.signal_frames import States

LEVELS = np.array([0, -1, 1], dtype=np.float32)
"""For absent, clear and occupied."""


@dataclass(frozen=True)
class Features:
    """The levels of the last ``window`` frames, oldest first, then which sensors are present."""

    window: int = 1
    input_filter: int = 0
    """Dropouts and pulses of up to this many frames are removed first, at twice that delay."""

    @property
    def size(self) -> int:
        return (self.window + 1) * len(GATE_SENSORS)

    @property
    def history(self) -> int:
        """How many earlier frames one frame's features depend on."""
        return self.window - 1 + 4 * self.input_filter

    def compute(self, states: States) -> NDArray[np.float32]:
        """Features for all but the first ``history`` rows of ``states``."""
        if reach := self.input_filter:  # closing, then opening; their two erosions are one
            for width, extreme in ((reach, np.max), (2 * reach, np.min), (reach, np.max)):
                states = extreme(sliding_window_view(states, width + 1, axis=0), axis=-1)
        levels, count = LEVELS.take(states), len(states) - self.window + 1
        window = [levels[start : start + count] for start in range(self.window)]
        return np.concatenate((*window, np.abs(window[-1])), axis=1)

    def from_start(self, states: States, stretch: int = 8192) -> Iterator[NDArray[np.float32]]:
        """Features for every row, a stretch at a time, as if the first row had always held."""
        padded = np.pad(states, ((self.history, 0), (0, 0)), mode="edge")
        for start in range(0, len(states), stretch):
            yield self.compute(padded[start : start + stretch + self.history])
