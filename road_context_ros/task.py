"""How a task presents itself to the nodes, the command line and the API."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

from road_context_ros.camera.front_camera import FrontCamera
from road_context_ros.core.estimator import Estimator
from road_context_ros.core.parameters import Parameters, Settings
from road_context_ros.core.predictions import Prediction
from road_context_ros.core.results import Result
from road_context_ros.core.streams import Stream
from road_context_ros.core.types import Json
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime

if TYPE_CHECKING:
    from road_context_ros.datasets.guessing import Guesser
    from road_context_ros.evaluation.request import Evaluation


class Model(Protocol):
    """Every model has `predict`, on an image or on whatever else its task takes."""

    def predict(self, data: Any, /) -> Prediction: ...

    def predict_file(self, path: Path) -> Prediction: ...


M = TypeVar("M", bound=Model)
S = TypeVar("S", bound=Settings)
P = TypeVar("P", bound=Parameters)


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
    drawings: bool = False
    """Also learn from the project's drawn images."""
    device: str = "cpu"
    """Where networks are trained: cpu, cuda or cuda:N."""
    resume: bool = False
    """Continue from the checkpoint beside `out`."""
    overwrite: bool = False


@dataclass(frozen=True)
class Method(Generic[S, M]):
    """One way to make a task's model, and to run what it makes."""

    description: str
    load: Callable[[ModelFolder, S, Runtime], M]
    train: Callable[[Training, S], Json]
    """Writes the model folder and gives its scores. Tables and progress go to `logging`."""


@dataclass(frozen=True, kw_only=True)
class Models(Generic[S, M]):
    """A task's models. Its functions import training and evaluation code only when called."""

    task: str
    default: Method[S, M]
    """Adapts the shipped model, and loads any folder whose method is not in `methods`."""
    methods: Mapping[str, Method[S, M]]
    """By the name that `--method` takes and that model.json stores."""
    evaluate: Callable[[M, S, "Evaluation"], Json]
    guesser: Callable[[M, S], "Guesser"] | None = None
    """Guesses the labels of the frames that `sample` picks."""

    def load(self, settings: S, runtime: Runtime) -> M:
        folder = ModelFolder.load(self.task, settings.model)
        return self.methods.get(folder.card.method, self.default).load(folder, settings, runtime)

    def train(self, request: Training, settings: S) -> Json:
        method = self.default if request.method is None else self.methods[request.method]
        return method.train(request, settings)


class Shared(NamedTuple):
    """What the tasks of one pipeline have in common."""

    runtime: Runtime
    front_camera: FrontCamera


@dataclass(frozen=True, kw_only=True)
class Task(Generic[P]):
    """Each task's `task.py` has one, named TASK."""

    result: type[Result]
    secondary_results: tuple[type[Result], ...] = ()
    settings: type[P]
    streams: tuple[Stream, ...]
    side_streams: tuple[Stream, ...] = ()
    """Those of `streams` that are not enough for it to run on, though another task can."""
    needs: tuple[str, ...] = ()
    """Tasks whose results its estimator takes. They run too, once, and so do their streams."""
    estimator: Callable[[P, Shared], Estimator]
    models: Models[Any, Any] | None = None

    @property
    def name(self) -> str:
        return self.result.task

    @property
    def results(self) -> tuple[type[Result], ...]:
        return (self.result, *self.secondary_results)
