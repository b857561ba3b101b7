"""Cameras that are read as they film: RTSP addresses and V4L2 devices."""

import queue
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial

import av
from av.video.reformatter import VideoReformatter

from road_context_ros.core.addresses import without_password
from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import SECOND, Stamp
from road_context_ros.core.streams import Stream
from road_context_ros.io.image_files import decode_image
from road_context_ros.io.messages.video import CODECS
from road_context_ros.io.video_decoder import VideoDecoder, frame_image

# Seconds.
OPEN_TIMEOUT, READ_TIMEOUT, RETRY_PERIOD = 10.0, 3.0, 1.0
RTSP_OPTIONS = {"rtsp_flags": "prefer_tcp", "analyzeduration": "100000", "fpsprobesize": "0"}
MAX_WAITING = 4
MAX_LAG = SECOND // 2
CLOCK_DRIFT = 1e-3


class CameraClock:
    """Puts a camera's even times on this computer's clock, by the least delay seen of late."""

    def __init__(self) -> None:
        self._offset, self._last = 0, 0

    def stamp(self, filmed: Stamp, arrived: Stamp) -> Stamp:
        offset = self._offset + int(CLOCK_DRIFT * (arrived - self._last))
        if not 0 <= arrived - (filmed + offset) <= MAX_LAG:
            offset = arrived - filmed
        self._offset, self._last = offset, max(filmed + offset, self._last + 1)
        return self._last


def live_frames(
    sources: Mapping[Stream, str], tell: Callable[[str], object], patience: float
) -> Iterator[Frame | None]:
    """Each camera's frames as they come, and None after `patience` seconds without one.

    A camera that is lost is tried again for ever. `tell` hears of each change.
    """
    waiting = queue.Queue[Frame | str | InputError]()
    stop = threading.Event()
    for stream, source in sources.items():
        threading.Thread(target=_watch, args=(source, stream, waiting, stop), daemon=True).start()
    try:
        while True:
            try:
                item = waiting.get(timeout=patience)
            except queue.Empty:
                yield None
                continue
            if isinstance(item, InputError):
                raise item
            if isinstance(item, str):
                tell(item)
            elif waiting.qsize() < MAX_WAITING:
                yield item
    finally:
        stop.set()


def _watch(
    source: str,
    stream: Stream,
    waiting: "queue.Queue[Frame | str | InputError]",
    stop: threading.Event,
) -> None:
    name, told = without_password(source), ""
    while not stop.is_set():
        clock, cause = CameraClock(), "the stream has ended"
        try:
            for filmed, image in _images(source):
                if stop.is_set():
                    return
                if told != "connected":
                    waiting.put(f"{name}: {(told := 'connected')}")
                if waiting.qsize() <= MAX_WAITING:
                    stamp = clock.stamp(filmed, time.time_ns())
                    waiting.put(Frame(stream=stream, stamp=stamp, image=image))
        except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
            # Cameras lock an account that keeps trying.
            waiting.put(InputError(f"{name}: the camera refuses the user name or password"))
            return
        except InputError as error:
            waiting.put(InputError(f"{name}: {error}"))
            return
        except av.ExitError:
            cause = "no answer"
        except av.FFmpegError as error:
            cause = str(error.strerror)  # The whole error holds the address.
        if cause != told:
            waiting.put(f"{name}: {(told := cause)}; trying again")
        stop.wait(RETRY_PERIOD)


def _images(source: str) -> Iterator[tuple[Stamp, CameraImage]]:
    """One connection's whole images, at the camera's own times."""
    form, options = ("v4l2", {}) if source.startswith("/") else ("rtsp", RTSP_OPTIONS)
    with av.open(source, "r", form, options, timeout=(OPEN_TIMEOUT, READ_TIMEOUT)) as container:
        if not container.streams.video or not container.streams.video[0].codec_context:
            raise InputError("has no video that FFmpeg decodes")
        track = container.streams.video[0]
        codec, converter = track.codec_context.name, VideoReformatter()
        decoder = VideoDecoder(codec, track.codec_context.extradata) if codec in CODECS else None
        for packet in container.demux(track):
            filmed = round((packet.pts or 0) * (packet.time_base or 0) * SECOND)
            with suppress(InputError, av.InvalidDataError):
                if decoder:
                    yield decoder.decode(bytes(packet), filmed)
                elif codec == "mjpeg":
                    yield filmed, CameraImage(partial(decode_image, bytes(packet)))
                else:
                    whole = (frame for frame in track.decode(packet) if not frame.is_corrupt)
                    yield from ((filmed, frame_image(frame, converter, 1.0)) for frame in whole)
