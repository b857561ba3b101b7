"""Filling a template. Every value is escaped, so users' names and labels stay text."""

import base64
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from road_context_ros.core.image import CameraImage, resize
from road_context_ros.core.types import Array
from road_context_ros.core.version import VERSION
from road_context_ros.io.camera_frames import to_jpeg

THUMBNAIL_SIDE = 420
THUMBNAIL_QUALITY = 80


def write_page(path: Path, template: str, **values: object) -> None:
    environment = Environment(
        loader=PackageLoader("road_context_ros.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "clock": clock,
        "percent": percent,
        "css": lambda colour: "#{:02x}{:02x}{:02x}".format(*colour),
    }
    page = environment.get_template(template).render(version=VERSION, **values)
    path.write_text(page, encoding="utf-8", errors="replace")


def percent(share: float, digits: int = 0) -> str:
    return f"{share:.{digits}%}"


def clock(seconds: float, digits: int = 1) -> str:
    """Minutes and seconds, as a time range is written."""
    minutes, rest = divmod(round(seconds, digits), 60)
    return f"{minutes:.0f}:{rest:0{3 + digits if digits else 2}.{digits}f}"


def thumbnail(image: CameraImage) -> str:
    """A small copy, as an address that holds the image itself."""
    height, width = image.bgr.shape[:2]
    scale = min(THUMBNAIL_SIDE / max(width, height), 1)
    small = resize(image.bgr, (max(round(width * scale), 1), max(round(height * scale), 1)))
    return inline(small)


def inline(bgr: Array) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(to_jpeg(bgr, THUMBNAIL_QUALITY)).decode()}"
