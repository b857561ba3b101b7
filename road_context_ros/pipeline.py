"""Several tasks on the same samples."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Result
from road_context_ros.core.runner import TICK, Runner
from road_context_ros.core.samples import Sample
from road_context_ros.core.stamps import SECOND, Stamp
from road_context_ros.core.streams import FRONT_INFO, Stream
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.recording import Recording
from road_context_ros.registry import (
    FRONT_CAMERA_PARAMETERS,
    Configuration,
    declarations,
    find_task,
    with_needs,
)

# A longer gap in a bag adds nothing but more reports that the input has stopped.
LONGEST_SILENCE = 60 * SECOND


class Pipeline:
    """Runs `tasks` and those that they need, once each, and gives the results of `tasks`."""

    def __init__(self, tasks: Iterable[str], configuration: Configuration) -> None:
        self.tasks = list(dict.fromkeys(tasks))
        self._configuration, self._shared = configuration, configuration.shared()
        self._lasting: dict[Stream, Sample] = {}
        self.runners = {
            name: configuration.runner(name, self._shared) for name in with_needs(self.tasks)
        }

    def feed(self, sample: Sample, clock: Stamp) -> list[Result]:
        self._shared.front_camera.observe(sample)
        if sample.stream.lasting:
            self._lasting[sample.stream] = sample
        return self._run(lambda runner, upstream: runner.feed(sample, clock, upstream))

    def tick(self, clock: Stamp) -> list[Result]:
        return self._run(lambda runner, upstream: runner.tick(clock, upstream))

    def finish(self) -> list[Result]:
        """Give what is still held back."""
        return self._run(lambda runner, _: runner.estimator.finish())

    def restart(self) -> list[Result]:
        """Give what is still held back, and forget the past."""
        self._shared.front_camera.reset()
        return self._run(lambda runner, _: runner.restart())

    def notices(self, task: str) -> list[str]:
        """What an operator should hear now about one task and its sensors."""
        runner = self.runners[task]
        of_camera = self._shared.front_camera.notices() if FRONT_INFO in runner.streams else ()
        return [*runner.estimator.notices(), *of_camera]

    def reconfigure(self, configuration: Configuration, clock: Stamp) -> list[Result]:
        """Start afresh the tasks whose parameters change, and give what they held back.

        If one cannot start, InputError is raised and the old ones run on.
        """
        old, new = self._configuration.values, configuration.values
        changed = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
        concerned = [name for name in self.runners if changed & declarations([name]).keys()]
        moved = changed & (Runtime.declarations() | FRONT_CAMERA_PARAMETERS).keys()
        shared = configuration.shared() if moved else self._shared
        fresh = {name: configuration.runner(name, shared) for name in concerned}
        for sample in self._lasting.values():
            shared.front_camera.observe(sample)
            for runner in fresh.values():
                runner.feed(sample, clock)
        held_back = [r for name in concerned for r in self.runners[name].estimator.finish()]
        self._configuration, self._shared = configuration, shared
        self.runners |= fresh
        return [result for result in held_back if result.task in self.tasks]

    def _run(self, step: Callable[[Runner, Sequence[Result]], Sequence[Result]]) -> list[Result]:
        given: dict[str, Sequence[Result]] = {}
        for name, runner in self.runners.items():
            given[name] = step(runner, [r for need in find_task(name).needs for r in given[need]])
        return [result for name in self.tasks for result in given[name]]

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
