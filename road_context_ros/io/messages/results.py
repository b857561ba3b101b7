"""From results to our messages and to JSON, and back. The .msg files say which fields go."""

import math
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple, TypeAlias, get_args, get_type_hints

import numpy as np
from rosbags.interfaces import Nodetype

from road_context_ros.core.results import Point, Result
from road_context_ros.core.stamps import seconds
from road_context_ros.core.types import Json
from road_context_ros.io.messages.serialization import (
    OUR_PACKAGE,
    SerializedMessage,
    header_message,
    stamp_of,
    time_message,
    typestore,
)

TIME = "builtin_interfaces/msg/Time"
Convert: TypeAlias = Callable[[Any], Any]


class Codec(NamedTuple):
    """How one field, or one nested message, is converted."""

    write: Convert
    read: Convert
    json: Convert


def type_name(kind: type[Result]) -> str:
    return f"{OUR_PACKAGE}/{kind.__name__}"


def write_result(result: Result) -> SerializedMessage:
    name = type_name(type(result))
    header = header_message(result.stamp, result.frame_id)
    return SerializedMessage.of(
        typestore().types[name](header, *_written(result, _own_fields(type(result))))
    )


def read_result(kind: type[Result], data: bytes | memoryview) -> Result:
    message = SerializedMessage(type_name(kind), data).parse()
    values = _read(kind, message, _own_fields(kind))
    return kind(stamp=stamp_of(message.header.stamp), frame_id=message.header.frame_id, **values)


def result_json(result: Result) -> Json:
    line: Json = {"task": result.task, "stamp": seconds(result.stamp), "frame_id": result.frame_id}
    return line | _json(result, _own_fields(type(result)))


def plain(value: Any) -> Any:
    """Make a value fit for JSON, which has no NaN."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return int(value) if isinstance(value, IntEnum) else value


def _own_fields(kind: type) -> dict[str, Codec]:
    return _fields(kind, type_name(kind))


@cache
def _fields(kind: type, message: str) -> dict[str, Codec]:
    hints = get_type_hints(kind)
    return {
        name: _codec(hints.get(name, str), *described)
        for name, described in typestore().fielddefs[message][1]
        if name != "header"
    }


def _codec(hint: Any, node: Nodetype, detail: Any) -> Codec:
    if node is Nodetype.BASE:
        return Codec(lambda value: value, hint, plain)
    if node is Nodetype.NAME:
        return Codec(time_message, stamp_of, seconds) if detail == TIME else _nested(hint, detail)
    (inner_node, inner), _ = detail
    if inner_node is Nodetype.BASE:
        write: Convert = list if inner[0] == "string" else lambda items: np.array(items, inner[0])
        return Codec(write, lambda items: tuple(np.asarray(items).tolist()), plain)
    each = _nested(get_args(hint)[0], inner)
    return Codec(
        lambda items: list(map(each.write, items)),
        lambda items: tuple(map(each.read, items)),
        lambda items: list(map(each.json, items)),
    )


def _nested(kind: type, message: str) -> Codec:
    build = typestore().types[message]
    if kind is Point:  # A lane has a hundred of them, so they take the short way.
        return Codec(
            lambda point: build(*point),
            lambda point: Point(point.x, point.y, point.z),
            lambda point: {"x": plain(point.x), "y": plain(point.y), "z": plain(point.z)},
        )
    codecs = _fields(kind, message)
    return Codec(
        lambda part: build(*_written(part, codecs)),
        lambda part: kind(**_read(kind, part, codecs)),
        lambda part: _json(part, codecs),
    )


def _written(source: object, codecs: dict[str, Codec]) -> list[Any]:
    return [codec.write(getattr(source, name)) for name, codec in codecs.items()]


def _read(kind: type, message: Any, codecs: dict[str, Codec]) -> dict[str, Any]:
    assert is_dataclass(kind)
    stored = (member.name for member in fields(kind) if member.name in codecs)
    return {name: codecs[name].read(getattr(message, name)) for name in stored}


def _json(source: Any, codecs: dict[str, Codec]) -> Json:
    named = {"label": source.label.text} if hasattr(source, "label") else {}
    return named | {name: codec.json(getattr(source, name)) for name, codec in codecs.items()}
