"""Opening whatever a user names as an input."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.notices import Notices, listed
from road_context_ros.core.samples import Frame
from road_context_ros.core.streams import GATE, GPS, STREAMS, Stream
from road_context_ros.io import gps_tracks, image_files, tables
from road_context_ros.io.bags.reader import METADATA, Bag, bag_files
from road_context_ros.io.bags.topics import choose_topics
from road_context_ros.io.bit_depth import BitDepth
from road_context_ros.io.frame_times import timed_frames
from road_context_ros.io.journal import is_journal, read_journal
from road_context_ros.io.messages.samples import SampleReader
from road_context_ros.io.recording import Record, Recording
from road_context_ros.io.signal_logs import LogOptions, read_gate_signals


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What to take from an input, and how."""

    wanted: Sequence[Stream]
    """A video or an image folder is the first camera of these."""
    topics: Mapping[str, str] = field(default_factory=dict)
    """A bag's topics by stream name, where it leaves doubt."""
    fps: float = 0.0
    """The rate of an image folder or a bare stream. With 0, its reader finds it out."""
    log: LogOptions = field(default_factory=LogOptions)
    one_lane: bool = False

    def __post_init__(self) -> None:
        if unknown := self.topics.keys() - STREAMS.keys():
            raise InputError(
                f"there is no input {min(unknown)!r}; choose from {', '.join(STREAMS)}"
            )


def open_recording(path: Path, how: ReadOptions) -> Recording:
    with error_context(path):
        path.stat()
        recording = _open(path, how)
    recording.notices.log_as(recording.name)
    return recording


def input_files(path: Path) -> list[Path]:
    """The files that `open_recording` reads, if they are there."""
    if files := bag_files(path):
        return files
    if path.is_dir():
        return image_files.list_images(path)
    journal_log = Path(f"{path}-wal")
    return [path, journal_log, *filter(None, [gps_tracks.track_beside(path)])]


def _open(path: Path, how: ReadOptions) -> Recording:
    suffix = path.suffix.lower()
    if is_journal(path):
        if GATE not in how.wanted or how.one_lane:
            raise InputError("a journal holds passages and no signals; give it to `process`")
        entries = partial(read_journal, path, how.log.log_lane)
        return Recording(str(path), (GATE,), lambda: map(Record.of, entries()))
    if bag_files(path):
        return _open_bag(Bag(path), how)
    if path.is_file() and suffix in gps_tracks.SUFFIXES:
        raise InputError("a GPS track is read with the video of the same name; give only that")
    if not path.is_dir() and suffix in tables.SUFFIXES:
        return _open_log(path, how)
    if (camera := next((stream for stream in how.wanted if stream.is_camera), None)) is None:
        raise InputError("is not a signal log or a bag")
    if path.is_dir():
        return _open_images(path, image_files.list_images(path), camera, how.fps)
    if suffix in image_files.SUFFIXES:
        return _open_images(path, [path], camera, how.fps)
    from road_context_ros.io.videos import open_video  # FFmpeg is slow to load.

    video = open_video(path, camera, how.fps)
    return gps_tracks.with_track(video, path) if GPS in how.wanted else video


def _open_log(path: Path, how: ReadOptions) -> Recording:
    if GATE not in how.wanted:
        raise InputError("a signal log feeds only the passage task")

    notices = Notices()

    def records() -> Iterator[Record]:
        signals = read_gate_signals(path, how.log, one_lane=how.one_lane, notices=notices)
        return map(Record.of, signals)

    return Recording(str(path), (GATE,), records, notices=notices)


def _left_out(folder: Path, used: Sequence[Path]) -> list[str]:
    """A line on what else a folder holds. Videos come first, as the largest."""
    others = {f for f in folder.glob("[!.]*") if f.exists()} - {*used, folder / METADATA}
    others -= {
        twin for f in used for twin in (f.with_suffix(""), Path(f"{f}-wal"), Path(f"{f}-shm"))
    }
    names = [f.name for f in sorted(others, key=lambda f: (-f.stat().st_size, f.name))]
    advice = "give each video, log or folder as an input of its own"
    return [f"left out {listed(names)}; {advice}"] if names else []


def _open_bag(bag: Bag, how: ReadOptions) -> Recording:
    for line in _left_out(bag.path, bag_files(bag.path)):
        bag.notices.add(line)
    chosen = choose_topics(bag, how.wanted, how.topics)
    if all(stream.optional for stream in chosen):
        held = [f"{name} ({kind.split('/')[-1]})" for name, (kind, _) in bag.topics.items()]
        raise InputError(
            "has no colour or grey camera, or other input for these tasks; "
            f"it holds {listed(held, 8) or 'no messages'}"
        )

    def records() -> Iterator[Record]:
        readers = {stream: SampleReader(stream) for stream in chosen}
        for topic, arrival, serialized in bag.read(set(chosen.values())):
            yield from (
                Record(arrival, s, serialized, readers[s])
                for s, name in chosen.items()
                if name == topic
            )

    count = sum(bag.topics[topic][1] for topic in chosen.values())
    types = {stream: bag.topics[topic][0] for stream, topic in chosen.items()}
    return Recording(str(bag.path), tuple(chosen), records, count, types, notices=bag.notices)


def _open_images(path: Path, files: Sequence[Path], stream: Stream, fps: float) -> Recording:
    left_out = _left_out(path, files)
    if not files:
        raise InputError("; ".join(["holds no bag and no pictures", *left_out]))
    notices = Notices(left_out)
    timed = timed_frames(files, fps, notices)

    def records() -> Iterator[Record]:
        depth = BitDepth()
        for stamp, file in timed:
            image = image_files.read_image(file, depth)
            yield Record.of(Frame(stream=stream, stamp=stamp, image=image))

    return Recording(str(path), (stream,), records, len(files), notices=notices)
