"""What every format of boxes needs: our classes for its names, and checks against the image."""

import logging
import math
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.results import ObjectClass
from road_context_ros.core.types import Array, Size

log = logging.getLogger(__name__)

NAMES = {
    ObjectClass.CAR: "car|van|minivan|suv|taxi|sedan|jeep|auto|automobile|vehicle|passengercar",
    ObjectClass.TRUCK: "truck|lorry|lorries|pickup|pickuptruck|trailer|semitruck|hgv",
    ObjectClass.BUS: "bus|minibus|coach|schoolbus",
    ObjectClass.TWO_WHEELER: "twowheeler|bike|bicycle|cycle|motor|motorbike|motorcycle|moped"
    "|scooter|cyclist|bicyclist|motorcyclist|biker",
    ObjectClass.PERSON: "person|people|pedestrian|rider|human|personsitting",
    ObjectClass.TRAFFIC_LIGHT: "traffic(light|signal).*|(red|amber|yellow|green)(traffic)?light",
}
QUARTER_TURNS = {5, 6, 7, 8}
"""EXIF orientations that swap an image's sides."""


def object_class(name: str) -> ObjectClass | None:
    word = re.sub(r"[\W_]+", "", name.casefold())
    return next((kind for kind in NAMES if re.fullmatch(f"({NAMES[kind]})(e?s)?", word)), None)


class BoxCollector:
    """Gathers one set's boxes."""

    def __init__(self) -> None:
        self._sizes: dict[Path, Size] = {}
        self._boxes: dict[Path, dict[tuple[float, ...], None]] = {}
        self._left_out: Counter[str] = Counter()

    def open(self, path: Path) -> Size:
        """Note that an image is labelled, perhaps as empty. Gives its size, from its header."""
        if path not in self._sizes:
            with error_context(path, Image.DecompressionBombError), Image.open(path) as image:
                exif = image.getexif() if "exif" in image.info else {}
                turned = exif.get(ExifTags.Base.Orientation) in QUARTER_TURNS
            self._sizes[path] = (image.height, image.width) if turned else image.size
            self._boxes[path] = {}
        return self._sizes[path]

    def add(self, path: Path, name: str, corners: Sequence[float], score: float = 1) -> None:
        """`corners` are the left, top, right and bottom, in pixels."""
        width, height = self.open(path)
        left, top, right, bottom = corners
        if not all(map(math.isfinite, corners)) or right < left or bottom < top:
            raise InputError(f"{_listed(corners)} are no left, top, right and bottom of a box")
        if left > width or top > height or right < 0 or bottom < 0:
            raise InputError(f"the box {_listed(corners)} is outside the {width}x{height} picture")
        if not 0 <= score <= 1:
            raise InputError(f"the score {score:g} is not from 0 to 1")
        if not name.strip():
            raise InputError("the box has no class")
        if (kind := object_class(name)) is None:
            self._left_out[name] += 1
            return
        inside = (max(left, 0), max(top, 0), min(right, width), min(bottom, height))
        if inside[0] < inside[2] and inside[1] < inside[3]:
            self._boxes[path][(*inside, score, kind)] = None  # A box listed twice is one.

    def close(self, source: Path) -> dict[Path, Array]:
        """Each image's Nx6 boxes, as a detector gives them."""
        names = ", ".join(f"{name!r} ({count})" for name, count in self._left_out.most_common())
        known = ", ".join(ObjectClass.texts())
        every = [box for boxes in self._boxes.values() for box in boxes]
        if names and not every:
            raise InputError(f"{source}: no class is one of {known}; it has {names}")
        if every and max(max(box[:4]) for box in every) <= 1:
            raise InputError(f"{source}: the boxes are shares of the picture; give pixels")
        if names:
            log.warning("%s: left out, as none of %s: %s", source, known, names)
        return {
            path: np.array(list(boxes), float).reshape(-1, 6) for path, boxes in self._boxes.items()
        }


def _listed(corners: Sequence[float]) -> str:
    return ", ".join(f"{corner:g}" for corner in corners)
