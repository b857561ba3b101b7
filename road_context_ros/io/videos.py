"""Video files, read and written."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import cv2
from av.video.reformatter import VideoReformatter

from road_context_ros.core.atomic import SIGNATURE
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import check_size
from road_context_ros.core.notices import Notices
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import SECOND, Stamp, nanoseconds
from road_context_ros.core.streams import Stream
from road_context_ros.core.types import Array
from road_context_ros.io.recording import Record, Recording
from road_context_ros.io.video_decoder import frame_image

# A playlist that poses as a video must not make FFmpeg reach for the network.
LOCAL_ONLY = {"protocol_whitelist": "file"}
TIME_BASE = Fraction(1, 1000)
USUAL_FPS = 25.0
MAX_SHORTFALL = 0.5
"""Seconds by which a whole file's packets may end before its stated length."""


def open_video(path: Path, stream: Stream, fps: float = 0.0) -> Recording:
    """`fps` is the rate of a bare stream, which has no container to hold its times."""
    notices = Notices()
    with _opened(path) as container:
        if not container.streams.video:
            raise InputError("holds no video")
        track = container.streams.video[0]
        if not track.codec_context:
            raise InputError("FFmpeg has no decoder for its video")
        check_size(track.codec_context.width, track.codec_context.height)
        count, aspect = track.frames or None, float(track.sample_aspect_ratio or 1)
        rate = float(track.guessed_rate or USUAL_FPS)
        if bare := _is_bare(container):
            rate = fps or _stated_rate(container, notices)
        elif fps:
            notices.add("--fps is not used: the video holds its frames' times")

    def records() -> Iterator[Record]:
        period = nanoseconds(1 / rate)
        start, stamp = None, -period
        converter = VideoReformatter()  # Setting one up costs more than converting a frame.
        with _opened(path) as container:
            for frame in _decoded(container, notices):
                if bare or frame.pts is None or not frame.time_base:
                    stamp += period
                else:
                    start = frame.pts if start is None else start
                    stamp = round((frame.pts - start) * frame.time_base * SECOND)
                if not frame.is_corrupt:
                    image = frame_image(frame, converter, aspect)
                    yield Record.of(Frame(stream=stream, stamp=stamp, image=image))

    return Recording(str(path), (stream,), records, count, notices=notices)


@contextmanager
def _opened(path: Path) -> Iterator[av.container.InputContainer]:
    with error_context(path, av.FFmpegError):
        try:
            container = av.open(f"file:{path}", options=LOCAL_ONLY)
        except (av.InvalidDataError, av.EOFError) as error:
            raise InputError("is in no known format, or is a video that was cut off") from error
        with container:
            yield container


def _is_bare(container: av.container.InputContainer) -> bool:
    form = container.format
    return bool(form.flags & av.format.Flags.no_timestamps.value) or form.name.endswith("_pipe")


def _stated_rate(container: av.container.InputContainer, notices: Notices) -> float:
    """The rate in a bare stream's own headers. The demuxer's is a guess."""
    track = container.streams.video[0]
    context = av.CodecContext.create(track.codec_context.name, "r")
    assert isinstance(context, av.VideoCodecContext)
    context.thread_count = 1
    for packet in islice(container.demux(track), 1):
        with suppress(av.FFmpegError):
            context.decode(packet)
    if not context.framerate:
        notices.add(f"holds no frame rate, so {USUAL_FPS:g} Hz is assumed; set it with --fps")
    return float(context.framerate or USUAL_FPS)


def _decoded(container: av.container.InputContainer, notices: Notices) -> Iterator[av.VideoFrame]:
    track = container.streams.video[0]
    track.codec_context.thread_count = 1
    damaged, packets, end = 0, 0, 0.0
    for packet in container.demux():
        if packet.pts is not None and packet.time_base:
            end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream is not track:
            continue
        packets += bool(packet.size)
        try:
            frames = track.decode(packet)
        except av.FFmpegError:
            damaged += 1
        else:
            damaged += packet.is_corrupt or sum(frame.is_corrupt for frame in frames)
            yield from frames
    length = (container.duration or 0) / av.time_base
    if (packets < track.frames and end < length) or 0 < end < length - MAX_SHORTFALL:
        notices.add(f"is cut off after {end:.1f} of its {length:.1f} s")
    if damaged:
        notices.add(f"{damaged} frames are damaged or cut off")


@contextmanager
def video_writer(path: Path) -> Iterator[Callable[[Stamp, Array], None]]:
    """Write H.264 in MP4. Each image shows at its stamp, at the size of the first."""
    with error_context(path.name, av.FFmpegError), av.open(f"file:{path}", "w", "mp4") as container:
        container.metadata["comment"] = SIGNATURE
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
