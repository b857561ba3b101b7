"""Processing one recording, the same in this process, in another, or on another machine."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import cv2
from tqdm import tqdm

from road_context_ros.api import main_results, prepare
from road_context_ros.cli.reruns import check_not_stale, mark_done
from road_context_ros.core.atomic import staged
from road_context_ros.core.errors import InputError
from road_context_ros.core.notices import Notices
from road_context_ros.core.results import Passage, Result
from road_context_ros.core.samples import Calibration, Frame, Sample
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.streams import CABIN, FRONT
from road_context_ros.io.bags.reader import METADATA
from road_context_ros.io.bags.writer import bag_writer
from road_context_ros.io.messages.results import result_json, write_result
from road_context_ros.io.messages.samples import write_sample
from road_context_ros.io.messages.standard import standard_messages
from road_context_ros.io.recording import Recording
from road_context_ros.io.result_tables import result_columns, result_rows, table_writer
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.pipeline import Pipeline
from road_context_ros.registry import Configuration, find_task
from road_context_ros.report.lane_intervals import counts_table
from road_context_ros.report.privacy import WITHHELD, MayShow, blanked, privacy_filter
from road_context_ros.report.routes import route_writer
from road_context_ros.viz.events import EventLog

log = logging.getLogger(__name__)

Sink: TypeAlias = Callable[[Stamp, Sample | None, Sequence[Result]], None]


@dataclass(frozen=True, kw_only=True)
class Job:
    """One input, and the outputs to make of it."""

    input: Path
    outputs: Mapping[str, Path]
    """By flag: `out`, `csv`, `counts`, `video` or `report`; and `track`, for the map."""
    tasks: Sequence[str]
    """Empty for all that the input can feed."""
    configuration: Configuration
    topics: Mapping[str, str]
    fps: float
    json: bool
    show_cabin: bool
    activation: bool
    overwrite: bool
    notices: Sequence[str] = ()
    """Those of the whole command, for the report."""
    fingerprint: str = ""
    """In a batch, what a rerun knows this job's outputs by."""

    def run(self, say: Callable[[str], None], *, progress: bool = True) -> None:
        """Write the outputs, and `say` each line that is meant for standard output."""
        kept = [target for flag, target in self.outputs.items() if flag != "track"]
        for target in kept if self.fingerprint and not self.overwrite else ():
            check_not_stale(target)
        cv2.setNumThreads(self.configuration.runtime.threads)
        recording, pipeline = prepare(
            self.input, list(self.tasks), self.configuration, self.topics, self.fps
        )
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
        for target in kept if self.fingerprint else ():
            mark_done(target, self.fingerprint)
        summary = ", ".join(f"{counts[task]} {task}" for task in pipeline.tasks)
        log.info("%s: %s results", recording.name, summary)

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
        may_show = privacy_filter(self.configuration, show_cabin=self.show_cabin)
        if draft := drafts.get("out"):
            sinks.append(_bag_sink(stack, draft))
        if draft := drafts.get("csv"):
            sinks.append(_table_sink(stack, draft, pipeline))
        lane = self.configuration.settings(Passage.task)
        assert isinstance(lane, PassageSettings)
        if draft := drafts.get("counts"):
            if Passage.task not in pipeline.tasks:
                raise InputError(f"{self.input}: --counts needs the passage task and its input")
            sinks.append(stack.enter_context(counts_table(draft, lane)))
        if draft := drafts.get("track"):
            sinks.append(stack.enter_context(route_writer(draft)))
        if draft := drafts.get("video"):
            from road_context_ros.viz.video_overlay import film  # FFmpeg is slow to load.

            cabin = self.show_cabin or [s for s in recording.streams if not s.optional] == [CABIN]
            video = film(draft, recording.streams, cabin=cabin, activation=self.activation)
            sinks.append(_private(stack.enter_context(video), may_show, recording.notices))
        if (draft := drafts.get("report")) and pipeline.tasks == [Passage.task]:
            from road_context_ros.report.toll_lane import lane_report

            page = lane_report(
                draft, recording.name, lane, lambda: [*self.notices, *recording.notices]
            )
            sinks.append(stack.enter_context(page))
        elif draft:
            from road_context_ros.report.drive import drive_report

            models = {
                task: self.configuration.settings(task).model
                for task in pipeline.runners
                if find_task(task).models
            }
            report = drive_report(
                draft,
                recording.name,
                models,
                lambda: [*self.notices, *recording.notices],
                may_show,
                show_cabin=self.show_cabin,
            )
            sinks.append(stack.enter_context(report))
        return sinks


def _private(sink: Sink, may_show: MayShow, notices: Notices) -> Sink:
    """Blank the front images that may be of the cabin."""

    def take(clock: Stamp, sample: Sample | None, results: Sequence[Result]) -> None:
        try:
            if isinstance(sample, Frame) and sample.stream is FRONT and not may_show(sample.image):
                sample = blanked(sample)
                notices.add(f"the video leaves out any picture that is {WITHHELD}")
        except InputError:  # A damaged frame that no task looked at.
            sample = None
        sink(clock, sample, results)

    return take


def _bag_sink(stack: ExitStack, path: Path) -> Sink:
    write = stack.enter_context(bag_writer(path))

    def take(clock: Stamp, sample: Sample | None, results: Sequence[Result]) -> None:
        if isinstance(sample, Calibration):  # It gives the results' pixels their meaning.
            write(sample.stream.topic, clock, write_sample(sample))
        for result in results:
            write(result.topic, clock, write_result(result))
            for topic, serialized in standard_messages(result):
                write(topic, clock, serialized)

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
