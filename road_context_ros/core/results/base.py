"""What every result has."""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import ClassVar, NamedTuple

from road_context_ros.core.stamps import Stamp
from road_context_ros.core.status import Status


class Label(IntEnum):
    """A class: 0 is UNKNOWN, and class n has the probability at index n - 1."""

    @property
    def text(self) -> str:
        return self.name.lower().removeprefix("level_")

    @classmethod
    def texts(cls) -> tuple[str, ...]:
        return tuple(label.text for label in cls if label)


class Side(IntEnum):
    """A side of the vehicle."""

    NONE = 0
    LEFT = 1
    RIGHT = 2


class Point(NamedTuple):
    """Metres in the base frame, or pixels."""

    x: float = math.nan
    y: float = math.nan
    z: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Result:
    """What an estimator returns, with the stamp of the input that it is about."""

    task: ClassVar[str]
    topic: ClassVar[str]
    secondary: ClassVar[bool] = False
    """It is published and recorded beside its task's main result, and not returned or printed."""
    stamp: Stamp
    frame_id: str = ""


@dataclass(frozen=True, kw_only=True)
class StatusResult(Result):
    """A result that may have no answer, and then says why."""

    status: Status

    @property
    def reason(self) -> str:
        return self.status.reason


@dataclass(frozen=True, kw_only=True)
class Classified(StatusResult):
    """A result that is one class of several."""

    confidence: float
    probabilities: tuple[float, ...]

    @property
    def label(self) -> Label:
        raise NotImplementedError
