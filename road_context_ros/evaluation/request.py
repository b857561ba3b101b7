"""What `evaluate` asks of a task."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from road_context_ros.core.image import Picture
from road_context_ros.core.predictions import Verdict
from road_context_ros.evaluation.detection import Marked


@dataclass(frozen=True)
class Judged:
    """A labelled example, and what the model made of it."""

    name: str
    label: str
    verdict: Verdict
    picture: Callable[[], Picture] | None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The arguments of `road-context evaluate`."""

    manifest: Path
    plots: Path | None = None
    """A folder, not yet there, to draw the errors in."""
    witness: Callable[[Judged], None] | None = None
    """Is shown every example that a classifier is scored on."""
    marker: Callable[[Marked], None] | None = None
    """Is shown every frame that boxes or lane edges are scored on."""
