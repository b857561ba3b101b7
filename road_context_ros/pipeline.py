"""Several tasks on the same samples."""

from collections.abc import Iterable, Iterator

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Result
from road_context_ros.core.runner import TICK
from road_context_ros.core.samples import Sample
from road_context_ros.core.stamps import SECOND, Stamp
from road_context_ros.io.recording import Recording
from road_context_ros.registry import Configuration

# A longer gap in a bag adds nothing but more reports that the input has stopped.
LONGEST_SILENCE = 60 * SECOND


class Pipeline:
    def __init__(self, tasks: Iterable[str], configuration: Configuration) -> None:
        self.runners = {name: configuration.runner(name) for name in tasks}

    def feed(self, sample: Sample, clock: Stamp) -> list[Result]:
        return [result for runner in self.runners.values() for result in runner.feed(sample, clock)]

    def tick(self, clock: Stamp) -> list[Result]:
        return [result for runner in self.runners.values() for result in runner.tick(clock)]

    def finish(self) -> list[Result]:
        return [result for runner in self.runners.values() for result in runner.estimator.finish()]

    def replay(self, recording: Recording) -> Iterator[tuple[Stamp, Sample | None, list[Result]]]:
        """Give the clock, the sample and its results, as nodes that keep up would see them."""
        # Only a bag has a clock apart from its stamps, and a lane's signals do not go stale by it.
        ticking = any(not stream.lossless for stream in recording.types)
        clock = None
        for record in recording.records():
            if ticking and clock is not None:
                end = min(record.arrival, clock + LONGEST_SILENCE)
                for moment in range(clock - clock % TICK + TICK, end, TICK):
                    if results := self.tick(moment):
                        yield moment, None, results
            clock = record.arrival
            try:
                sample = record.sample()
                results = self.feed(sample, clock)
            except InputError as error:
                recording.skipped[str(error)] += 1
            else:
                yield clock, sample, results
        yield clock or 0, None, self.finish()
