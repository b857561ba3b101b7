"""Anything that can be replayed: a bag, a video, an image folder or a signal log."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from road_context_ros.core.notices import Notices
from road_context_ros.core.samples import Sample
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.streams import VIDEO_TYPES, Stream
from road_context_ros.io.messages.samples import SampleReader, write_sample
from road_context_ros.io.messages.serialization import RADAR_PACKAGE, SerializedMessage


class Record(NamedTuple):
    """One input, in the form that its source holds it. The other form is made on demand."""

    arrival: Stamp
    stream: Stream
    content: Sample | SerializedMessage
    reader: SampleReader | None = None
    """Holds a camera's state, so ask once for each sample of the stream, in order."""

    @classmethod
    def of(cls, sample: Sample) -> "Record":
        return cls(sample.time, sample.stream, sample)

    def sample(self) -> Sample:
        if isinstance(self.content, Sample):
            return self.content
        return (self.reader or SampleReader(self.stream)).read(self.content)

    def serialized(self, *, compressed: bool = False) -> SerializedMessage:
        """As recorded, except that radar_msgs and video become types that need no package."""
        content = self.content
        if isinstance(content, Sample) or content.type.startswith((RADAR_PACKAGE, *VIDEO_TYPES)):
            return write_sample(self.sample(), compressed=compressed)
        return SerializedMessage.of(content.parse()) if content.ros1 else content


@dataclass(frozen=True)
class Recording:
    """An opened input, and what there is to say about it."""

    name: str
    streams: tuple[Stream, ...]
    records: Callable[[], Iterable[Record]]
    """Reads from the start each time, in order of arrival."""
    count: int | None = None
    types: dict[Stream, str] = field(default_factory=dict)
    """The message types of a bag's streams."""
    skipped: Counter[str] = field(default_factory=Counter)
    """How many records were unusable, by cause."""
    notices: Notices = field(default_factory=Notices)
    """What its reader ignored or assumed, on opening or while reading. Lines omit `name`."""


def together(recordings: Sequence[Recording]) -> Recording:
    """Play recordings side by side, as if all had begun when the first did."""
    if len(recordings) == 1:
        return recordings[0]

    def shifted(recording: Recording, start: Stamp) -> Iterator[Record]:
        shift = start - _start(recording)
        for arrival, stream, content, reader in recording.records():
            if isinstance(content, Sample):
                content = replace(content, stamp=content.time + shift)
            yield Record(arrival + shift, stream, content, reader)

    def records() -> Iterator[Record]:
        tracks = [shifted(recording, _start(recordings[0])) for recording in recordings]
        return iter(heapq.merge(*tracks, key=lambda record: record.arrival))

    return Recording(
        " + ".join(recording.name for recording in recordings),
        tuple(stream for recording in recordings for stream in recording.streams),
        records,
        sum(recording.count or 0 for recording in recordings) or None,
        {stream: kind for recording in recordings for stream, kind in recording.types.items()},
    )


def _start(recording: Recording) -> Stamp:
    return next((record.arrival for record in recording.records()), 0)
