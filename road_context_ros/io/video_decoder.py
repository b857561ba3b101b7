"""Video that comes packet by packet, and may begin anywhere or lose some."""

import bisect
from functools import partial

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import MAX_PIXELS, CameraImage, check_size
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.types import Array
from road_context_ros.io.h264 import FrameCounter

NO_IMAGE = "the video has no whole picture until its next key frame"


class VideoDecoder:
    """Takes every packet, in order. After a loss it gives no image until one is whole again."""

    def __init__(self, codec: str, extradata: bytes | None = None) -> None:
        context = av.CodecContext.create(codec, "r")
        assert isinstance(context, av.VideoCodecContext)
        context.thread_count, context.extradata = 1, extradata
        context.options = {"err_detect": "explode", "max_pixels": str(MAX_PIXELS)}
        self.codec, self._context, self._converter = codec, context, VideoReformatter()
        self._counter = FrameCounter() if codec == "h264" else None
        self._stamps: list[Stamp] = []
        self._gave_frame = False
        if self._counter and extradata:
            self._counter.follows_gap(extradata)

    def decode(self, data: bytes, stamp: Stamp) -> tuple[Stamp, CameraImage]:
        """The next image and its stamp, which is an earlier packet's if there are B-frames."""
        if self._counter and self._counter.follows_gap(data, after_frame=self._gave_frame):
            self._forget()
        bisect.insort(self._stamps, stamp)
        try:
            frames = self._context.decode(av.Packet(data)) if data else []
            whole = not any(frame.is_corrupt for frame in frames)
        except av.FFmpegError:
            frames, whole = [], False
        self._gave_frame = bool(frames)
        if not whole:
            self._forget()
        del self._stamps[: -1 - self._context.reorder_depth]
        if not (whole and frames):
            raise InputError(NO_IMAGE)
        aspect = float(self._context.sample_aspect_ratio or 1)
        return self._stamps.pop(0), frame_image(frames[-1], self._converter, aspect)

    def _forget(self) -> None:
        """With no references, FFmpeg holds frames back until a key frame or a full refresh."""
        self._context.flush_buffers()
        self._stamps.clear()


def frame_image(frame: av.VideoFrame, converter: VideoReformatter, aspect: float) -> CameraImage:
    """The frame as a player shows it. `aspect` is a pixel's width over its height."""
    return CameraImage(partial(_as_shown, frame, converter, aspect))


def _as_shown(frame: av.VideoFrame, converter: VideoReformatter, aspect: float) -> Array:
    check_size(width := round(frame.width * aspect), frame.height)
    with error_context("a video frame", av.FFmpegError):
        bgr = converter.reformat(frame, width, format="bgr24", threads=1).to_ndarray()
    # Phones store the sensor's image, and how far to turn it anticlockwise.
    return np.ascontiguousarray(np.rot90(bgr, round(frame.rotation / 90)))
