"""Groups for images that come with none, so that near twins stay on one side of a split."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from road_context_ros.datasets.manifests import STRETCHES
from road_context_ros.io.image_files import natural_order

log = logging.getLogger(__name__)

ROBOFLOW_COPY = re.compile(r"(_(jpe?g|png|bmp|webp))?\.rf\.\w+$", re.IGNORECASE)
FRAME_NUMBER = re.compile(r"\d+([.-]\d+s|\.\d+)?(?=\D*$)")
# An export's own split may be random, so its folders say nothing of the drive.
EXPORT_FOLDER = re.compile(r"images|default|data|(obj_)?(train|val|valid|validation|test).*", re.I)
MAX_IN_ONE_GROUP = 0.8


def guess_groups(images: Sequence[Path], root: Path) -> list[str]:
    """Images of one folder whose names differ only in their last number are one drive."""
    if not images:
        return []
    frames = [_frame(image, root) for image in images]
    groups = [str(frame.parent / FRAME_NUMBER.sub("#", frame.name)) for frame in frames]
    largest, count = Counter(groups).most_common(1)[0]
    if count <= MAX_IN_ONE_GROUP * len(groups):
        return groups
    log.info("the pictures seem to be of one drive, so it is cut into %d groups", STRETCHES)
    drive = {frame for frame, group in zip(frames, groups, strict=True) if group == largest}
    parts = {
        frame: f"{largest}, part {1 + index * STRETCHES // len(drive)}"
        for index, frame in enumerate(sorted(drive, key=natural_order))
    }
    return [parts.get(frame, group) for frame, group in zip(frames, groups, strict=True)]


def _frame(image: Path, root: Path) -> Path:
    """A name that all copies of one frame share."""
    inside = image.relative_to(root) if image.is_relative_to(root) else image
    folders = [part for part in inside.parent.parts if not EXPORT_FOLDER.fullmatch(part)]
    return Path(*folders, ROBOFLOW_COPY.sub("", image.stem) or image.stem)
