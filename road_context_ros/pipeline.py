"""Several tasks on the same samples."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from road_context_ros.camera.framing import Framing
from road_context_ros.camera.mountings import Mountings
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.notices import Notices
from road_context_ros.core.results import Result
from road_context_ros.core.runner import TICK, Runner
from road_context_ros.core.samples import Sample
from road_context_ros.core.stamps import SECOND, Stamp
from road_context_ros.core.streams import FRONT_INFO, TF_STATIC, Stream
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
MAX_CAUSES = 3


class Pipeline:
    """Runs `tasks` and those that they need, once each, and gives the results of `tasks`."""

    def __init__(self, tasks: Iterable[str], configuration: Configuration) -> None:
        self.tasks = list(dict.fromkeys(tasks))
        self._configuration, self._shared = configuration, configuration.shared()
        self._mountings = Mountings(configuration.values)
        self._framing = Framing()
        self._lasting: dict[Stream, Sample] = {}
        self.runners = {
            name: configuration.runner(name, self._shared) for name in with_needs(self.tasks)
        }

    @property
    def runtime(self) -> Runtime:
        return self._shared.runtime

    def feed(self, sample: Sample, clock: Stamp) -> list[Result]:
        sample = self._framing.apply(self._mountings.locate(sample))
        if sample.stream is TF_STATIC:
            return []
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
        of_sensors = self._mountings.notices(runner.streams) + self._framing.notices(runner.streams)
        return [*runner.notices(), *of_camera, *of_sensors]

    def collect_notices(self, notices: Notices) -> None:
        """Add what there is to say now about any task."""
        for task in self.runners:
            for line in self.notices(task):
                notices.add(line)

    def losses(self) -> list[str]:
        """What the time policy has dropped so far."""
        return [
            f"{task} dropped {runner.late} late samples, "
            f"and was reset by {runner.resets} jumps back in time"
            for task, runner in self.runners.items()
            if runner.late or runner.resets
        ]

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
        held_back: list[Result] = []
        for name, runner in fresh.items():  # The old runner stays, as it keeps the time.
            held_back += self.runners[name].estimator.hand_over(runner.estimator)
            self.runners[name].estimator = runner.estimator
        self._configuration, self._shared = configuration, shared
        self._mountings.configure(configuration.values)
        return [result for result in held_back if result.task in self.tasks]

    def _run(self, step: Callable[[Runner, Sequence[Result]], Sequence[Result]]) -> list[Result]:
        given: dict[str, Sequence[Result]] = {}
        for name, runner in self.runners.items():
            given[name] = step(runner, [r for need in find_task(name).needs for r in given[need]])
        restore = self._framing.restore
        return [restore(r, self.runners[name].streams) for name in self.tasks for r in given[name]]

    def replay(self, recording: Recording) -> Iterator[tuple[Stamp, Sample | None, list[Result]]]:
        """Give the clock, the sample and its results, as nodes that keep up would see them.

        What they would put on /diagnostics is added to the recording's notices.
        """
        # Only a bag has a clock apart from its stamps, and a lane's signals do not go stale by it.
        ticking = any(not stream.lossless for stream in recording.types)
        clock, polled = None, 0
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
                if results or abs(clock - polled) >= SECOND:
                    polled = clock
                    self.collect_notices(recording.notices)
                yield clock, sample, results
        causes = recording.skipped.most_common(MAX_CAUSES)
        if not any(runner.fed for runner in self.runners.values()):
            with error_context(recording.name):
                raise InputError(causes[0][0] if causes else "holds no frames")
        self.collect_notices(recording.notices)
        losses = [f"skipped {count}: {cause}" for cause, count in causes]
        if rest := recording.skipped.total() - sum(count for _, count in causes):
            losses.append(f"skipped {rest} for other causes")
        for line in (*losses, *self.losses()):
            recording.notices.add(line)
        yield clock or 0, None, self.finish()
