"""What every kind of storage gives."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import zstandard

from road_context_ros.core.errors import InputError
from road_context_ros.core.stamps import Stamp
from road_context_ros.io.messages.serialization import SerializedMessage

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

Topics: TypeAlias = dict[str, tuple[str, int]]
"""Each topic's message type and count."""
Stored: TypeAlias = tuple[str, Stamp, SerializedMessage]
Read: TypeAlias = Callable[[Collection[str] | None], Iterator[Stored]]
"""Gives the messages of some topics, or of all."""


@dataclass(frozen=True)
class Storage:
    """One open file of a bag."""

    topics: Callable[[], tuple[Topics, bool]]
    """Gives what the file holds, and whether it is whole."""
    read: Read


def unindexed(scan: Read) -> Storage:
    """A file that can only be read from the start, and perhaps not to the end."""

    def read(topics: Collection[str] | None) -> Iterator[Stored]:
        with suppress(Exception):  # `count_topics` has told of the damage.
            yield from scan(topics)

    def count_topics() -> tuple[Topics, bool]:
        found: Topics = {}
        try:
            for topic, _, serialized in scan(None):
                add_count(found, topic, serialized.type, 1)
        except Exception as error:
            if not found:
                raise InputError("damaged, or cut off before its first message") from error
            return found, False
        return found, True

    return Storage(count_topics, read)


def add_count(topics: Topics, topic: str, kind: str, count: int) -> None:
    if count:
        topics[topic] = (kind, topics.get(topic, (kind, 0))[1] + count)


def unpacked(data: bytes) -> bytes:
    """CDR starts with a zero byte, so a message that rosbag2 compressed cannot be mistaken."""
    return zstandard.decompress(data) if data.startswith(ZSTD_MAGIC) else data
