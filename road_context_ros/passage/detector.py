"""From a lane's frames to its passages, as they come, in constant memory.

The network takes one step a frame, except that it skips the middle of a long pause. Steps are
mapped back to frames only where a passage starts or stops.
"""

from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from road_context_ros.core.samples import GATE_SENSORS
from road_context_ros.core.signal_frames import COUPLER, SETTLED_FRAMES, States
from road_context_ros.core.types import Array
from road_context_ros.passage.model import PassageModel


@dataclass
class Detection:
    """A vehicle, in frames and in the network's steps."""

    start: int
    """The first frame with the vehicle."""
    stop: int | None = None
    """The first frame without it; None while it is there."""
    first_step: int = 0
    stop_step: int = 0
    evidence: float = 0.0
    occupied_steps: int = 0
    sensors: Array = field(default_factory=lambda: np.zeros(len(GATE_SENSORS), dtype=bool))

    @property
    def confidence(self) -> float:
        return round(self.evidence / self.occupied_steps, 3)


class PassageDetector:
    """Runs the network over one lane, and closes and opens its output as it streams."""

    def __init__(self, model: PassageModel, first_frame: int) -> None:
        self.model = model
        self._memory = model.blank_memory()
        self._recent: States = np.zeros(
            (max(model.features.history, model.delay), len(GATE_SENSORS)), np.uint8
        )
        self._queued_states: list[tuple[int, ...]] = []
        self._queued_counts: list[int] = []
        self.queued = 0
        self._steps = 0
        self._states: tuple[int, ...] = ()
        self._unchanged = 0
        self._offsets = [(-model.delay, first_frame)]
        """From which step on, and how far frames are ahead of steps."""
        self._open: Detection | None = None

    @property
    def occupied_since(self) -> int | None:
        """The frame at which the vehicle that is there came."""
        passage = self._open
        lasts = passage and passage.stop_step - passage.first_step > self.model.decision.opening
        return passage.start if passage and lasts and passage.stop is None else None

    @property
    def idle(self) -> bool:
        return not (self._open or self.queued) and self._unchanged >= SETTLED_FRAMES

    def decided_until(self, frame: int) -> int:
        """With the frames before `frame` held, the frame before which no more passages end."""
        if self.queued:
            return 0
        if self._open and self._open.stop is not None:
            return self._open.start
        return frame - self.model.delay - self.model.decision.opening - 1

    def hold(self, states: tuple[int, ...], frames: int) -> None:
        """Queue `frames` frames in which the sensors read `states`."""
        if states != self._states:
            if (skipped := self._unchanged - SETTLED_FRAMES) > 0:
                # The steps that are still undecided now stand for the end of the pause.
                undecided = self._steps + self.queued - self.model.delay
                self._offsets.append((undecided, self._offsets[-1][1] + skipped))
            self._states, self._unchanged = states, 0
        if (count := min(frames, SETTLED_FRAMES - self._unchanged)) > 0:
            self._queued_states.append(states)
            self._queued_counts.append(count)
            self.queued += count
        self._unchanged += frames

    def run(self) -> list[Detection]:
        """Run the network over what is queued, and give the passages that are over."""
        if not (count := self.queued):
            return []
        model = self.model
        new = np.array(self._queued_states, np.uint8).repeat(self._queued_counts, axis=0)
        if not self._steps:
            self._recent[:] = new[0]
        states = np.concatenate((self._recent, new))
        features = model.features.compute(states[-count - model.features.history :])
        probabilities, self._memory = model.run(features, self._memory)
        done = self._segment(probabilities, states[-count - model.delay :][:count])
        self._recent, self._steps = states[count:].copy(), self._steps + count
        self._queued_states, self._queued_counts, self.queued = [], [], 0
        del self._offsets[:-1]
        return done

    def finish(self, stop: int) -> list[Detection]:
        """Let the last states settle. A vehicle that is still there leaves at frame `stop`."""
        self.hold(self._states, SETTLED_FRAMES)
        done = self.run()
        if self._open and self._open.stop is None:
            self._open.stop = max(stop, self._open.start + 1)
        return done + self._close()

    def _segment(self, probabilities: Array, states: States) -> list[Detection]:
        decision, first_step = self.model.decision, self._steps - self.model.delay
        occupied = (probabilities > decision.threshold) & states[:, :COUPLER].any(axis=1)
        occupied[: max(0, -first_step)] = False  # Answers about the time before the first frame.
        edges = (np.flatnonzero(occupied[1:] != occupied[:-1]) + 1).tolist()
        done = []
        for start, stop in pairwise((0, *edges, len(occupied))):
            if occupied[start]:
                step = first_step + start
                passage = self._open = self._open or Detection(self._frame(step), first_step=step)
                passage.stop, passage.stop_step = None, first_step + stop
                passage.evidence += float(probabilities[start:stop].sum(dtype=np.float64))
                passage.occupied_steps += stop - start
                passage.sensors |= states[start:stop].any(axis=0)
            elif self._open:
                if self._open.stop is None:
                    self._open.stop = self._frame(first_step + start)
                if first_step + stop - self._open.stop_step > decision.closing:
                    done += self._close()
        return done

    def _close(self) -> list[Detection]:
        passage, self._open = self._open, None
        if passage and passage.stop_step - passage.first_step > self.model.decision.opening:
            return [passage]
        return []

    def _frame(self, step: int) -> int:
        latest = bisect_right(self._offsets, step, key=lambda offset: offset[0]) - 1
        return step + self._offsets[latest][1]
