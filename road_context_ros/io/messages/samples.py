"""From input messages to samples, and back."""

import math
from typing import Any

import numpy as np

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.samples import (
    GATE_SENSORS,
    Calibration,
    Fix,
    Frame,
    GateSignals,
    Odometry,
    Reading,
    Sample,
    Scan,
    Signal,
)
from road_context_ros.core.streams import BOOL, FRONT_INFO, GATE, GPS, ODOM, RADAR, Stream
from road_context_ros.io.messages.images import image_message, read_image_message
from road_context_ros.io.messages.radar import cloud_message, read_columns
from road_context_ros.io.messages.serialization import (
    SerializedMessage,
    build,
    header_message,
    stamp_of,
)


def read_sample(stream: Stream, serialized: SerializedMessage) -> Sample:
    message = serialized.parse()
    common: dict[str, Any] = {"stream": stream, "stamp": None}
    if header := getattr(message, "header", None):
        common |= {"stamp": stamp_of(header.stamp) or None, "frame_id": header.frame_id}
    if stream.is_camera:
        return Frame(**common, image=read_image_message(message))
    if stream is FRONT_INFO:
        roi = message.roi
        return Calibration(
            **common,
            window=(
                roi.x_offset,
                roi.y_offset,
                roi.width or message.width,
                roi.height or message.height,
            ),
            matrix=message.k.reshape(3, 3),
            projection=message.p.reshape(3, 4)[:, :3],
            model=message.distortion_model,
            distortion=tuple(message.d.tolist()),
            serialised=bytes(
                SerializedMessage.of(message).data if serialized.ros1 else serialized.data
            ),
        )
    if stream is RADAR:
        with error_context(serialized.type, AttributeError):
            return Scan(**common, columns=read_columns(message))
    if stream is GATE:
        with error_context("GateSignals", ValueError):
            states: dict[str, Any] = {
                sensor: Signal(getattr(message, sensor)) for sensor in GATE_SENSORS
            }
        return GateSignals(**common, **states)
    if stream is GPS:
        fixed = message.status.status >= 0
        latitude, longitude = (message.latitude, message.longitude) if fixed else (math.nan,) * 2
        return Fix(**common, latitude=latitude, longitude=longitude)
    if stream is ODOM:
        velocity, yaw_rate = message.twist.twist.linear, message.twist.twist.angular.z
        speed = _finite(stream, math.hypot(velocity.x, velocity.y))
        yaw_rate = yaw_rate if math.isfinite(yaw_rate) else math.nan
        return Odometry(**common, value=speed, reversing=velocity.x < 0, yaw_rate=yaw_rate)
    return Reading(**common, value=_finite(stream, float(message.data)))


def _finite(stream: Stream, value: float) -> float:
    if not math.isfinite(value):
        raise InputError(f"the {stream.name} value is {value}")
    return value


def write_sample(sample: Sample, *, compressed: bool = False) -> SerializedMessage:
    """Serialise a sample that has no message of its own to pass on."""
    # A recording's first stamp may be zero, which on a topic would mean no stamp.
    header = header_message(max(sample.time, 1), sample.frame_id)
    kind = sample.stream.types[0]
    if isinstance(sample, Frame):
        return SerializedMessage.of(image_message(header, sample.image.bgr, compressed=compressed))
    if isinstance(sample, Calibration):
        return SerializedMessage(
            kind, sample.serialised or SerializedMessage.of(_camera_info(header, sample)).data
        )
    if isinstance(sample, Scan):
        return SerializedMessage.of(cloud_message(header, sample.columns))
    if isinstance(sample, Reading):
        value = bool(sample.value) if sample.stream.types == BOOL else sample.value
        return SerializedMessage.of(build(kind, data=value))
    states = {sensor: int(getattr(sample, sensor)) for sensor in GATE_SENSORS}
    return SerializedMessage.of(build(kind, header=header, **states))


def _camera_info(header: Any, calibration: Calibration) -> Any:
    left, top, width, height = calibration.window
    window = {"x_offset": left, "y_offset": top, "width": width, "height": height}
    return build(
        FRONT_INFO.types[0],
        header=header,
        width=left + width,
        height=top + height,
        distortion_model=calibration.model,
        d=np.array(calibration.distortion, float),
        k=calibration.matrix.astype(float).ravel(),
        r=np.eye(3).ravel(),
        p=np.column_stack([calibration.projection, np.zeros(3)]).ravel(),
        binning_x=0,
        binning_y=0,
        roi=build("sensor_msgs/msg/RegionOfInterest", **window, do_rectify=False),
    )
