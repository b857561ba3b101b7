"""Opening whatever a user names as an input."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import nanoseconds
from road_context_ros.core.streams import GATE, STREAMS, Stream
from road_context_ros.io import image_files, tables
from road_context_ros.io.bags.reader import Bag, bag_files
from road_context_ros.io.bags.topics import choose_topics
from road_context_ros.io.recording import Record, Recording
from road_context_ros.io.signal_logs import LogOptions, read_gate_signals

FOLDER_FPS = 10.0


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    wanted: Sequence[Stream]
    """A video or an image folder is the first camera of these."""
    topics: Mapping[str, str] = field(default_factory=dict)
    """A bag's topics by stream name, where it leaves doubt."""
    fps: float = FOLDER_FPS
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
        if bag_files(path):
            return _open_bag(Bag(path), how)
        if path.suffix.lower() in tables.SUFFIXES:
            if GATE not in how.wanted:
                raise InputError("a signal log feeds only the passage task")
            return Recording(
                str(path),
                (GATE,),
                lambda: map(Record.of, read_gate_signals(path, how.log, one_lane=how.one_lane)),
            )
        if (camera := next((stream for stream in how.wanted if stream.is_camera), None)) is None:
            raise InputError("is not a signal log or a bag")
        if path.is_dir():
            return _open_images(path, image_files.list_images(path), camera, how.fps)
        if path.suffix.lower() in image_files.SUFFIXES:
            return _open_images(path, [path], camera, how.fps)
        from road_context_ros.io.videos import open_video  # FFmpeg is slow to load.

        return open_video(path, camera)


def _open_bag(bag: Bag, how: ReadOptions) -> Recording:
    chosen = choose_topics(bag, how.wanted, how.topics)
    if all(stream.optional for stream in chosen):
        held = [f"{name} ({kind.split('/')[-1]})" for name, (kind, _) in bag.topics.items()]
        listed = ", ".join(held[:8]) + (f" and {len(held) - 8} more" if len(held) > 8 else "")
        raise InputError(
            "has no colour or grey camera, or other input for these tasks; "
            f"it holds {listed or 'no messages'}"
        )

    def records() -> Iterator[Record]:
        for topic, arrival, serialized in bag.read(set(chosen.values())):
            yield from (
                Record(arrival, s, serialized) for s, name in chosen.items() if name == topic
            )

    count = sum(bag.topics[topic][1] for topic in chosen.values())
    types = {stream: bag.topics[topic][0] for stream, topic in chosen.items()}
    return Recording(str(bag.path), tuple(chosen), records, count, types)


def _open_images(path: Path, files: Sequence[Path], stream: Stream, fps: float) -> Recording:
    if not files:
        raise InputError("holds no bag and no pictures")

    def records() -> Iterator[Record]:
        for index, file in enumerate(files):
            image = image_files.read_image(file)
            yield Record.of(Frame(stream=stream, stamp=nanoseconds(index / fps), image=image))

    return Recording(str(path), (stream,), records, len(files))
