"""A model is a folder: model.json and ONNX files."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from road_context_ros.core.atomic import staged
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.paths import expand_home

FORMAT_VERSION = 1
CARD = "model.json"
SHIPPED = Path(__file__).parents[1] / "models"
BACKBONE = "backbone"
RADAR = "radar"
SURFACE = "surface"


class DataSource(TypedDict):
    """A data set that a model learned from."""

    name: str
    terms: str


class TrainingRecord(TypedDict, total=False):
    """How a model was made. Each method gives what applies to it."""

    data: list[DataSource]
    samples: int
    groups: int
    seed: int
    epochs: int | None
    steps: int
    loss: list[float]
    """At the start and at the end."""
    start: str
    teachers: list[str]
    unlabelled_pictures: int
    drawn: int
    snow_free: int
    rendered: int
    simulated: int
    depth: str
    radar: "TrainingRecord"
    architecture: dict[str, Any]
    chosen: str
    last_layer_tuned: bool


class Preprocessing(TypedDict, total=False):
    """A model's input: an image of `width` x `height` or of about `pixels`, or signals."""

    width: int
    height: int
    pixels: int
    right_hand_drive: bool
    depth_size: tuple[int, int]
    features: dict[str, int]
    delay: int
    memory_shape: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class ModelCard:
    """What model.json says, apart from its version and its networks' hashes."""

    task: str
    method: str
    labels: list[str]
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    calibration: dict[str, Any] = field(default_factory=dict)
    """The task's own values, which its model checks on loading."""
    scores: dict[str, Any] = field(default_factory=dict)
    training: TrainingRecord = field(default_factory=TrainingRecord)


@dataclass(frozen=True)
class ModelFolder:
    """An opened folder. Each network is checked against its hash as it is read."""

    folder: Path
    card: ModelCard
    hashes: Mapping[str, str]
    """The SHA-256 of each network, by name. Its file is `<name>.onnx`."""

    @classmethod
    def load(cls, task: str, folder: str | Path = "") -> "ModelFolder":
        """Open `folder`, or the task's default model."""
        folder = expand_home(folder) if folder else SHIPPED / task
        card, hashes = _read_card(folder)
        if card.task != task:
            raise InputError(f"{folder}: this is a model for {card.task}, not for {task}")
        return cls(folder, card, hashes)

    def networks(self) -> dict[str, bytes]:
        return {name: self.network(name) for name in self.hashes}

    def network(self, name: str) -> bytes:
        path = self.folder / f"{name}.onnx"
        if name == BACKBONE and not path.exists():
            path = SHIPPED / path.name  # The default heads share one copy.
        with error_context(path):
            content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != self.hashes.get(name):
            raise InputError(f"{self.folder}: {path.name} is damaged, or not the one in {CARD}")
        return content


def task_of(folder: Path) -> str:
    return _read_card(folder)[0].task


def _read_card(folder: Path) -> tuple[ModelCard, dict[str, str]]:
    with error_context(folder / CARD, ValueError, TypeError):
        stored = dict(json.loads((folder / CARD).read_bytes()))
        if (version := stored.pop("format_version", None)) != FORMAT_VERSION:
            raise InputError(f"format version {version!r} is unknown; {FORMAT_VERSION} is read")
        hashes = dict(stored.pop("networks", {}))
        return ModelCard(**stored), hashes


def save_model(
    folder: Path, card: ModelCard, networks: Mapping[str, bytes], *, overwrite: bool = False
) -> None:
    """Write a folder that stands alone, so that it outlives the backbone that ships today."""
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in networks.items()}
    stored = {"format_version": FORMAT_VERSION, **asdict(card), "networks": hashes}
    with staged(folder, overwrite=overwrite, marker=CARD) as draft:
        draft.mkdir()
        for name, content in networks.items():
            (draft / f"{name}.onnx").write_bytes(content)
        (draft / CARD).write_text(json.dumps(stored, indent=2) + "\n")
