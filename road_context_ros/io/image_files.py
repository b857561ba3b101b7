"""Images in files."""

import io
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from PIL import Image

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import CameraImage, Reduced, check_size, spare_halvings
from road_context_ros.core.types import Array, Size

T = TypeVar("T")
SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm"}
JPEG_START = b"\xff\xd8"
JPEG_REDUCTIONS = {
    2: cv2.IMREAD_REDUCED_COLOR_2,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    8: cv2.IMREAD_REDUCED_COLOR_8,
}


def decode_image(content: bytes | memoryview) -> Array:
    """Decode by content, whatever the name or format text claims."""
    _checked_size(content)
    return _decode(content, cv2.IMREAD_COLOR)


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
        size = Image.open(io.BytesIO(content)).size
    except Image.DecompressionBombError:
        raise InputError("the picture is too large") from None
    except OSError:
        raise InputError("not a picture in a known format") from None
    check_size(*size)
    return size


def _decode(content: bytes | memoryview, mode: int) -> Array:
    bgr = cv2.imdecode(np.frombuffer(content, np.uint8), mode)
    if bgr is None:
        raise InputError("the picture is damaged or cut off")
    return bgr


def read_image(path: Path) -> CameraImage:
    def read(decode: Callable[[bytes], T]) -> T:
        with error_context(path):
            return decode(path.read_bytes())

    return CameraImage(lambda: read(decode_image), lambda: read(decode_reduced))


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
