"""Boxes and polygons in YOLO's text files, one for each image."""

import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.types import Array
from road_context_ros.datasets.labels.boxes import BoxCollector
from road_context_ros.datasets.labels.files import named_file, places, read_lines
from road_context_ros.io.image_files import list_images

log = logging.getLogger(__name__)

YAML = {".yaml", ".yml"}
NAME_FILES = ("data.yaml", "dataset.yaml", "classes.txt", "labels/classes.txt", "obj.names")
SPLITS = ("train", "val", "valid", "validation", "test")
MAX_OVERHANG = 0.5


def names_file(folder: Path) -> Path | None:
    """The list of classes. For one split, such as `valid/images`, it is up to two folders above."""
    folder = folder.absolute()
    above = [folder]
    while above[-1].name.lower() in (*SPLITS, "images") and len(above) < 3:
        above.append(above[-1].parent)
    return next(filter(Path.is_file, (at / name for at in above for name in NAME_FILES)), None)


def listed_images(path: Path) -> list[Path]:
    """The images of every split in a `data.yaml`."""
    stored = _read_yaml(path)
    roots = [path.parent / str(stored.get("path") or ""), path.parent]
    images = []
    for split in filter(stored.get, SPLITS):
        for entry in stored[split] if isinstance(stored[split], list) else [stored[split]]:
            # Roboflow writes `../train/images` for a folder that is beside the file.
            name = str(entry).replace("\\", "/")
            beside = (root / name.removeprefix("../") for root in roots)
            tried = (*beside, *places(name, roots, foreign=True))
            if (place := next(filter(Path.exists, tried), None)) is None:
                log.warning("%s: there is no %r, so %s is left out", path, entry, split)
            else:
                images += list_images(place, nested=True) if place.is_dir() else _listed(place)
    return list(dict.fromkeys(images))


def read_yolo(classes: Path, images: Sequence[Path]) -> dict[Path, Array]:
    names, book, bare = _read_names(classes), BoxCollector(), 0
    for image in images:
        size = book.open(image)
        file = _label_file(image)
        bare += file is None
        for place, line in read_lines(file) if file else ():
            with error_context(place):
                number, corners, score = _parse(line)
                if number not in names:
                    raise InputError(f"the class {number:g} is not in {classes.name}")
                book.add(image, names[number], (corners * size).ravel().tolist(), score)
    if images and bare == len(images):
        raise InputError(f"{classes}: no picture has a label file, in labels/ or beside it")
    if bare:
        log.warning("%d pictures have no label file, and count as empty, as in YOLO", bare)
    return book.close(classes)


def _parse(line: str) -> tuple[float, Array, float]:
    """The class, the box's two corners as shares of the image, and the score."""
    try:
        number, *values = map(float, line.replace(",", ".").split())
    except ValueError:
        raise InputError("expected numbers with spaces between them") from None
    score = values.pop() if len(values) % 2 else 1
    if len(values) < 4:
        raise InputError("expected a class, then a box's centre and size, or a polygon's points")
    points = np.reshape(values, (-1, 2))
    if not (np.abs(points - 0.5) <= 0.5 + MAX_OVERHANG).all():
        raise InputError("YOLO's numbers are shares of the picture, from 0 to 1")
    if len(points) == 2:
        return number, points[0] + np.outer([-0.5, 0.5], points[1]), score
    return number, np.array([points.min(axis=0), points.max(axis=0)]), score


def _label_file(image: Path) -> Path | None:
    name = f"{image.stem}.txt"
    folder = image.absolute().parent
    mirrored = (
        above.with_name("labels") / folder.relative_to(above)
        for above in (folder, *folder.parents)
        if above.name == "images"
    )
    folders = (*mirrored, folder, folder / "labels")
    return next(filter(Path.is_file, (place / name for place in folders)), None)


def _listed(path: Path) -> list[Path]:
    images = []
    for place, line in read_lines(path):
        with error_context(place):
            # CVAT starts each line with a folder that its export does not have.
            name = line if (path.parent / line).exists() else re.sub(r"^(\./)?data/", "", line)
            images.append(named_file(name, [path.parent]))
    return images


def _read_names(path: Path) -> Mapping[float, str]:
    if path.suffix.lower() not in YAML:
        return dict(enumerate(line for _, line in read_lines(path)))
    names = _read_yaml(path)["names"]
    with error_context(path, ValueError, TypeError):
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        return {int(number): str(name) for number, name in numbered}


def _read_yaml(path: Path) -> dict[str, Any]:
    with error_context(path, yaml.YAMLError):
        stored = yaml.safe_load(path.read_bytes())
        if not (isinstance(stored, dict) and isinstance(stored.get("names"), list | dict)):
            raise InputError("has no list of the classes' `names`, which YOLO's has")
        if "kpt_shape" in stored:
            raise InputError("labels poses; export boxes or polygons")
    return {str(key).lower(): value for key, value in stored.items()}
