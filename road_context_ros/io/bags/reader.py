"""Reading a bag: ROS 1, or ROS 2 in one file or many."""

from collections.abc import Collection, Iterator
from pathlib import Path

import yaml

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.notices import Notices
from road_context_ros.io.bags.opening import SUFFIXES, ZSTD, DamagedFileError, StorageOpener
from road_context_ros.io.bags.storage import Stored, Topics, add_count
from road_context_ros.io.image_files import natural_order
from road_context_ros.io.messages.serialization import SerializedMessage

METADATA = "metadata.yaml"


def bag_files(path: Path) -> list[Path]:
    """The files that hold the messages, each message once; none if `path` is not a bag."""
    if path.name == METADATA:
        path = path.parent
    files = sorted(path.glob("[!.]*"), key=natural_order) if path.is_dir() else [path]
    files = [file for file in files if file.suffix in SUFFIXES and not file.is_dir()]
    # A .zstd stands for its unpacked copy. `rosbag reindex` and `compress` keep a backup.
    copies = {file.with_suffix("") for file in files if file.suffix == ZSTD}
    copies |= {file.with_suffix(f".orig{file.suffix}") for file in files}
    return [file for file in files if file not in copies]


class Bag:
    """Gives whatever its files hold. They are trusted over metadata.yaml, which a crash omits."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: Topics = {}
        self.notices = Notices()
        self._opener = StorageOpener()
        self._counts: dict[Path, Topics] = {}
        damaged = []
        for file in bag_files(path):
            try:
                self._count(file)
            except DamagedFileError as error:
                damaged.append(error)
                self.notices.add(f"left out {error}")
        if damaged and not self._counts:
            raise damaged[0]
        if path.is_dir() and all(file.suffix not in (".bag", ".active") for file in self._counts):
            self._compare_with_metadata(path / METADATA)
        self.notices.log_as(path)

    def read(self, topics: Collection[str]) -> Iterator[Stored]:
        for file, held in self._counts.items():
            try:
                if held.keys() & set(topics):
                    with self._opener.open(file) as storage:
                        yield from storage.read(topics)
            except DamagedFileError as error:
                self.notices.add(f"left out the rest of a damaged file, {error}")

    def first(self, topic: str) -> SerializedMessage:
        for _, _, serialized in self.read([topic]):
            return serialized
        raise InputError(f"every message of {topic} is lost")

    def _count(self, file: Path) -> None:
        with self._opener.open(file) as storage:
            held, is_whole = storage.topics()
        self._counts[file] = held
        for name, (kind, count) in held.items():
            add_count(self.topics, name, kind, count)
        if not is_whole:
            total = sum(count for _, count in held.values())
            self.notices.add(f"{file.name} is cut off or damaged; using its first {total} messages")

    def _compare_with_metadata(self, metadata: Path) -> None:
        try:
            with error_context(METADATA, Exception):
                stated = yaml.safe_load(metadata.read_bytes())["rosbag2_bagfile_information"]
                counted = int(stated["message_count"])
        except InputError:
            self.notices.add(f"has no sound {METADATA}, so the recording may be cut off")
            return
        if counted > (held := sum(count for _, count in self.topics.values())):
            self.notices.add(f"holds {held} of the {counted} messages in {METADATA}")
