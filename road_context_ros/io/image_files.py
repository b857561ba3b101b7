"""Images in files."""

import io
import math
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import CameraImage, Reduced, check_size, spare_halvings
from road_context_ros.core.types import Array, Size
from road_context_ros.io.bit_depth import BitDepth, to_8_bits

T = TypeVar("T")
SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm"}
DAMAGED = "the picture is damaged or cut off"
JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"
JPEG_FILL = 128
"""The grey that libjpeg paints once the data has run out."""
JPEG_FILLER = b"".join(b"\x55" * 16 + bytes([0xFF, 0xD0 + restart % 8]) for restart in range(16))
JPEG_REDUCTIONS = {
    2: cv2.IMREAD_REDUCED_COLOR_2,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    8: cv2.IMREAD_REDUCED_COLOR_8,
}


def decode_image(content: bytes | memoryview, depth: BitDepth | None = None) -> Array:
    """BGR, by content, whatever the name or format text claims. `depth` is the camera's."""
    return _decode_8_bits(content, cv2.IMREAD_COLOR, depth)


def decode_mosaic(content: bytes | memoryview, to_bgr: int, depth: BitDepth) -> Array:
    """BGR from a Bayer mosaic that was compressed as a grey image, unless it has colour already."""
    pixels = _decode_8_bits(content, cv2.IMREAD_ANYCOLOR, depth)
    if min(pixels.shape[:2]) < 3:
        raise InputError("the picture is too small for a Bayer pattern")
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, to_bgr)


def _decode_8_bits(content: bytes | memoryview, mode: int, depth: BitDepth | None) -> Array:
    _checked_size(content)
    pixels = _decode(content, mode | cv2.IMREAD_ANYDEPTH)
    if pixels.dtype == np.uint16:
        return to_8_bits(pixels, (depth or BitDepth()).scale(pixels))
    if pixels.dtype != np.uint8:
        raise InputError(f"the picture holds {pixels.dtype} values, not 8 or 16 bits")
    return pixels


def decode_reduced(content: bytes | memoryview) -> Reduced | None:
    """A large JPEG, without the work of decoding its finest detail."""
    width, height = _checked_size(content)
    factor = min(2 ** spare_halvings((width, height)), max(JPEG_REDUCTIONS))
    if factor == 1 or content[:2] != JPEG_START:
        return None
    pixels = _decode(content, JPEG_REDUCTIONS[factor])
    if pixels.shape[1] != math.ceil(width / factor):  # OpenCV has turned it, as its EXIF says.
        width, height = height, width
    return Reduced(pixels[: height // factor, : width // factor], (width, height))


def _checked_size(content: bytes | memoryview) -> Size:
    # Pillow reads the size from the header alone; OpenCV would allocate the image first.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            size = Image.open(io.BytesIO(content)).size
    except Image.DecompressionBombError:
        raise InputError("the picture is too large") from None
    except UnidentifiedImageError:
        raise InputError("not a picture in a known format") from None
    except Exception as error:  # Each of Pillow's formats has errors of its own.
        raise InputError(DAMAGED) from error
    check_size(*size)
    return size


def _decode(content: bytes | memoryview, mode: int) -> Array:
    if content[:2] != JPEG_START:
        return _imdecode(content, mode)
    # Some USB cameras leave out the end marker, or pad their buffer with zeros.
    body = bytes(content).rstrip(b"\0")
    body = body[:-2] if body.endswith(JPEG_END) else bytes(content[: len(body) + 2])
    pixels = _imdecode(body + JPEG_END, mode)
    edges = (pixels[-1], pixels[0], pixels[:, 0], pixels[:, -1])  # EXIF may have turned it.
    # A picture may really end in that grey, but then more data does not change it.
    if any(edge[0].max() == JPEG_FILL and (edge == JPEG_FILL).all() for edge in edges) and (
        not np.array_equal(pixels, _imdecode(body + JPEG_FILLER + JPEG_END, mode))
    ):
        raise InputError("the JPEG is cut off: the end of the picture is missing")
    return pixels


def _imdecode(content: bytes | memoryview, mode: int) -> Array:
    try:
        pixels = cv2.imdecode(np.frombuffer(content, np.uint8), mode)
    except cv2.error as error:
        raise InputError(DAMAGED) from error
    if pixels is None:
        raise InputError(DAMAGED)
    return pixels


def read_image(path: Path, depth: BitDepth | None = None) -> CameraImage:
    def read(decode: Callable[[bytes], T]) -> T:
        with error_context(path):
            return decode(path.read_bytes())

    return CameraImage(
        lambda: read(lambda content: decode_image(content, depth)), lambda: read(decode_reduced)
    )


def list_images(folder: Path, *, nested: bool = False) -> list[Path]:
    """The images of a folder, in natural order, less hidden files."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    files = [
        file
        for file in folder.glob("**/*" if nested else "*")
        if file.suffix.lower() in SUFFIXES
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]
    return sorted(files, key=natural_order)


def natural_order(file: Path) -> str:
    """A sort key that puts frame2 before frame10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(24), str(file))
