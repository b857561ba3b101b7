"""The outputs of `process`. Each is a sink that takes every step of a replay."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from road_context_ros.api import main_results
from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Passage, Result
from road_context_ros.core.samples import Calibration, Frame, Sample
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.streams import CABIN, FRONT
from road_context_ros.io.bags.writer import bag_writer
from road_context_ros.io.messages.results import write_result
from road_context_ros.io.messages.samples import write_sample
from road_context_ros.io.messages.standard import standard_messages
from road_context_ros.io.recording import Recording
from road_context_ros.io.result_tables import result_columns, result_rows, table_writer
from road_context_ros.pipeline import Pipeline
from road_context_ros.registry import Configuration, find_task
from road_context_ros.report.lane_intervals import counts_table
from road_context_ros.report.privacy import WITHHELD, blanked, privacy_filter
from road_context_ros.report.routes import route_writer

Sink: TypeAlias = Callable[[Stamp, Sample | None, Sequence[Result]], None]


@dataclass(frozen=True, kw_only=True)
class Replay:
    """What an output may need to know besides the steps."""

    recording: Recording
    pipeline: Pipeline
    configuration: Configuration
    notices: Callable[[], list[str]]
    show_cabin: bool
    activation: bool


@contextmanager
def _bag(path: Path, _: Replay) -> Iterator[Sink]:
    with bag_writer(path) as write:

        def take(clock: Stamp, sample: Sample | None, results: Sequence[Result]) -> None:
            if isinstance(sample, Calibration):  # It gives the results' pixels their meaning.
                write(sample.stream.topic, clock, write_sample(sample))
            for result in results:
                write(result.topic, clock, write_result(result))
                for topic, serialized in standard_messages(result):
                    write(topic, clock, serialized)

        yield take


@contextmanager
def _table(path: Path, replay: Replay) -> Iterator[Sink]:
    columns = result_columns(find_task(name).result for name in replay.pipeline.tasks)
    origin: Stamp | None = None
    with table_writer(path, columns) as write:

        def take(clock: Stamp, _: Sample | None, results: Sequence[Result]) -> None:
            nonlocal origin
            origin = clock if origin is None else origin
            for result in main_results(results):
                for row in result_rows(result, seconds(clock - origin)):
                    write(row)

        yield take


def _counts(path: Path, replay: Replay) -> AbstractContextManager[Sink]:
    if Passage.task not in replay.pipeline.tasks:
        raise InputError(f"{replay.recording.name}: --counts needs the passage task and its input")
    return counts_table(path, replay.configuration.settings(Passage.task))


@contextmanager
def _video(path: Path, replay: Replay) -> Iterator[Sink]:
    from road_context_ros.viz.video_overlay import film  # FFmpeg is slow to load.

    streams = replay.recording.streams
    cabin = replay.show_cabin or [stream for stream in streams if not stream.optional] == [CABIN]
    may_show = privacy_filter(replay.configuration, show_cabin=replay.show_cabin)
    with film(path, streams, cabin=cabin, activation=replay.activation) as draw:

        def take(clock: Stamp, sample: Sample | None, results: Sequence[Result]) -> None:
            try:
                if (
                    isinstance(sample, Frame)
                    and sample.stream is FRONT
                    and not may_show(sample.image)
                ):
                    sample = blanked(sample)
                    replay.recording.notices.add(
                        f"the video leaves out any picture that is {WITHHELD}"
                    )
            except InputError:  # A damaged frame that no task looked at.
                sample = None
            draw(clock, sample, results)

        yield take


def _report(path: Path, replay: Replay) -> AbstractContextManager[Sink]:
    # Only pages need Jinja.
    from road_context_ros.report.drive import drive_report
    from road_context_ros.report.toll_lane import lane_report

    name, settings = replay.recording.name, replay.configuration.settings
    if replay.pipeline.tasks == [Passage.task]:
        return lane_report(path, name, settings(Passage.task), replay.notices)
    models = {
        task: settings(task).model for task in replay.pipeline.runners if find_task(task).models
    }
    may_show = privacy_filter(replay.configuration, show_cabin=replay.show_cabin)
    return drive_report(path, name, models, replay.notices, may_show, show_cabin=replay.show_cabin)


OUTPUTS: dict[str, Callable[[Path, Replay], AbstractContextManager[Sink]]] = {
    "out": _bag,
    "csv": _table,
    "counts": _counts,
    "video": _video,
    "report": _report,
    "track": lambda path, _: route_writer(path),
}
"""By flag. A `track` is a drive's share of the map."""
