"""From input messages to samples, and back."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.samples import (
    GATE_SENSORS,
    Calibration,
    DetectedBoxes,
    Fix,
    Frame,
    GateSignals,
    Odometry,
    Reading,
    Sample,
    Scan,
    Signal,
    Transforms,
)
from road_context_ros.core.streams import (
    BOOL,
    COMPRESSED_IMAGE,
    DETECTIONS,
    FRONT_INFO,
    GATE,
    GPS,
    IMAGE,
    ODOM,
    RADAR,
    TF_STATIC,
    Stream,
)
from road_context_ros.io.bit_depth import BitDepth
from road_context_ros.io.messages.detections import read_detections
from road_context_ros.io.messages.images import encoding_of, image_message, read_image_message
from road_context_ros.io.messages.radar import cloud_message, read_columns
from road_context_ros.io.messages.serialization import (
    SerializedMessage,
    build,
    header_message,
    stamp_of,
)
from road_context_ros.io.messages.transforms import read_transforms
from road_context_ros.io.messages.video import codec_of

if TYPE_CHECKING:
    from road_context_ros.io.video_decoder import VideoDecoder

Fields = dict[str, Any]
"""What every sample has: its stream, stamp and frame id."""


class SampleReader:
    """Reads one stream. Give it every message, in order: a camera's may build on those before."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._depth = BitDepth()
        self._decoder: VideoDecoder | None = None

    def read(self, serialized: SerializedMessage) -> Sample:
        message = serialized.parse()
        common: Fields = {"stream": self._stream, "stamp": None}
        if header := getattr(message, "header", None):
            common |= {"stamp": stamp_of(header.stamp) or None, "frame_id": header.frame_id}
        elif hasattr(message, "timestamp"):
            common |= {"stamp": stamp_of(message.timestamp) or None, "frame_id": message.frame_id}
        if self._stream.is_camera:
            return self._frame(message, serialized, common)
        return READERS.get(self._stream, _reading)(message, serialized, common)

    def _frame(self, message: Any, serialized: SerializedMessage, common: Fields) -> Frame:
        if not (codec := codec_of(encoding := encoding_of(message))):
            if serialized.type not in (IMAGE, COMPRESSED_IMAGE):
                raise InputError(f"the video format {encoding!r} is not H.264 or H.265")
            return Frame(**common, image=read_image_message(message, self._depth))
        if self._decoder is None or self._decoder.codec != codec:
            from road_context_ros.io.video_decoder import VideoDecoder  # FFmpeg is slow to load.

            self._decoder = VideoDecoder(codec)
        stamp, image = self._decoder.decode(bytes(message.data), common["stamp"] or 0)
        common["stamp"] = stamp or None
        return Frame(**common, image=image)


def read_sample(stream: Stream, serialized: SerializedMessage) -> Sample:
    """One message on its own."""
    return SampleReader(stream).read(serialized)


def _calibration(message: Any, serialized: SerializedMessage, common: Fields) -> Calibration:
    roi, across, down = message.roi, message.binning_x or 1, message.binning_y or 1
    width, height = roi.width or message.width, roi.height or message.height
    binned = np.diag([1 / across, 1 / down, 1])
    return Calibration(
        **common,
        window=(roi.x_offset // across, roi.y_offset // down, width // across, height // down),
        matrix=binned @ message.k.reshape(3, 3),
        projection=binned @ message.p.reshape(3, 4)[:, :3],
        model=message.distortion_model,
        distortion=tuple(message.d.tolist()),
        serialised=bytes(
            SerializedMessage.of(message).data if serialized.ros1 else serialized.data
        ),
    )


def _scan(message: Any, serialized: SerializedMessage, common: Fields) -> Scan:
    with error_context(serialized.type, AttributeError):
        return Scan(**common, columns=read_columns(message))


def _gate_signals(message: Any, _: SerializedMessage, common: Fields) -> GateSignals:
    with error_context("GateSignals", ValueError):
        states: Fields = {sensor: Signal(getattr(message, sensor)) for sensor in GATE_SENSORS}
    return GateSignals(**common, **states)


def _fix(message: Any, _: SerializedMessage, common: Fields) -> Fix:
    fixed = message.status.status >= 0
    latitude, longitude = (message.latitude, message.longitude) if fixed else (math.nan,) * 2
    return Fix(**common, latitude=latitude, longitude=longitude)


def _odometry(message: Any, _: SerializedMessage, common: Fields) -> Odometry:
    velocity, yaw_rate = message.twist.twist.linear, message.twist.twist.angular.z
    speed = _finite(ODOM, math.hypot(velocity.x, velocity.y))
    yaw_rate = yaw_rate if math.isfinite(yaw_rate) else math.nan
    return Odometry(**common, value=speed, reversing=velocity.x < 0, yaw_rate=yaw_rate)


def _reading(message: Any, _: SerializedMessage, common: Fields) -> Reading:
    return Reading(**common, value=_finite(common["stream"], float(message.data)))


READERS: dict[Stream, Callable[[Any, SerializedMessage, Fields], Sample]] = {
    FRONT_INFO: _calibration,
    RADAR: _scan,
    GATE: _gate_signals,
    GPS: _fix,
    ODOM: _odometry,
    DETECTIONS: lambda message, _, common: DetectedBoxes(**common, **read_detections(message)),
    TF_STATIC: lambda message, _, common: Transforms(**common, poses=read_transforms(message)),
}
"""Any other stream but a camera carries one number."""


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
