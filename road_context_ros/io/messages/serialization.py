"""Serialised messages. Live topics and bags share this one path, and it needs no ROS."""

import os
import struct
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.interfaces.typing import Typesdict
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.stamps import SECOND, Stamp
from road_context_ros.io.messages.video import video_types
from road_context_ros.io.messages.vision import vision_types

DEFINITIONS = Path(__file__).parents[2] / "definitions"
OUR_PACKAGE = "road_context_ros/msg"
RADAR_PACKAGE = "radar_msgs/msg"
# In CDR from this computer, a message that begins with a header has its stamp after four bytes.
_STAMP, _STAMP_AT = struct.Struct("=iI"), 4


class SerializedMessage(NamedTuple):
    """A message type's name, and one message of it in CDR."""

    type: str
    data: bytes | memoryview
    definition: str = ""
    """The type's definition as its bag has it. Only radar_msgs need it, as releases differ."""
    ros1: bool = False
    """The data is in ROS 1's form instead."""

    @classmethod
    def of(cls, message: Any) -> "SerializedMessage":
        return cls(message.__msgtype__, typestore().serialize_cdr(message, message.__msgtype__))

    def parse(self) -> Any:
        with error_context(f"cannot read {self.type}", Exception):
            store = typestore(self.type, self.definition)
            data = store.ros1_to_cdr(self.data, self.type) if self.ros1 else self.data
            return store.deserialize_cdr(data, self.type)


def typestore(name: str = "", definition: str = "") -> Typestore:
    """The types that messages named `name` are read with."""
    return _radar_types(name, definition) if name.startswith(RADAR_PACKAGE) else _our_types()


@cache
def _our_types() -> Typestore:
    ours = _read_definitions(DEFINITIONS, OUR_PACKAGE)
    return _with_standard_types(ours | vision_types() | video_types())


@cache
def _radar_types(name: str, definition: str) -> Typestore:
    if definition:
        types = get_types_from_msg(definition, name)
    else:
        prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
        folders = (Path(prefix, "share", RADAR_PACKAGE) for prefix in prefixes if prefix)
        if (folder := next(filter(Path.is_dir, folders), None)) is None:
            raise InputError("the bag does not define it, and radar_msgs is not installed")
        types = _read_definitions(folder, RADAR_PACKAGE)
    return _with_standard_types(types)


def _read_definitions(folder: Path, package: str) -> Typesdict:
    types = {}
    for file in folder.glob("*.msg"):
        types.update(get_types_from_msg(file.read_text(), f"{package}/{file.stem}"))
    return types


def _with_standard_types(types: Typesdict) -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    store.register({name: fields for name, fields in types.items() if name not in store.types})
    return store


def prepare(name: str) -> None:
    """Generate a type's codec now. The first one takes 0.1 s, which would cost a node frames."""
    if name in typestore().types:
        typestore().get_msgdef(name)


def build(type_name: str, /, **fields: Any) -> Any:
    return typestore().types[type_name](**fields)


def time_message(stamp: Stamp) -> Any:
    return build("builtin_interfaces/msg/Time", sec=stamp // SECOND, nanosec=stamp % SECOND)


def header_message(stamp: Stamp, frame_id: str) -> Any:
    return build("std_msgs/msg/Header", stamp=time_message(stamp), frame_id=frame_id)


def stamp_of(time: Any) -> Stamp:
    return int(time.sec) * SECOND + int(time.nanosec)


def peek_stamp(data: bytes) -> Stamp:
    sec, nanosec = _STAMP.unpack_from(data, _STAMP_AT)
    return int(sec * SECOND + nanosec)


def restamped(serialized: SerializedMessage, stamp: Stamp) -> SerializedMessage:
    data, packed = memoryview(serialized.data), _STAMP.pack(*divmod(stamp, SECOND))
    return SerializedMessage(
        serialized.type, b"".join((data[:_STAMP_AT], packed, data[_STAMP_AT + len(packed) :]))
    )
