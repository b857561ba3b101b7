"""Reading a bag: ROS 1, or ROS 2 in one file or many."""

import logging
from collections.abc import Collection, Iterator
from pathlib import Path

import yaml

from road_context_ros.core.errors import error_context
from road_context_ros.io.bags.opening import SUFFIXES, open_storage
from road_context_ros.io.bags.storage import Stored, Topics, add_count
from road_context_ros.io.image_files import natural_order

log = logging.getLogger(__name__)

METADATA = "metadata.yaml"


def bag_files(path: Path) -> list[Path]:
    """The files that hold the messages; none if `path` is not a bag."""
    if path.name == METADATA:
        path = path.parent
    files = sorted(path.glob("[!.]*"), key=natural_order) if path.is_dir() else [path]
    return [file for file in files if file.suffix in SUFFIXES]


class Bag:
    """The files themselves are trusted over metadata.yaml, which a crash leaves out."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._files = bag_files(path)
        self.topics: Topics = {}
        for file in self._files:
            with open_storage(file) as storage:
                for name, (kind, count) in storage.topics().items():
                    add_count(self.topics, name, kind, count)
        if path.is_dir() and self._files[0].suffix not in (".bag", ".active"):
            self._compare_with_metadata(path / METADATA)

    def read(self, topics: Collection[str]) -> Iterator[Stored]:
        for file in self._files:
            with open_storage(file) as storage:
                yield from storage.read(topics)

    def _compare_with_metadata(self, metadata: Path) -> None:
        if not metadata.exists():
            log.warning("%s: has no %s, so the recording may be cut off", self.path, METADATA)
            return
        with error_context(metadata, yaml.YAMLError):
            stated = yaml.safe_load(metadata.read_bytes())
        summary = stated.get("rosbag2_bagfile_information", {}) if isinstance(stated, dict) else {}
        held = sum(count for _, count in self.topics.values())
        if (counted := summary.get("message_count", 0)) > held:
            log.warning("%s: holds %d of the %d messages in %s", self.path, held, counted, METADATA)
