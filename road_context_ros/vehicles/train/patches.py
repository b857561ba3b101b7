"""Patches of vehicles and of background, read from files or cut from labelled frames."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from road_context_ros.camera.boxes import box_iou
from road_context_ros.camera.detector import FOUR_WHEELED
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import resize
from road_context_ros.core.types import Array
from road_context_ros.datasets.manifests import STRETCHES, read_manifest
from road_context_ros.datasets.scenes import LabelledImage, read_scenes
from road_context_ros.io.image_files import (
    SUFFIXES,
    decode_image,
    list_images,
    natural_order,
    read_image,
)
from road_context_ros.io.tables import read_rows
from road_context_ros.vehicles.paper.features import PATCH
from road_context_ros.vehicles.paper.windows import HORIZONS, SHAPE, WIDTHS

LABELS = ("non_vehicle", "vehicle")
CLASS_FOLDER = re.compile(r"(?P<non>non[\W_]?)?vehicles?([\W_].*)?", re.IGNORECASE)
GROUP_SIZE = 200
"""Patches numbered in a row are frames of one video, so this many make a group."""
MAX_PATCHES = 50_000
MAX_BYTES = 2**24
MIN_SIDE = 20
NEGATIVES_PER_FRAME, MAX_NEGATIVES = 32, 16_000
"""The most windows that are tried in one labelled frame, and in all."""
MAX_IOU = 0.2


class Patch(NamedTuple):
    """One training sample of a sliding-window classifier."""

    pixels: Array
    is_vehicle: bool
    group: str


def read_patches(source: Path, seed: int) -> list[Patch]:
    patches = []
    for patch in _patches(source, seed):
        patches.append(patch._replace(pixels=resize(patch.pixels, (PATCH, PATCH))))
        if len(patches) > MAX_PATCHES:
            raise InputError(f"{source}: gives over {MAX_PATCHES:,} patches; list fewer files")
    if len({patch.is_vehicle for patch in patches}) < 2:
        raise InputError(f"{source}: needs patches of vehicles and of non-vehicles, or boxes")
    return patches


def _patches(source: Path, seed: int) -> Iterable[Patch]:
    if source.suffix.lower() == ".zip":
        return _from_archive(source)
    if source.is_dir():
        names = [file.relative_to(source) for file in list_images(source, nested=True)]
        if any(_is_vehicle(name) is False for name in names):
            with error_context(source):
                files = _sorted(names)
            return (
                Patch(read_image(source / name).bgr, kind, group) for name, kind, group in files
            )
    elif source.suffix.lower() == ".csv" and _lists_patches(source):
        examples = read_manifest(source, LABELS)
        return (Patch(e.image().bgr, e.label == LABELS[True], e.group) for e in examples)
    return _from_scenes(read_scenes(source), np.random.default_rng(seed))


def _lists_patches(manifest: Path) -> bool:
    rows = read_rows(manifest, {"path"}.issubset, "path")
    return any(CLASS_FOLDER.fullmatch(row.cells.get("label", "")) for row in rows)


def _is_vehicle(name: Path) -> bool | None:
    """What the innermost folder with a class in its name says."""
    named = next(filter(None, map(CLASS_FOLDER.fullmatch, name.parent.parts[::-1])), None)
    return None if named is None else not named["non"]


def _sorted(names: Iterable[Path]) -> list[tuple[Path, bool, str]]:
    """Each name with its class and its group."""
    folders = defaultdict(list)
    for name in sorted(names, key=natural_order):
        folders[name.parent].append(name)
    labelled = []
    for folder, own in folders.items():
        if (is_vehicle := _is_vehicle(own[0])) is None:
            raise InputError(f"{own[0]} is in no folder named vehicles or non-vehicles")
        groups = max(len(own) // GROUP_SIZE, STRETCHES)
        labelled += [
            (name, is_vehicle, f"{folder}, part {1 + index * groups // len(own)}")
            for index, name in enumerate(own)
        ]
    return labelled


def _from_archive(path: Path) -> Iterator[Patch]:
    causes = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError)
    with error_context(path, *causes), zipfile.ZipFile(path) as archive:
        members = {Path(member.filename): member for member in archive.infolist()}
        names = [n for n in members if n.suffix.lower() in SUFFIXES and n.name[0] != "."]
        for name, is_vehicle, group in _sorted(names):
            with error_context(name):
                if members[name].file_size > MAX_BYTES:
                    raise InputError(f"is over {MAX_BYTES // 2**20} MB, which no patch is")
                pixels = decode_image(archive.read(members[name]))
            yield Patch(pixels, is_vehicle, group)


def _from_scenes(scenes: Sequence[LabelledImage], random: np.random.Generator) -> Iterator[Patch]:
    boxed = [(scene, scene.boxes) for scene in scenes if scene.boxes is not None]
    for scene, labelled in boxed:
        count = min(NEGATIVES_PER_FRAME, 1 + MAX_NEGATIVES // len(boxed))
        image = scene.image()
        vehicles = labelled.xyxy[np.isin(labelled.classes, FOUR_WHEELED)]
        # Background comes from where the windows will go.
        widths = random.choice(WIDTHS, (count, 1)) * image.size[0]
        sides = (widths * (1, SHAPE)).clip(1, image.size)
        places = random.uniform((0, HORIZONS[0]), (1, HORIZONS[1]), (count, 2))
        corners = np.minimum(places * image.size - sides * (0, 1 / 3), image.size - sides).clip(0)
        windows = np.hstack([corners, corners + sides])
        clear = box_iou(windows, vehicles).max(axis=1, initial=0) < MAX_IOU
        large = (vehicles[:, 2:] - vehicles[:, :2] >= MIN_SIDE).all(axis=1)
        for is_vehicle, boxes in ((True, vehicles[large]), (False, windows[clear])):
            for left, top, right, bottom in boxes.astype(int):
                if (pixels := image.bgr[top:bottom, left:right]).size:
                    yield Patch(pixels, is_vehicle, scene.group)
