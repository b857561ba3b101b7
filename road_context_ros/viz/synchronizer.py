"""Live frames wait here for their own results, which come a little after them."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from road_context_ros.core.results import Result
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import SECOND, Stamp

PATIENCE = 3 * SECOND // 2
"""A task that is silent for longer is off, and no frame waits longer."""
MAX_WAITING = 45


class Waiting(NamedTuple):
    frame: Frame
    since: Stamp
    stamped: bool
    """Its stamp tells it from the frame before."""


class Synchronizer:
    """`clock` is the node's, so nothing times out while a replay is paused."""

    def __init__(self) -> None:
        self._frames: deque[Waiting] = deque()
        self._results = defaultdict[str, deque[Result]](lambda: deque(maxlen=MAX_WAITING))
        self._heard: dict[str, Stamp] = {}
        self._last_stamp: Stamp | None = None

    def add_frame(self, frame: Frame, clock: Stamp) -> None:
        self._frames.append(Waiting(frame, clock, frame.stamp not in (None, self._last_stamp)))
        self._last_stamp = frame.stamp

    def add_result(self, result: Result, clock: Stamp) -> None:
        self._results[result.task].append(result)
        self._heard[result.task] = clock

    def newest(self, clock: Stamp) -> dict[str, Result]:
        """Of each task that is running."""
        running = (task for task, heard in self._heard.items() if abs(clock - heard) < PATIENCE)
        return {task: self._results[task][-1] for task in running}

    def release(self, clock: Stamp) -> tuple[Frame, list[Result]] | None:
        """The newest frame that need wait no longer, with its results. Older ones are dropped."""
        newest = self.newest(clock)
        ready = [
            index
            for index, (frame, since, stamped) in enumerate(self._frames)
            if not stamped
            or all(result.stamp >= frame.time for result in newest.values())
            or abs(clock - since) > PATIENCE
            or len(self._frames) - index > MAX_WAITING
        ]
        if not ready:
            return None
        for _ in range(ready[-1] + 1):
            frame, _, stamped = self._frames.popleft()
        return frame, list(self._up_to(frame.time, newest) if stamped else newest.values())

    def _up_to(self, stamp: Stamp, tasks: dict[str, Result]) -> Iterator[Result]:
        for task in tasks:
            earlier = (result for result in reversed(self._results[task]) if result.stamp <= stamp)
            if result := next(earlier, None):
                yield result
