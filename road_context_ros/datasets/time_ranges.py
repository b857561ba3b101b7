"""The frames of a recording that a row with `start` and `end` stands for."""

import math
import os
import re
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import TypeAlias

from tqdm import tqdm

from road_context_ros.core.errors import InputError
from road_context_ros.core.stamps import EARLIEST_DATE, seconds
from road_context_ros.core.streams import Stream
from road_context_ros.core.types import Array
from road_context_ros.io.camera_frames import TimedFrame, camera_frames, to_jpeg
from road_context_ros.io.image_files import decode_image
from road_context_ros.io.tables import Row

PERIOD = 0.5
MAX_FRAMES = 100
"""From one range, so that a long one neither fills the disk nor outweighs the others."""
OVERRUN = 2.0
"""Seconds that a range may run past the last frame, because people round."""
CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")

Cut: TypeAlias = tuple["TimeRange", float, Callable[[], Array]]
"""A range, a time in it, and what gives the image of that time."""


@dataclass(frozen=True, eq=False)
class TimeRange:
    row: Row
    start: float
    end: float

    @classmethod
    def of(cls, row: Row) -> "TimeRange | None":
        """The row's range, if it has one."""
        if not (row.cells.get("start") or row.cells.get("end")):
            return None
        start, end = (_read_time(row, column) for column in ("start", "end"))
        if not 0 <= start < end < math.inf:
            raise row.error(f"{start:g} s to {end:g} s is no range; start at 0 or later, end after")
        return cls(row, start, end)

    @property
    def period(self) -> float:
        return max(PERIOD, (self.end - self.start) / MAX_FRAMES)


def _read_time(row: Row, column: str) -> float:
    if not row.cells.get(column):
        raise row.error(f"the range has no {column}")
    if clock := CLOCK.fullmatch(row.cells[column]):
        hours, minutes, rest = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return 3600 * hours + 60 * minutes + rest
    return row.number(column)


class _Spool:
    """Images in a nameless file: out of memory, and gone however the program ends."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def keep(self, bgr: Array) -> Callable[[], Array]:
        offset, length = self._file.tell(), self._file.write(to_jpeg(bgr))
        self._file.flush()
        return lambda: decode_image(os.pread(self._file.fileno(), length, offset))


def cut_frames(recordings: Mapping[TimeRange, Path], camera: Stream) -> Iterator[Cut]:
    """Read each recording once, for all of its ranges."""
    sources: dict[tuple[Path, str], list[TimeRange]] = {}
    for span, path in recordings.items():
        sources.setdefault((path, span.row.cells.get("topic", "")), []).append(span)
    for (path, topic), spans in sources.items():
        frames = _located(camera_frames(path, camera, {camera.name: topic}), spans[0].row, camera)
        yield from _cut(iter(tqdm(frames, path.name, leave=False, delay=2, disable=None)), spans)


def _located(frames: Iterator[TimedFrame], row: Row, camera: Stream) -> Iterator[TimedFrame]:
    try:
        yield from frames
    except InputError as error:
        raise row.error(str(error).replace(f"--{camera.name} TOPIC", "a topic column")) from None


def _cut(frames: Iterator[TimedFrame], spans: Sequence[TimeRange]) -> Iterator[Cut]:
    if (frame := next(frames, None)) is None:
        raise spans[0].row.error("the recording holds no frames")
    spool, length = _Spool(), 0.0
    for span, part in _in_order(spans, seconds(frame.record.arrival)):
        taken, damage, due = False, "", part.start
        while frame and frame.time < part.end:
            if frame.time >= due:
                try:
                    bgr = frame.image().bgr
                except InputError as error:
                    damage = f"; {error}"
                else:
                    yield span, frame.time, spool.keep(bgr)
                    taken, due = True, frame.time + part.period - 1e-6
            length, frame = frame.time, next(frames, None)
        if frame is None and (part.start > length or part.end > length + OVERRUN):
            raise span.row.error(
                f"{part.start:g} s to {part.end:g} s is past the last frame, at {length:.1f} s"
            )
        if not taken:
            raise span.row.error(f"no usable frame lies in the range{damage}")


def _in_order(spans: Sequence[TimeRange], origin: float) -> list[tuple[TimeRange, TimeRange]]:
    """Each range, and the same counted from the first frame."""

    def relative(span: TimeRange) -> TimeRange:
        shift = origin if span.start > seconds(EARLIEST_DATE) else 0
        return replace(span, start=span.start - shift, end=span.end - shift)

    ordered = sorted(((span, relative(span)) for span in spans), key=lambda pair: pair[1].start)
    for (_, earlier), (_, later) in pairwise(ordered):
        if later.start < earlier.end:
            raise later.row.error(f"the range overlaps that of line {earlier.row.line}")
    return ordered
