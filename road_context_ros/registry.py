"""The tasks that exist, and their parameters by the names that users type."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any

from road_context_ros.camera.extrinsics import CameraParameters
from road_context_ros.core.errors import InputError
from road_context_ros.core.parameters import Declaration, Settings, Value
from road_context_ros.core.runner import Runner
from road_context_ros.core.streams import Stream
from road_context_ros.inference.runtime import Runtime
from road_context_ros.task import Task

FRONT_TASKS = ("road_type", "narrowing", "vehicles", "lane")
TASKS = (*FRONT_TASKS, "driver", "passage")


@cache
def find_task(name: str) -> Task[Any]:
    if name not in TASKS:
        raise InputError(f"there is no task {name!r}; choose from {', '.join(TASKS)}")
    task: Task[Any] = import_module(f"road_context_ros.{name}.task").TASK
    return task


def streams_of(tasks: Iterable[str]) -> tuple[Stream, ...]:
    return tuple(dict.fromkeys(stream for name in tasks for stream in find_task(name).streams))


def fed_by(streams: Iterable[Stream], tasks: Iterable[str] = TASKS) -> list[str]:
    """Those of `tasks` that can run on `streams`."""
    driving = {stream for stream in streams if not stream.optional}
    return [name for name in tasks if driving.intersection(find_task(name).streams)]


def nodes_for(tasks: Iterable[str]) -> list[str]:
    """The executables that run `tasks` in the fewest processes."""
    return list(dict.fromkeys("front_camera" if name in FRONT_TASKS else name for name in tasks))


def full_name(task: str, name: str) -> str:
    return name if name in CameraParameters.declarations() else f"{task}.{name}"


def declarations(tasks: Iterable[str] = TASKS) -> dict[str, Declaration]:
    return Runtime.declarations() | {
        full_name(task, name): declaration
        for task in tasks
        for name, declaration in find_task(task).settings.declarations().items()
    }


@dataclass(frozen=True)
class Configuration:
    values: Mapping[str, Value] = field(default_factory=dict)
    """By full name, such as `threads` or `driver.model`. The rest keep their defaults."""

    def __post_init__(self) -> None:
        for name, value in self.values.items():
            declaration_of(name).checked(name, value)

    @property
    def runtime(self) -> Runtime:
        return Runtime(**self._chosen({name: name for name in Runtime.declarations()}))

    def settings(self, task: str) -> Settings:
        kind: type[Settings] = find_task(task).settings
        return kind(**self._chosen({name: full_name(task, name) for name in kind.declarations()}))

    def _chosen(self, full_names: Mapping[str, str]) -> dict[str, Any]:
        return {name: self.values[full] for name, full in full_names.items() if full in self.values}

    def runner(self, name: str) -> Runner:
        task = find_task(name)
        return Runner(task.estimator(self.settings(name), self.runtime), task.streams)


def declaration_of(name: str) -> Declaration:
    task = name.partition(".")[0]
    known = declarations([task] if task in TASKS else []) | CameraParameters.declarations()
    if name not in known:
        raise InputError(f"there is no parameter {name!r}; docs/parameters.md lists them")
    return known[name]
