"""A parameter is declared once, as a dataclass field. ROS, the CLI and the docs read it there."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Any, TypeAlias, TypeVar

from road_context_ros.core.errors import InputError

Value: TypeAlias = bool | int | float | str
T = TypeVar("T", bool, int, float, str)


@dataclass(frozen=True)
class Declaration:
    """A parameter's default, which gives its type, and the values that it may take."""

    default: Value
    description: str
    limits: tuple[float, float] | None
    choices: tuple[str, ...]

    def checked(self, name: str, value: object) -> Any:
        kind = type(self.default)
        if kind is float and type(value) is int:
            value = float(value)
        if type(value) is not kind:
            raise InputError(f"{name} must be of type {kind.__name__}, not {value!r}")
        if isinstance(value, int | float):
            low, high = self.limits or (-math.inf, math.inf)
            if not low <= value <= high:
                raise InputError(f"{name} must be from {low:g} to {high:g}, not {value!r}")
        if self.choices and value not in self.choices:
            raise InputError(f"{name} must be one of {', '.join(self.choices)}, not {value!r}")
        return value


def parameter(
    default: T,
    description: str,
    *,
    limits: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
) -> T:
    declaration = Declaration(default, description, limits, choices)
    return field(default=default, metadata={"declaration": declaration})


def likely_meant(name: str, known: Iterable[str]) -> str | None:
    """The known parameter that `name` misspells, or gives with a wrong or missing task."""
    known = list(known)
    field_name = name.rpartition(".")[2]
    moved = (other for other in known if other.rpartition(".")[2] == field_name)
    return next(iter(get_close_matches(name.lower(), known, 1, 0.8)), None) or next(moved, None)


def unknown_parameter(name: str, known: Iterable[str]) -> str:
    """The line that names a parameter which does not exist."""
    meant = likely_meant(name, known)
    advice = f"did you mean {meant}?" if meant else "docs/parameters.md lists them"
    return f"there is no parameter {name!r}; {advice}"


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """A group of parameters, each of which is checked when the group is made."""

    def __post_init__(self) -> None:
        for name, declaration in self.declarations().items():
            object.__setattr__(self, name, declaration.checked(name, getattr(self, name)))

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        return {member.name: member.metadata["declaration"] for member in fields(cls)}


@dataclass(frozen=True, kw_only=True)
class Settings(Parameters):
    """A task's parameters. Users name each as `<task>.<field>`."""

    model: str = parameter("", "Model folder. Empty for the default model.")
