"""Lists of labelled files, and of labelled stretches of recordings."""

import logging
import mimetypes
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import CameraImage
from road_context_ros.core.streams import CABIN, FRONT
from road_context_ros.core.types import Array
from road_context_ros.datasets.labels.files import places
from road_context_ros.datasets.time_ranges import TimeRange, cut_frames
from road_context_ros.io.bags.reader import bag_files
from road_context_ros.io.image_files import list_images, read_image
from road_context_ros.io.tables import Row, read_rows

log = logging.getLogger(__name__)

STRETCHES = 5
CABIN_LABELS = {"texting_left", "eyes_closed"}
"""One of each cabin task's."""
FRAME_NAME = re.compile(r"(?P<recording>.+)@(?P<time>\d+\.\d+)s")


@dataclass(frozen=True)
class Example:
    """One labelled image or scan, and the group that it is split with."""

    path: Path
    label: str
    group: str
    radar: Path | None = None
    """The frame's target list. With no frame, `path` is that list too."""
    time: float | None = None
    """Seconds into the recording that the image is from."""
    frame: Callable[[], Array] | None = field(default=None, compare=False, repr=False)
    """Gives the image where `path` is a recording."""

    @property
    def has_image(self) -> bool:
        return self.path != self.radar

    @property
    def name(self) -> str:
        return f"{self.path} at {self.time:.1f} s" if self.frame else str(self.path)

    def image(self) -> CameraImage:
        return CameraImage(self.frame) if self.frame else read_image(self.path)


def frame_name(recording: str, time: float) -> str:
    """A file name that keeps a frame in its recording's group, in whichever class folder."""
    return f"{recording}@{time:08.2f}s.jpg"


def read_manifest(path: Path, labels: Sequence[str] = ()) -> list[Example]:
    """Read a CSV of `path`, `label` and `group`, or a folder with a folder for each class.

    A row with `start` and `end` labels that part of a bag or video. With no `labels`, the files
    carry their own. A file with no group is a group of its own.
    """
    examples = _from_folders(path, labels) if path.is_dir() else _from_table(path, labels)
    if not examples:
        raise InputError(f"{path}: lists no files")
    return examples


def _label(text: str, labels: Sequence[str]) -> str:
    label = re.sub(r"[\s-]+", "_", text.lower())
    label = re.sub(r"^(?:level_?)?(\d+)(?:[.,]0+)?$", r"\1", label)
    if label not in labels:
        raise InputError(f"the label {text!r} is not one of {', '.join(filter(None, labels))}")
    return label


def _from_table(path: Path, labels: Sequence[str]) -> list[Example]:
    required = ["path", "label"] if labels else ["path"]
    examples: list[Example] = []
    ranges: dict[TimeRange, Example] = {}
    grouped = False
    for row in read_rows(path, set(required).issubset, " and ".join(required)):
        span = TimeRange.of(row)
        if span and not labels:
            raise row.error("time ranges label pictures; this task takes whole labelled files")
        radar = _file(row, "radar") if row.cells.get("radar") else None
        file = radar if radar and not row.cells["path"] else _file(row, "path")
        if labels and not span and _is_recording(file):
            raise row.error(f"{file.name} is a recording, so it needs the columns start and end")
        try:
            label = _label(row.cells["label"], labels) if labels else ""
        except InputError as error:
            raise row.error(str(error)) from None
        group = unicodedata.normalize("NFKC", row.cells.get("group", "")).casefold()
        grouped |= bool(group)
        if span:
            ranges[span] = Example(file, label, group or str(file))
        else:
            examples.append(Example(file, label, group or str(file), radar))
    camera = CABIN if CABIN_LABELS.intersection(labels) else FRONT
    frames = cut_frames({span: example.path for span, example in ranges.items()}, camera)
    examples += [replace(ranges[span], time=time, frame=frame) for span, time, frame in frames]
    return examples if grouped else _divide_lone_recording(examples)


def _file(row: Row, column: str) -> Path:
    name = row.cells[column]
    file = next(filter(Path.exists, places(name, [row.path.parent])), None)
    if not (name and file):
        raise row.error(f"there is no file {name!r}")
    return file


def _is_recording(file: Path) -> bool:
    kind, _ = mimetypes.guess_type(file.name)
    return file.is_dir() or bool(bag_files(file)) or (kind or "").startswith("video/")


def _from_folders(root: Path, labels: Sequence[str]) -> list[Example]:
    """Read `<class>/<image>` and `<class>/<group>/<image>`."""
    if not labels:
        raise InputError(f"{root}: is a folder; give a manifest that lists the files")
    examples = []
    for file in list_images(root, nested=True):
        folder, *rest = file.relative_to(root).parts
        if not rest:
            raise InputError(f"{file}: is not in a class folder")
        with error_context(root / folder):
            label = _label(folder, labels)
        if len(rest) > 1:
            examples.append(Example(file, label, rest[0]))
        elif named := FRAME_NAME.match(file.name):
            examples.append(Example(file, label, named["recording"], time=float(named["time"])))
        else:
            examples.append(Example(file, label, f"{folder}/{file.name}"))
    return _divide_lone_recording(examples)


def _divide_lone_recording(examples: list[Example]) -> list[Example]:
    """With one drive there is no other to score on, so its stretches stand in for drives."""
    if len({e.group for e in examples}) != 1 or any(e.time is None for e in examples):
        return examples
    log.info(
        "all frames are from one recording, so it is cut into %d groups; "
        "scores from training on it will flatter",
        STRETCHES,
    )
    return [
        replace(example, group=f"{example.group}, part {1 + index * STRETCHES // len(examples)}")
        for index, example in enumerate(sorted(examples, key=lambda example: example.time or 0))
    ]
