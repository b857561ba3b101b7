"""The driver task's result."""

from dataclasses import dataclass, field
from enum import IntEnum

from road_context_ros.core.results.base import Classified, Label
from road_context_ros.core.types import Array


class Activity(Label):
    UNKNOWN = 0
    SAFE = 1
    TEXTING_RIGHT = 2
    PHONE_RIGHT = 3
    TEXTING_LEFT = 4
    PHONE_LEFT = 5
    RADIO = 6
    DRINKING = 7
    REACHING_BEHIND = 8
    HAIR_MAKEUP = 9
    TALKING = 10


class Alert(IntEnum):
    NONE = 0
    NOTICE = 1
    WARNING = 2
    CRITICAL = 3


class AlertCause(IntEnum):
    NONE = 0
    LONG = 1
    REPEATED = 2
    LOOKING_AWAY = 3
    PHONE = 4
    EYES_CLOSED = 5
    DROWSY = 6


@dataclass(frozen=True, kw_only=True)
class DriverState(Classified):
    """What the driver is doing, and whether to warn them."""

    task = "driver"
    topic = "road_context/driver_state"
    activity: Activity
    alert: Alert
    alert_cause: AlertCause
    time_distracted: float
    camera_unusable: bool
    activation: Array | None = field(default=None, compare=False, repr=False)
    """Where the model looked: a small uint8 grid over the image. Not in the message."""
    face_seen: bool = field(default=False, compare=False, repr=False)
    """In the message, only `reason` tells it."""

    @property
    def reason(self) -> str:
        working = "; the alert works from the face" if self.status and self.face_seen else ""
        return self.status.reason + working

    @property
    def label(self) -> Activity:
        return self.activity
