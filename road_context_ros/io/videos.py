"""Video files, read and written."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import CameraImage, check_size
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import SECOND, Stamp, nanoseconds
from road_context_ros.core.streams import Stream
from road_context_ros.core.types import Array
from road_context_ros.io.recording import Record, Recording

log = logging.getLogger(__name__)

# A playlist that poses as a video must not make FFmpeg reach for the network.
LOCAL_ONLY = {"protocol_whitelist": "file"}
TIME_BASE = Fraction(1, 1000)


def open_video(path: Path, stream: Stream) -> Recording:
    url = f"file:{path}"
    with error_context(path, av.FFmpegError), av.open(url, options=LOCAL_ONLY) as container:
        if not container.streams.video:
            raise InputError("holds no video")
        track = container.streams.video[0]
        if not track.codec_context:
            raise InputError("FFmpeg has no decoder for its video")
        check_size(track.codec_context.width, track.codec_context.height)
        count, period = track.frames or None, nanoseconds(1 / float(track.guessed_rate or 25))

    def records() -> Iterator[Record]:
        start, stamp = None, -period
        converter = VideoReformatter()  # Setting one up costs more than converting a frame.
        with av.open(url, options=LOCAL_ONLY) as container:
            container.streams.video[0].codec_context.thread_count = 1
            for frame in _decoded(container, path):
                if frame.pts is None or frame.time_base is None:
                    stamp += period
                else:
                    start = frame.pts if start is None else start
                    stamp = round((frame.pts - start) * frame.time_base * SECOND)
                image = CameraImage(partial(_upright, frame, converter))
                yield Record.of(Frame(stream=stream, stamp=stamp, image=image))

    return Recording(str(path), (stream,), records, count)


def _decoded(container: av.container.InputContainer, path: Path) -> Iterator[av.VideoFrame]:
    damaged = 0
    with error_context(path, av.FFmpegError):
        for packet in container.demux(container.streams.video[0]):
            try:
                yield from packet.decode()
            except av.InvalidDataError:
                damaged += 1
    if damaged:
        log.warning("%s: %d frames are damaged or cut off, and were left out", path, damaged)


def _upright(frame: av.VideoFrame, converter: VideoReformatter) -> Array:
    """Phones store the sensor's image, and how far to turn it anticlockwise."""
    bgr = converter.reformat(frame, format="bgr24", threads=1).to_ndarray()
    return np.ascontiguousarray(np.rot90(bgr, round(frame.rotation / 90)))


@contextmanager
def video_writer(path: Path) -> Iterator[Callable[[Stamp, Array], None]]:
    """Write H.264 in MP4. Each image shows at its stamp, at the size of the first."""
    with error_context(path.name, av.FFmpegError), av.open(f"file:{path}", "w", "mp4") as container:
        track = container.add_stream("libx264", 30, {"preset": "ultrafast", "crf": "26"})
        codec = track.codec_context
        track.time_base = codec.time_base = TIME_BASE
        first: Stamp | None = None
        last = -1

        def write(stamp: Stamp, bgr: Array) -> None:
            nonlocal first, last
            if first is None:
                first, (codec.height, codec.width) = stamp, (n - n % 2 for n in bgr.shape[:2])
            fitted = cv2.resize(bgr, (codec.width, codec.height))
            yuv: Array = cv2.cvtColor(fitted, cv2.COLOR_BGR2YUV_I420)
            frame = av.VideoFrame.from_ndarray(yuv, format="yuv420p")
            frame.pts = last = max(round((stamp - first) / SECOND / TIME_BASE), last + 1)
            frame.time_base = TIME_BASE
            container.mux(track.encode(frame))

        yield write
        if first is None:
            raise InputError("there is nothing to draw")
        container.mux(track.encode())
