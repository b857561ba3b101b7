"""ROS 1's .bag files."""

import bz2
import struct
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import lz4.frame
from rosbags import rosbag1

from road_context_ros.core.errors import InputError
from road_context_ros.core.stamps import SECOND
from road_context_ros.io.bags.storage import Storage, Stored, unindexed
from road_context_ros.io.messages.serialization import SerializedMessage

MAGIC = b"#ROSBAG V2.0\n"
MESSAGE, CHUNK, CONNECTION = b"\x02", b"\x05", b"\x07"
UNPACK = {b"none": bytes, b"bz2": bz2.decompress, b"lz4": lz4.frame.decompress}


@contextmanager
def open_ros1(path: Path) -> Iterator[Storage]:
    reader = rosbag1.Reader(path)
    try:
        reader.open()
    except rosbag1.ReaderError:
        # The index is written last, and rosbags reads nothing without it.
        yield unindexed(partial(_scan, path))
        return

    def read(topics: Collection[str] | None) -> Iterator[Stored]:
        if links := [c for c in reader.connections if topics is None or c.topic in topics]:
            for link, arrival, data in reader.messages(links):
                yield (
                    link.topic,
                    arrival,
                    SerializedMessage(link.msgtype, data, link.msgdef.data, ros1=True),
                )

    try:
        held = {name: (t.msgtype or "", t.msgcount) for name, t in reader.topics.items()}
        yield Storage(lambda: (held, True), read)
    finally:
        reader.close()


def _scan(path: Path, topics: Collection[str] | None) -> Iterator[Stored]:
    links: dict[bytes, tuple[str, str, str]] = {}
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise InputError("not a ROS 1 bag")
        for header, data in _records(file):
            if header[b"op"] == CONNECTION:
                about = _fields(data)
                kind = about[b"type"].decode().replace("/", "/msg/")
                links[header[b"conn"]] = (
                    header[b"topic"].decode(),
                    kind,
                    about[b"message_definition"].decode(),
                )
            elif header[b"op"] == MESSAGE:
                topic, kind, definition = links[header[b"conn"]]
                whole, part = struct.unpack("<II", header[b"time"])
                if topics is None or topic in topics:
                    yield (
                        topic,
                        whole * SECOND + part,
                        SerializedMessage(kind, data, definition, ros1=True),
                    )
    raise InputError("has no index")


def _records(file: BinaryIO) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    blocks = _blocks(file)
    for block, data in zip(blocks, blocks, strict=True):
        header = _fields(block)
        if header[b"op"] != CHUNK:
            yield header, data
        elif data:  # A chunk that was still open says that it is empty, and its records follow.
            yield from _records(BytesIO(UNPACK[header[b"compression"]](data)))


def _fields(header: bytes) -> dict[bytes, bytes]:
    return dict(block.partition(b"=")[::2] for block in _blocks(BytesIO(header)))


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    while prefix := file.read(4):
        (length,) = struct.unpack("<I", prefix)
        if len(block := file.read(length)) < length:
            raise EOFError
        yield block
