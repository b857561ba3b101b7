"""From PointCloud2, RadarScan and RadarTracks to named columns, and back to a PointCloud2."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from road_context_ros.core.errors import InputError
from road_context_ros.core.streams import POINT_CLOUD
from road_context_ros.core.types import Array
from road_context_ros.io.messages.serialization import build

MAX_POINTS = 200_000
# PointField's datatype constants.
DATATYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}
FLOAT32 = 7


def check_count(count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(f"a scan of {count:,} points is over the limit of {MAX_POINTS:,}")


def read_columns(message: Any) -> dict[str, Array]:
    if hasattr(message, "returns"):
        check_count(len(message.returns))
        names = ("range", "azimuth", "elevation", "doppler_velocity", "amplitude")
        return {name: np.array([getattr(r, name) for r in message.returns]) for name in names}
    if hasattr(message, "tracks"):
        check_count(len(message.tracks))
        rows = [(*_near_side(t), t.velocity.x, t.velocity.y) for t in message.tracks]
        return dict(zip(("x", "y", "vx", "vy"), np.reshape(rows, (-1, 4)).T, strict=True))
    return _cloud_columns(message)


def _near_side(track: Any) -> tuple[float, float]:
    """A RadarTrack's position is its centroid, and a radar's returns are of near sides."""
    x, y = track.position.x, track.position.y
    length = track.size.x if hasattr(track, "size") else 0
    distance = math.hypot(x, y)
    share = 1 - min(length, distance) / 2 / distance if distance and 0 < length < math.inf else 1
    return share * x, share * y


def _cloud_columns(cloud: Any) -> dict[str, Array]:
    height, width, point = cloud.height, cloud.width, cloud.point_step
    check_count(height * width)
    if not height * width:
        return {}
    row = max(cloud.row_step, width * point) if height > 1 else width * point
    if len(cloud.data) < (height - 1) * row + width * point:
        raise InputError(
            f"{len(cloud.data)} bytes are too few for {height * width} points of {point}"
        )
    columns = {}
    for field in cloud.fields:
        if field.datatype in DATATYPES:
            kind = np.dtype((">" if cloud.is_bigendian else "<") + DATATYPES[field.datatype])
            if field.offset + kind.itemsize > point:
                raise InputError(f"the field {field.name} lies outside a point of {point} bytes")
            values: Array = np.ndarray(
                (height, width), kind, cloud.data, field.offset, (row, point)
            )
            columns[field.name] = values.ravel()
    return columns


def cloud_message(header: Any, columns: Mapping[str, Array]) -> Any:
    table = np.array(list(columns.values()), "<f4", ndmin=2).T
    fields = [
        build("sensor_msgs/msg/PointField", name=name, offset=4 * n, datatype=FLOAT32, count=1)
        for n, name in enumerate(columns)
    ]
    return build(
        POINT_CLOUD,
        header=header,
        height=1,
        width=len(table),
        fields=fields,
        is_bigendian=False,
        point_step=4 * len(fields),
        row_step=table.nbytes,
        data=np.frombuffer(table.tobytes(), np.uint8),
        is_dense=False,
    )
