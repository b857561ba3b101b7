"""Boxes in COCO's JSON, with the images where COCO, CVAT and Roboflow put them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.types import Array, Size
from road_context_ros.datasets.labels.boxes import BoxCollector
from road_context_ros.datasets.labels.files import named_file

PLACES = ("*.json", "annotations/instances*.json", "*/_annotations.coco.json")
MAX_SHAPE_ERROR = 0.02


def coco_files(folder: Path) -> list[Path]:
    files = (file for place in PLACES for file in sorted(folder.glob(place)))
    return [f for f in files if f.name[0] != "." and b'"annotations"' in f.read_bytes()]


def read_coco(files: Sequence[Path]) -> dict[Path, Array]:
    book = BoxCollector()
    for file in files:
        _read_file(file, book)
    return book.close(files[0])


def _read_file(path: Path, book: BoxCollector) -> None:
    with _reading(path):
        stored = json.loads(path.read_bytes())
        if not isinstance(stored, dict):
            raise InputError("is not a COCO set, with images, annotations and categories")
        images, annotations = list(stored["images"]), list(stored["annotations"])
        names = {str(kind["id"]): str(kind["name"]) for kind in stored["categories"]}
    here, subset = path.parent, path.stem.removeprefix("instances_")
    above = here.absolute().parent
    folders = (here, here / "images", above / "images" / subset, above / "images", above / subset)

    files: dict[str, tuple[Path, float]] = {}
    for index, image in enumerate(images):
        with _reading(f"{path}, images[{index}]"):
            if (number := str(image["id"])) in files:
                raise InputError(f"the id {number} is given twice")
            file = named_file(str(image["file_name"]), folders)
            files[number] = file, _scale(image, book.open(file))
    for index, annotation in enumerate(annotations):
        with _reading(f"{path}, annotations[{index}]"):
            for key, listed in (("image_id", files), ("category_id", names)):
                if str(annotation[key]) not in listed:
                    raise InputError(f"the {key} {annotation[key]} is not listed")
            file, scale = files[str(annotation["image_id"])]
            if len(box := annotation["bbox"]) != 4:
                raise InputError("a bbox is four numbers: left, top, width and height")
            left, top, width, height = (scale * float(number) for number in box)
            name = names[str(annotation["category_id"])]
            # CVAT, which alone writes `attributes`, flags every mask of one object as a crowd.
            if int(annotation.get("iscrowd") or 0) and "attributes" not in annotation:
                name = f"crowd of {name}"
            corners = (left, top, left + width, top + height)
            book.add(file, name, corners, float(annotation.get("score", 1)))


def _scale(image: dict[str, Any], size: Size) -> float:
    """Images are often made smaller after they are labelled."""
    width, height = float(image.get("width") or size[0]), float(image.get("height") or size[1])
    if abs(size[0] / width * height / size[1] - 1) > MAX_SHAPE_ERROR:
        raise InputError(f"labelled at {width:g}x{height:g}, but the file is {size[0]}x{size[1]}")
    return size[0] / width


@contextmanager
def _reading(place: object) -> Iterator[None]:
    with error_context(place, ValueError, TypeError, RecursionError):
        try:
            yield
        except KeyError as key:
            raise InputError(f"lacks {key}, which COCO has") from None
