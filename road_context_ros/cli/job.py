"""Processing one recording, the same in this process, in another, or on another machine."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

import cv2
from tqdm import tqdm

from road_context_ros.api import check_fed, main_results, prepare
from road_context_ros.core.atomic import staged
from road_context_ros.core.results import Result
from road_context_ros.core.samples import Calibration, Sample
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.streams import CABIN
from road_context_ros.io.bags.reader import METADATA
from road_context_ros.io.bags.writer import bag_writer
from road_context_ros.io.messages.results import result_json, write_result
from road_context_ros.io.messages.samples import write_sample
from road_context_ros.io.recording import Recording
from road_context_ros.io.result_tables import result_columns, result_rows, table_writer
from road_context_ros.pipeline import Pipeline
from road_context_ros.registry import TASKS, Configuration, find_task
from road_context_ros.report.routes import route_writer
from road_context_ros.viz.events import EventLog

log = logging.getLogger(__name__)

Sink: TypeAlias = Callable[[Stamp, Sample | None, Sequence[Result]], None]


@dataclass(frozen=True, kw_only=True)
class Job:
    input: Path
    outputs: Mapping[str, Path]
    """By flag: `out`, `csv`, `video` or `report`; and `track`, for the map."""
    tasks: Sequence[str]
    """Empty for all that the input can feed."""
    configuration: Configuration
    topics: Mapping[str, str]
    fps: float
    json: bool
    show_cabin: bool
    activation: bool
    overwrite: bool

    def run(self, say: Callable[[str], None], *, progress: bool = True) -> None:
        """Write the outputs, and `say` each line that is meant for standard output."""
        cv2.setNumThreads(self.configuration.runtime.threads)
        recording, pipeline = prepare(
            self.input, list(self.tasks or TASKS), self.configuration, self.topics, self.fps
        )
        if starved := set(self.tasks) - set(pipeline.tasks):
            log.warning("%s: has no input for %s", self.input, ", ".join(sorted(starved)))
        event_log, counts = EventLog(), Counter[str]()
        with ExitStack() as stack:
            sinks = self._open_outputs(stack, recording, pipeline)
            steps = tqdm(
                pipeline.replay(recording),
                self.input.name,
                recording.count,
                leave=False,
                delay=2,
                disable=None if progress else True,
            )
            for clock, sample, results in steps:
                for sink in sinks:
                    sink(clock, sample, results)
                for result in main_results(results):
                    counts[result.task] += 1
                    if self.json:
                        say(json.dumps(result_json(result) | {"input": recording.name}))
                    else:
                        for line in event_log.tell(result):
                            say(line)
            check_fed(recording, pipeline)
        _account(recording, pipeline, counts)

    def _open_outputs(
        self, stack: ExitStack, recording: Recording, pipeline: Pipeline
    ) -> list[Sink]:
        # Every draft is staged before any is opened, so that none appears unless all are whole.
        drafts = {
            flag: stack.enter_context(
                staged(target, overwrite=self.overwrite, marker=METADATA if flag == "out" else "")
            )
            for flag, target in self.outputs.items()
        }
        sinks: list[Sink] = []
        if draft := drafts.get("out"):
            sinks.append(_bag_sink(stack, draft))
        if draft := drafts.get("csv"):
            sinks.append(_table_sink(stack, draft, pipeline))
        if draft := drafts.get("track"):
            sinks.append(stack.enter_context(route_writer(draft)))
        if draft := drafts.get("video"):
            from road_context_ros.viz.video_overlay import film  # FFmpeg is slow to load.

            cabin = self.show_cabin or recording.streams == (CABIN,)
            video = film(draft, recording.streams, cabin=cabin, activation=self.activation)
            sinks.append(stack.enter_context(video))
        if draft := drafts.get("report"):
            from road_context_ros.report.drive import drive_report

            models = {
                task: self.configuration.settings(task).model
                for task in pipeline.runners
                if find_task(task).models
            }
            losses = partial(_losses, recording, pipeline)
            report = drive_report(draft, recording.name, models, losses, show_cabin=self.show_cabin)
            sinks.append(stack.enter_context(report))
        return sinks


def _bag_sink(stack: ExitStack, path: Path) -> Sink:
    write = stack.enter_context(bag_writer(path))

    def take(clock: Stamp, sample: Sample | None, results: Sequence[Result]) -> None:
        if isinstance(sample, Calibration):  # It gives the results' pixels their meaning.
            write(sample.stream.topic, clock, write_sample(sample))
        for result in results:
            write(result.topic, clock, write_result(result))

    return take


def _table_sink(stack: ExitStack, path: Path, pipeline: Pipeline) -> Sink:
    columns = result_columns(find_task(name).result for name in pipeline.tasks)
    write = stack.enter_context(table_writer(path, columns))
    origin: Stamp | None = None

    def take(clock: Stamp, _: Sample | None, results: Sequence[Result]) -> None:
        nonlocal origin
        origin = clock if origin is None else origin
        for result in main_results(results):
            for row in result_rows(result, seconds(clock - origin)):
                write(row)

    return take


def _losses(recording: Recording, pipeline: Pipeline) -> Iterator[str]:
    for cause, count in recording.skipped.most_common(3):
        yield f"skipped {count}: {cause}"
    for task, runner in pipeline.runners.items():
        if runner.late or runner.resets:
            yield (
                f"{task} dropped {runner.late} late samples, "
                f"and was reset by {runner.resets} jumps back in time"
            )


def _account(recording: Recording, pipeline: Pipeline, counts: Counter[str]) -> None:
    for loss in _losses(recording, pipeline):
        log.warning("%s: %s", recording.name, loss)
    summary = ", ".join(f"{counts[task]} {task}" for task in pipeline.tasks)
    log.info("%s: %s results", recording.name, summary)
