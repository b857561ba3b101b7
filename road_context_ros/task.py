"""How a task presents itself to the nodes and the command line."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from road_context_ros.core.estimator import Estimator
from road_context_ros.core.parameters import Settings
from road_context_ros.core.results import Result
from road_context_ros.core.streams import Stream
from road_context_ros.core.types import Json
from road_context_ros.evaluation.request import Evaluation
from road_context_ros.inference.runtime import Runtime

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True, kw_only=True)
class Training:
    """The arguments of `road-context train`."""

    manifest: Path
    out: Path
    method: str | None = None
    """None adapts the default model."""
    seed: int = 0
    epochs: int | None = None
    minutes: float | None = None
    """A time budget, for methods that search."""
    unlabelled: tuple[Path, ...] = ()
    """Folders of more images, for methods that label them with a teacher."""
    depth: Path | None = None
    """An ONNX depth network, for methods that use one. None for the default."""
    terms: str = "not stated"
    """The training data's terms, for the model's card."""
    overwrite: bool = False


@dataclass(frozen=True, kw_only=True)
class Task(Generic[S]):
    """Each task's `task.py` has one, named TASK. Importing it loads no training library."""

    result: type[Result]
    settings: type[S]
    streams: tuple[Stream, ...]
    estimator: Callable[[S, Runtime], Estimator]
    predictor: Callable[[S, Runtime], Callable[[Path], Json]]
    """Gives the function that makes one file's line of `predict`, less `file`."""
    evaluate: Callable[[S, Runtime, Evaluation], Json]
    """Gives the scores, which are printed as JSON."""
    train: Callable[[Training], Json]
    """Writes the model folder and gives its scores. Tables and progress go to `logging`."""
    methods: Mapping[str, str]
    """Each name that `--method` takes, with a line about it."""

    @property
    def name(self) -> str:
        return self.result.task
