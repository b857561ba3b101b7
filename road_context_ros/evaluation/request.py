"""What `evaluate` asks of a task."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import Classification
from road_context_ros.evaluation.detection import ScoredFrame


@dataclass(frozen=True)
class ScoredExample:
    """A labelled example, and what the model made of it."""

    name: str
    label: str
    prediction: Classification[Any]
    image: Callable[[], CameraImage] | None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The arguments of `road-context evaluate`."""

    manifest: Path
    plots: Path | None = None
    """A folder, not yet there, to draw the errors in."""
    on_example: Callable[[ScoredExample], None] | None = None
    """Is shown every example that a classifier is scored on."""
    on_frame: Callable[[ScoredFrame], None] | None = None
    """Is shown every frame that boxes or lane edges are scored on."""
