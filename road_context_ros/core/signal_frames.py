"""A lane's signals frame by frame: the form that the simulator and the networks share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from road_context_ros.core.samples import GATE_SENSORS, Signal
from road_context_ros.core.stamps import SECOND, Stamp

LOOP, SHIELD, CORRELATION, COUPLER = range(4)
ABSENT, CLEAR, OCCUPIED = map(int, Signal)
FRAME_RATE = 25

SETTLED_FRAMES = 100
"""A network sees only this much of a stretch without change, so any pause looks like 4 s."""
LEAD_IN_FRAMES = 15
"""How many of those stand for the end of the pause."""

LONGEST_STAND = 30 * 60 * SECOND
"""After this, what a loop or a camera still sees is taken for the empty lane."""

States = NDArray[np.uint8]
"""One row a frame and one column a sensor."""


def frame_at(elapsed: Stamp) -> int:
    """The nearest frame. The boundary is off centre, where no round sampling rate falls on it."""
    return (elapsed * FRAME_RATE + SECOND * 9 // 20) // SECOND


def time_of(frame: int) -> Stamp:
    return frame * SECOND // FRAME_RATE


@dataclass(frozen=True)
class SignalFrames:
    """Each frame's sensor states, and whether a vehicle was truly there."""

    states: States
    reference: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, frames: slice | NDArray[np.int64] | NDArray[np.bool_]) -> "SignalFrames":
        return SignalFrames(self.states[frames], self.reference[frames])

    @staticmethod
    def join(lanes: Sequence["SignalFrames"]) -> "SignalFrames":
        return SignalFrames(
            np.concatenate([lane.states for lane in lanes]),
            np.concatenate([lane.reference for lane in lanes]),
        )

    @property
    def sensors(self) -> tuple[str, ...]:
        return tuple(compress(GATE_SENSORS, self.states.max(axis=0)))

    def with_sensors(self, sensors: Iterable[str]) -> "SignalFrames":
        return SignalFrames(self.states * np.isin(GATE_SENSORS, list(sensors)), self.reference)

    def changes(self) -> NDArray[np.bool_]:
        """Whether each frame's signals differ from those before."""
        packed = np.ascontiguousarray(self.states).view(np.uint32)[:, 0]
        return np.concatenate(([True], packed[1:] != packed[:-1]))

    def without_pauses(self) -> "SignalFrames":
        starts = np.flatnonzero(self.changes())
        lengths = np.diff(starts, append=len(self))
        age = np.arange(len(self)) - starts.repeat(lengths)
        left = lengths.repeat(lengths) - age
        return self[(age < SETTLED_FRAMES - LEAD_IN_FRAMES) | (left <= LEAD_IN_FRAMES)]
