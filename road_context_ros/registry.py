"""The tasks that exist, and their parameters by the names that users type."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from road_context_ros.camera.extrinsics import CameraParameters
from road_context_ros.camera.front_camera import FrontCamera
from road_context_ros.core.errors import InputError
from road_context_ros.core.parameters import (
    Declaration,
    Parameters,
    Settings,
    Value,
    unknown_parameter,
)
from road_context_ros.core.runner import Runner
from road_context_ros.core.streams import FRONT, TF_STATIC, Stream
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.radar_targets import RadarOptions
from road_context_ros.task import Models, Shared, Task

FRONT_TASKS = ("road_type", "narrowing", "vehicles", "lane", "collision")
TASKS = (*FRONT_TASKS, "attention", "driver", "passage")
SHARED_PARAMETERS = (
    Runtime.declarations() | CameraParameters.declarations() | RadarOptions.declarations()
)
"""These describe the computer or a sensor, so users name them with no task in front."""
FRONT_CAMERA_PARAMETERS = CameraParameters.declarations() | {
    "lane.model": Settings.declarations()["model"]
}
"""The lane's lines give the camera its pose, so `lane.model` bears on every front task."""
SYNONYMS = {f"road_type.{name}": name for name in ("radar_fields", "radar_yaw")}
"""Names that users' parameter files hold."""

P = TypeVar("P", bound=Parameters)


@cache
def find_task(name: str) -> Task[Any]:
    if name not in TASKS:
        raise InputError(f"there is no task {name!r}; choose from {', '.join(TASKS)}")
    task: Task[Any] = import_module(f"road_context_ros.{name}.task").TASK
    return task


def models_of(task: str) -> Models[Any, Any]:
    if (models := find_task(task).models) is None:
        raise InputError(f"{task} has no model: it uses {' and '.join(find_task(task).needs)}")
    return models


def with_needs(tasks: Iterable[str]) -> list[str]:
    """The tasks, each after those whose results it takes."""
    ordered = (each for name in tasks for each in (*with_needs(find_task(name).needs), name))
    return list(dict.fromkeys(ordered))


def streams_of(tasks: Iterable[str]) -> tuple[Stream, ...]:
    streams = dict.fromkeys(s for name in with_needs(tasks) for s in find_task(name).streams)
    return (*streams, TF_STATIC) if FRONT in streams else tuple(streams)


def fed_by(streams: Iterable[Stream], tasks: Iterable[str] = TASKS) -> list[str]:
    """Those of `tasks` that can run on `streams`."""
    driving = {stream for stream in streams if not stream.optional}
    return [
        name
        for name in tasks
        if any(
            driving.intersection(task.streams).difference(task.side_streams)
            for task in map(find_task, with_needs([name]))
        )
    ]


def nodes_for(tasks: Iterable[str]) -> list[str]:
    """The executables that run `tasks` in the fewest processes."""
    nodes = dict.fromkeys("front_camera" if name in FRONT_TASKS else name for name in tasks)
    return [node for node in nodes if node != "attention" or "driver" not in nodes]


def full_name(task: str, name: str) -> str:
    return name if name in SHARED_PARAMETERS else f"{task}.{name}"


def declarations(tasks: Iterable[str] = TASKS) -> dict[str, Declaration]:
    """Every parameter that bears on `tasks`, by full name."""
    tasks, declared = with_needs(tasks), Runtime.declarations()
    if FRONT in streams_of(tasks):
        declared |= FRONT_CAMERA_PARAMETERS
    return declared | {
        full_name(task, name): declaration
        for task in tasks
        for name, declaration in find_task(task).settings.declarations().items()
    }


def declaration_of(name: str) -> Declaration:
    name = SYNONYMS.get(name, name)
    task, _, own = name.rpartition(".")
    known = find_task(task).settings.declarations() if task in TASKS else SHARED_PARAMETERS
    if own not in known or full_name(task, own) != name:
        raise InputError(unknown_parameter(name, declarations()))
    return known[own]


@dataclass(frozen=True)
class Configuration:
    """Parameter values, and what is built from them."""

    values: Mapping[str, Value] = field(default_factory=dict)
    """By full name, such as `threads` or `driver.model`. The rest keep their defaults."""

    def __post_init__(self) -> None:
        for name, value in self.values.items():
            declaration_of(name).checked(name, value)
        values = {SYNONYMS.get(name, name): value for name, value in self.values.items()}
        object.__setattr__(self, "values", values)

    @property
    def runtime(self) -> Runtime:
        return self._chosen(Runtime)

    @property
    def camera(self) -> CameraParameters:
        return self._chosen(CameraParameters)

    def settings(self, task: str) -> Any:
        return self._chosen(find_task(task).settings, task)

    def model(self, task: str, runtime: Runtime | None = None) -> Any:
        return models_of(task).load(self.settings(task), runtime or self.runtime)

    def shared(self) -> Shared:
        runtime = self.runtime
        camera = FrontCamera(self.camera, lambda: self.model("lane", runtime).detector)
        return Shared(runtime, camera)

    def runner(self, task: str, shared: Shared | None = None) -> Runner:
        estimator = find_task(task).estimator(self.settings(task), shared or self.shared())
        return Runner(estimator, streams_of([task]))

    def _chosen(self, kind: type[P], task: str = "") -> P:
        names = {name: full_name(task, name) for name in kind.declarations()}
        return kind(**{n: self.values[full] for n, full in names.items() if full in self.values})
