"""One camera's images from a recording, timed from its first."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import cv2

from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.streams import CABIN, FRONT, Stream
from road_context_ros.core.types import Array
from road_context_ros.io.recording import Record
from road_context_ros.io.sources import ReadOptions, open_recording


class TimedFrame(NamedTuple):
    """A frame whose pixels are decoded only if they are asked for."""

    time: float
    """Seconds since the camera's first frame."""
    record: Record

    def image(self) -> CameraImage:
        frame = self.record.sample()
        assert isinstance(frame, Frame)
        return frame.image


def camera_frames(
    path: Path, camera: Stream, topics: Mapping[str, str], fps: float = 0.0
) -> Iterator[TimedFrame]:
    # Asking for the other camera too keeps it from being mistaken for this one.
    wanted = list(dict.fromkeys([camera, FRONT, CABIN]))
    recording = open_recording(path, ReadOptions(wanted=wanted, topics=topics, fps=fps))
    if camera not in recording.streams:
        raise InputError(
            f"{path}: no {camera.name} camera found; name it with --{camera.name} TOPIC"
        )
    first: Stamp | None = None
    unread: InputError | None = None
    read = 0
    for record in (record for record in recording.records() if record.stream is camera):
        first = record.arrival if first is None else first
        try:
            frame = record.sample()  # Even if it is not wanted: a video's next one builds on it.
        except InputError as error:
            recording.notices.add(f"frames are left out: {error}")
            unread = unread or error
            continue
        read += 1
        yield TimedFrame(seconds(record.arrival - first), Record(record.arrival, camera, frame))
    if unread and not read:
        raise InputError(f"{path}: {unread}")


def to_jpeg(bgr: Array, quality: int = 95) -> bytes:
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
