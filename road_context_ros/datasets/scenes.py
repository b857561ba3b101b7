"""Images with boxes and lanes, from a manifest, a folder or a file of labels."""

import logging
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np

from road_context_ros.camera.boxes import Boxes
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array
from road_context_ros.datasets.labels import yolo
from road_context_ros.datasets.labels.box_table import CORNERS, read_box_table
from road_context_ros.datasets.labels.coco import coco_files, read_coco
from road_context_ros.datasets.labels.files import named_file
from road_context_ros.datasets.labels.groups import guess_groups
from road_context_ros.datasets.labels.labelme import read_labelme
from road_context_ros.datasets.labels.lanes import LaneLabels, read_lanes
from road_context_ros.io.image_files import list_images, read_image
from road_context_ros.io.tables import Row, read_rows

log = logging.getLogger(__name__)

T = TypeVar("T")
FRAMES, BOXES, LANES = "frames.csv", "boxes.csv", "lanes.jsonl"
YES, NO = ("1", "1.0", "true", "yes"), ("0", "0.0", "false", "no", "")


@dataclass(frozen=True)
class LabelledImage:
    """An image with whichever of boxes, lanes and masks have been labelled."""

    path: Path
    group: str
    boxes: Boxes | None = None
    """None where nobody has looked for any."""
    lanes: list[Array] | None = None
    """Every painted line's pixels. None where they are not labelled so."""
    masks: Mapping[str, Path] = field(default_factory=dict)
    """Images of any size, by the names in `labels.lanes.MASKS`. The brighter, the surer."""
    cells: Mapping[str, str] = field(default_factory=dict)
    """The manifest's row."""

    def image(self) -> CameraImage:
        return read_image(self.path)


def read_scenes(manifest: Path) -> list[LabelledImage]:
    """A CSV manifest lists images, whose labels are beside it. Otherwise the labels list them."""
    if (manifest / FRAMES).is_file():
        manifest = manifest / FRAMES
    folder = manifest if manifest.is_dir() else manifest.parent
    rows, boxes, lanes = _read_labels(manifest, folder)
    if not (rows or boxes or lanes):
        raise InputError(f"{manifest}: labels no pictures; docs/adapting.md lists the formats")
    images = list(rows or {file.resolve(): file for file in (*boxes, *lanes)}.values())
    boxes, lanes = _resolved(boxes), _resolved(lanes)
    cells = {image: rows[image].cells if rows else {} for image in images}
    loose = [image for image in images if not cells[image].get("group")]
    guessed = dict(zip(loose, guess_groups(loose, folder), strict=True))

    scenes = []
    for image in images:
        same = image.resolve()
        own = boxes.get(same, np.empty((0, 6)) if rows and _has_boxes(rows[image]) else None)
        labelled = None if own is None else Boxes.from_rows(own)
        group = guessed.get(image) or _group(rows[image])
        lines, masks = lanes.get(same, LaneLabels(None, {}))
        scenes.append(LabelledImage(image, group, labelled, lines, masks, cells[image]))
    doubtful = sum(s.boxes is None and "has_boxes" not in s.cells for s in scenes)
    if doubtful and boxes and not lanes:
        log.warning("%d pictures with no boxes are unlabelled, unless has_boxes is 1", doubtful)
    return scenes


def _read_labels(
    manifest: Path, folder: Path
) -> tuple[dict[Path, Row], dict[Path, Array], dict[Path, LaneLabels]]:
    suffix = manifest.suffix.lower()
    if manifest.is_dir():
        return {}, *_labels_in(folder, list_images(folder, nested=True))
    if suffix == ".json":
        return {}, read_coco([manifest]), {}
    if suffix in yolo.YAML:
        return {}, yolo.read_yolo(manifest, yolo.listed_images(manifest)), {}
    if suffix == ".jsonl":
        return {}, {}, read_lanes(manifest)
    rows = _read_rows(manifest)
    if CORNERS[0] in next(iter(rows.values())).cells:
        return rows, read_box_table(manifest), {}
    return rows, *_labels_in(folder, list(rows))


def _labels_in(
    folder: Path, images: Sequence[Path]
) -> tuple[dict[Path, Array], dict[Path, LaneLabels]]:
    lanes = read_lanes(folder / LANES) if (folder / LANES).exists() else read_labelme(images)
    return _boxes_in(folder, images), lanes


def _boxes_in(folder: Path, images: Sequence[Path]) -> dict[Path, Array]:
    if (folder / BOXES).exists():
        return read_box_table(folder / BOXES)
    if files := coco_files(folder):
        return read_coco(files)
    if classes := yolo.names_file(folder):
        return yolo.read_yolo(classes, images)
    return {}


def _read_rows(manifest: Path) -> dict[Path, Row]:
    rows: dict[Path, Row] = {}
    for row in read_rows(manifest, {"path"}.issubset, "path"):
        with error_context(f"{manifest}, line {row.line}"):
            first = rows.setdefault(named_file(row.cells["path"], [manifest.parent]), row)
        if _group(first) != _group(row):
            raise row.error(f"{row.cells['path']} is in another group on line {first.line}")
    if not rows:
        raise InputError(f"{manifest}: lists no files")
    return rows


def _group(row: Row) -> str:
    return unicodedata.normalize("NFKC", row.cells.get("group", "")).casefold()


def _has_boxes(row: Row) -> bool:
    answer = row.cells.get("has_boxes", "").lower().replace(",", ".")
    if answer not in YES + NO:
        raise row.error(f"has_boxes {answer!r} is neither 1 nor 0")
    return answer in YES


def _resolved(labels: Mapping[Path, T]) -> dict[Path, T]:
    """So that a relative and an absolute name of one image meet."""
    return {image.resolve(): own for image, own in labels.items()}
