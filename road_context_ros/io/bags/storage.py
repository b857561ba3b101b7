"""What every kind of storage gives."""

import logging
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import zstandard

from road_context_ros.core.errors import InputError
from road_context_ros.core.stamps import Stamp
from road_context_ros.io.messages.serialization import SerializedMessage

log = logging.getLogger(__name__)

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

Topics: TypeAlias = dict[str, tuple[str, int]]
"""Each topic's message type and count."""
Stored: TypeAlias = tuple[str, Stamp, SerializedMessage]
Read: TypeAlias = Callable[[Collection[str] | None], Iterator[Stored]]
"""Gives the messages of some topics, or of all."""


@dataclass(frozen=True)
class Storage:
    topics: Callable[[], Topics]
    read: Read


def unindexed(path: Path, scan: Read) -> Storage:
    """A file that can only be read from the start, and perhaps not to the end."""

    def read(topics: Collection[str] | None, *, warn: bool = False) -> Iterator[Stored]:
        count = 0
        try:
            for stored in scan(topics):
                count += 1
                yield stored
        except Exception as error:
            if warn and not count:
                raise InputError("damaged, or cut off before its first message") from error
            if warn:
                log.warning("%s: cut off or damaged; using its first %d messages", path, count)

    def count_topics() -> Topics:
        found: Topics = {}
        for topic, _, serialized in read(None, warn=True):
            add_count(found, topic, serialized.type, 1)
        return found

    return Storage(count_topics, read)


def add_count(topics: Topics, topic: str, kind: str, count: int) -> None:
    if count:
        topics[topic] = (kind, topics.get(topic, (kind, 0))[1] + count)


def unpacked(data: bytes) -> bytes:
    """CDR starts with a zero byte, so a message that rosbag2 compressed cannot be mistaken."""
    return zstandard.decompress(data) if data.startswith(ZSTD_MAGIC) else data
