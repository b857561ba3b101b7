"""The time policy, the same live and offline."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from road_context_ros.core.clock_offset import ClockOffset
from road_context_ros.core.estimator import Estimator
from road_context_ros.core.results import Result
from road_context_ros.core.samples import Sample
from road_context_ros.core.stamps import SECOND, Stamp, seconds
from road_context_ros.core.streams import DETECTIONS, Stream

TICK = SECOND // 10
RESET_AFTER_JUMP = SECOND
STUCK_AFTER = SECOND // 4
STARTUP = 2 * SECOND
"""How long a camera has to be discovered and to send its first frame."""


@dataclass
class _Position:
    stamp: Stamp
    first_arrival: Stamp
    given: Stamp


class Runner:
    """Drives one estimator. `clock` is the node's clock, or a recording's time of arrival."""

    def __init__(self, estimator: Estimator, streams: Sequence[Stream]) -> None:
        self.estimator = estimator
        self.streams = streams
        self.fed = 0
        self.late = 0
        self.resets = 0
        self._positions: dict[Stream, _Position] = {}
        self._offsets = defaultdict[Stream, ClockOffset](ClockOffset)
        self._now: Stamp | None = None
        self._clock = self._waited = 0

    def feed(self, sample: Sample, clock: Stamp, upstream: Sequence[Result] = ()) -> list[Result]:
        if sample.stream not in self.streams:
            return []
        results: list[Result] = []
        if self._now is None and self._waited > STARTUP and not sample.stream.optional:
            self.estimator.reset()  # It has been told the clock, which the stamps may not share.
        stamp = clock if sample.stamp is None else sample.stamp
        position = self._positions.get(sample.stream)
        if position and stamp < position.stamp:
            if position.stamp - stamp <= RESET_AFTER_JUMP:
                self.late += 1
                return []
            position = None
            if self._sets_time(sample.stream):
                results += self.restart()
                self.resets += 1

        if position is None:
            position = self._positions[sample.stream] = _Position(stamp, clock, stamp)
        elif stamp > position.stamp:
            position.stamp, position.first_arrival = stamp, clock
        elif clock - position.first_arrival > STUCK_AFTER:
            # A driver that repeats one stamp must not stop time.
            stamp += clock - position.first_arrival
        if self._now is not None and self._follows_time(sample.stream):
            offset = self._offsets[sample.stream]
            if offset.update(self._now + self._elapsed(clock) - stamp, clock):
                position.given = 0
            stamp += offset.value
        position.given = stamp = max(stamp, position.given)

        if upstream:
            results += self.estimator.take(upstream)
        results += self.estimator.step(
            sample if stamp == sample.stamp else replace(sample, stamp=stamp)
        )
        self.fed += not sample.stream.optional
        if self._sets_time(sample.stream):
            self._now, self._clock = stamp, clock
        return results

    def tick(self, clock: Stamp, upstream: Sequence[Result] = ()) -> list[Result]:
        """Let time pass in silence."""
        elapsed, self._clock = self._elapsed(clock), clock
        results = list(self.estimator.take(upstream)) if upstream else []
        if self._now is not None and elapsed > 0:
            self._now += elapsed
            results += self.estimator.advance(self._now)
        elif elapsed > 0 and self.streams[0].is_camera:
            self._waited += elapsed
            results += self.estimator.advance(clock) if self._waited > STARTUP else ()
        return results

    def notices(self) -> list[str]:
        """The estimator's, and the sensors whose clocks are corrected."""
        return [*self.estimator.notices()] + [
            f"{stream.name} is stamped by another clock, {seconds(abs(offset.steady)):.1f} s "
            f"{'behind' if offset.steady > 0 else 'ahead'}; that offset is taken out"
            for stream, offset in self._offsets.items()
            if offset.steady
        ]

    def _elapsed(self, clock: Stamp) -> int:
        # Simulated time reads zero until /clock is first heard; that leap is not time passing.
        return clock - self._clock if self._clock else 0

    def _follows_time(self, stream: Stream) -> bool:
        """Detections bear their frame's stamp, however late they come."""
        return not (self._sets_time(stream) or stream.lasting or stream is DETECTIONS)

    def _sets_time(self, stream: Stream) -> bool:
        if stream.standby:
            return all(other.standby or other.optional for other in self._positions)
        return not stream.optional

    def restart(self) -> Sequence[Result]:
        """Forget the past, and give what it still held back."""
        held_back = self.estimator.finish()
        self.estimator.reset()
        self._positions.clear()
        self._offsets.clear()
        self._now, self._clock, self._waited = None, 0, 0
        return held_back
