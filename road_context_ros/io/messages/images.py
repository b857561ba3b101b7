"""From Image and CompressedImage to BGR, and back."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage, Reduced, check_size, size_of, spare_halvings
from road_context_ros.core.streams import COMPRESSED_IMAGE, IMAGE
from road_context_ros.core.types import Array
from road_context_ros.io.bit_depth import BitDepth, to_8_bits
from road_context_ros.io.image_files import decode_image, decode_mosaic, decode_reduced
from road_context_ros.io.messages.serialization import build

DEPTH_ENCODINGS = {"16UC1", "16SC1", "32FC1", "32SC1", "64FC1"}
JPEG_QUALITY = 90
# These only move channels, so they give the same before halving as after.
REARRANGEMENTS = {cv2.COLOR_GRAY2BGR, cv2.COLOR_RGB2BGR, cv2.COLOR_BGRA2BGR, cv2.COLOR_RGBA2BGR}


class Layout(NamedTuple):
    """How an encoding stores a pixel, and OpenCV's conversion from it."""

    channels: int
    to_bgr: int | None
    depth: int = 1
    """Bytes in a channel."""


_BY_DEPTH = {
    "mono": Layout(1, cv2.COLOR_GRAY2BGR),
    "bgr": Layout(3, None),
    "rgb": Layout(3, cv2.COLOR_RGB2BGR),
    "bgra": Layout(4, cv2.COLOR_BGRA2BGR),
    "rgba": Layout(4, cv2.COLOR_RGBA2BGR),
    # ROS names a Bayer pattern from the first row, and OpenCV from the second.
    "bayer_rggb": Layout(1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": Layout(1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": Layout(1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": Layout(1, cv2.COLOR_BayerGB2BGR),
}
LAYOUTS = {
    **{
        f"{name}{8 * n}": kind._replace(depth=n) for name, kind in _BY_DEPTH.items() for n in (1, 2)
    },
    "8UC1": _BY_DEPTH["mono"],
    "8UC3": _BY_DEPTH["bgr"],
    "8UC4": _BY_DEPTH["bgra"],
    "16UC3": Layout(3, None, 2),
    "16UC4": Layout(4, cv2.COLOR_BGRA2BGR, 2),
    **dict.fromkeys(("uyvy", "yuv422"), Layout(2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), Layout(2, cv2.COLOR_YUV2BGR_YUY2)),
    "nv12": Layout(1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": Layout(1, cv2.COLOR_YUV2BGR_NV21),
    "nv24": Layout(1, cv2.COLOR_YUV2BGR_YUY2),
}


def encoding_of(message: Any) -> str:
    return str(message.format if hasattr(message, "format") else message.encoding)


def is_depth(message: Any) -> bool:
    encoding = encoding_of(message)
    return "compressedDepth" in encoding or encoding.split(";")[0] in DEPTH_ENCODINGS


def read_image_message(message: Any, depth: BitDepth | None = None) -> CameraImage:
    """Check the message now, and leave the conversion until a task wants this frame."""
    if is_depth(message):
        raise InputError(f"{encoding_of(message)} is a depth image; give a colour or grey camera")
    depth = depth or BitDepth()
    if hasattr(message, "format"):
        return _read_compressed(memoryview(message.data), message.format, depth)
    if (layout := LAYOUTS.get(message.encoding)) is None:
        raise InputError(f"the image encoding {message.encoding!r} is not supported")
    check_size(message.width, message.height)
    values = _unpadded(message, layout)
    scale = depth.scale(values) if layout.depth == 2 else 1.0

    def convert() -> Array:
        pixels = _as_yuyv(values) if message.encoding == "nv24" else values
        if layout.depth == 2:
            pixels = to_8_bits(pixels, scale)
        return pixels if layout.to_bgr is None else cv2.cvtColor(pixels, layout.to_bgr)

    def convert_reduced() -> Reduced | None:
        size = size_of(values)
        if layout.depth == 2 or not spare_halvings(size):
            return None
        if layout.to_bgr in REARRANGEMENTS:
            return Reduced(cv2.cvtColor(Reduced.of(values).pixels, layout.to_bgr), size)
        if message.encoding.startswith("bayer"):
            return Reduced(Reduced.of(_bayer_cells(values, message.encoding[6:10])).pixels, size)
        return None  # Taking YUV apart to halve it costs as much as converting it.

    return CameraImage(convert, convert_reduced)


def _read_compressed(content: memoryview, form: str, depth: BitDepth) -> CameraImage:
    """image_transport's format text begins with the encoding that the camera gave."""
    source = form.split(";")[0].strip()
    if source.startswith("bayer") and source in LAYOUTS and (to_bgr := LAYOUTS[source].to_bgr):
        return CameraImage(lambda: decode_mosaic(content, to_bgr, depth))
    return CameraImage(lambda: decode_image(content, depth), lambda: decode_reduced(content))


def _unpadded(message: Any, layout: Layout) -> Array:
    width, height, encoding = message.width, message.height, message.encoding
    row = width * layout.channels * layout.depth
    step, rows = message.step or row, height
    planar = encoding.startswith("nv")
    if planar:
        # The chroma rows follow the luma rows. Drivers differ on whether `height` counts them,
        # or `step` does, so the length of the data decides.
        share = 3.0 if encoding == "nv24" else 1.5
        if len(message.data) >= int(height * share) * step:
            rows = int(height * share)
        elif step >= share * width:
            step, rows = int(step / share), int(height * share)
    if step < row or len(message.data) < rows * step:
        raise InputError(
            f"{len(message.data)} bytes with a step of {step} are too few for "
            f"{width}x{height} {encoding}"
        )
    if (planar and rows % 3) or (width % 2 and (planar or layout.channels == 2)):
        raise InputError(f"{encoding} cannot be {width}x{height}")
    if encoding.startswith("bayer") and min(width, height) < 3:
        raise InputError(f"{width}x{height} is too small for a Bayer pattern")
    kind = np.dtype(f"{'>' if message.is_bigendian else '<'}u{layout.depth}")
    strides = (step, layout.channels * layout.depth, layout.depth)
    return np.ndarray((rows, width, layout.channels), kind, message.data, strides=strides)


def _bayer_cells(mosaic: Array, pattern: str) -> Array:
    """A pixel from each 2x2 cell, whose colours `pattern` names row by row."""
    height, width = mosaic.shape[0] // 2, mosaic.shape[1] // 2
    cells = mosaic[: 2 * height, : 2 * width].reshape(height, 2, width, 2)
    planes = [*cv2.split(cells[:, 0]), *cv2.split(cells[:, 1])]
    green = cv2.addWeighted(planes[pattern.index("g")], 0.5, planes[pattern.rindex("g")], 0.5, 0)
    return cv2.merge([planes[pattern.index("b")], green, planes[pattern.index("r")]])


def _as_yuyv(nv24: Array) -> Array:
    """OpenCV has no video-range 4:4:4 conversion, so keep every second chroma pair."""
    height, width = len(nv24) // 3, nv24.shape[1]
    chroma = nv24[height:].reshape(height, width // 2, 4)[..., :2]
    return np.dstack([nv24[:height], chroma.reshape(height, width)])


def image_message(header: Any, pixels: Array, *, compressed: bool = False) -> Any:
    if compressed:
        _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
        return build(COMPRESSED_IMAGE, header=header, format="jpeg", data=jpeg.ravel())
    return build(
        IMAGE,
        header=header,
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding="bgr8" if pixels.ndim == 3 else "mono8",
        is_bigendian=0,
        step=pixels[0].size,
        data=pixels.ravel(),
    )
