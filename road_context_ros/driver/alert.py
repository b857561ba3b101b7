"""When to warn the driver. Modelled on Euro NCAP and openpilot, which measure gaze, not posture."""

import math
from collections import deque
from dataclasses import dataclass

from road_context_ros.core.errors import InputError
from road_context_ros.core.parameters import Parameters, parameter
from road_context_ros.core.results import Activity, Alert, AlertCause
from road_context_ros.core.stamps import Stamp, seconds

# Seconds. A shorter spell of either attention or distraction may be a misread frame.
BLINK = 0.5
# A frame vouches for no more seconds than this, however late the next one is.
LONGEST_STEP = 1.0
SPEED_LIFETIME = 2.0


def _duration(default: float, description: str) -> float:
    return parameter(default, description, limits=(0.1, 600))


def _weight(default: float, activity: str) -> float:
    return parameter(default, f"Weighted seconds for each second of {activity}.", limits=(0, 10))


@dataclass(frozen=True, kw_only=True)
class AlertSettings(Parameters):
    # openpilot's three levels.
    long_notice: float = _duration(3.0, "Weighted seconds of one distraction for a notice.")
    long_warning: float = _duration(5.0, "The same, for a warning.")
    long_critical: float = _duration(11.0, "The same, for a critical alert.")
    # Euro NCAP: 10 s within 30 s. The higher levels are ours.
    repeated_window: float = _duration(30.0, "Seconds over which short distractions add up.")
    repeated_notice: float = _duration(10.0, "Weighted seconds in that window for a notice.")
    repeated_warning: float = _duration(15.0, "The same, for a warning.")
    repeated_critical: float = _duration(20.0, "The same, for a critical alert.")
    # Euro NCAP: 2 s past the state, from 20 km/h, and a bad camera reported within 10 s.
    hold: float = _duration(2.0, "Seconds of attention seen before an alert clears.")
    min_speed: float = parameter(
        5.5, "Known speed, in m/s, below which no alert is given.", limits=(0, 100)
    )
    unusable_after: float = _duration(8.0, "Seconds of UNKNOWN before the camera is unusable.")

    weight_texting: float = _weight(1.0, "texting")
    weight_phone: float = _weight(0.75, "a hand-held call")
    weight_radio: float = _weight(0.5, "working the radio")
    weight_drinking: float = _weight(0.5, "drinking")
    weight_reaching_behind: float = _weight(1.0, "reaching behind")
    weight_hair_makeup: float = _weight(0.5, "hair or make-up")
    # From the side, talking looks so like safe driving that any weight raises false alerts.
    weight_talking: float = _weight(0.0, "talking to a passenger")

    def __post_init__(self) -> None:
        super().__post_init__()
        for cause in (AlertCause.LONG, AlertCause.REPEATED):
            if (levels := self.levels(cause)) != sorted(levels):
                name = cause.name.lower()
                raise InputError(f"{name}_notice, _warning and _critical must rise, not {levels}")

    def levels(self, cause: AlertCause) -> list[float]:
        if cause is AlertCause.LONG:
            return [self.long_notice, self.long_warning, self.long_critical]
        return [self.repeated_notice, self.repeated_warning, self.repeated_critical]

    def weight(self, activity: Activity) -> float:
        if activity in {Activity.UNKNOWN, Activity.SAFE}:
            return 0.0
        either_hand = activity.text.removesuffix("_left").removesuffix("_right")
        return float(getattr(self, f"weight_{either_hand}"))


class DistractionAlert:
    """Step it with each activity; read `level`, `cause`, `time_distracted`, `camera_unusable`.

    Only time between two usable frames counts, so UNKNOWN neither raises nor clears an alert.
    """

    def __init__(self, settings: AlertSettings) -> None:
        self._settings = settings
        self._speed: tuple[Stamp, float] = (0, math.nan)
        self._previous: tuple[Stamp, Activity] | None = None
        self._last_seen: Stamp | None = None
        self._recent: deque[tuple[Stamp, float]] = deque()
        self._attentive = self._calm = 0.0
        self.level, self.cause = Alert.NONE, AlertCause.NONE
        self.time_distracted = self._weighted = 0.0
        self.camera_unusable = False

    def observe_speed(self, stamp: Stamp, speed: float) -> None:
        self._speed = (stamp, abs(speed))

    def step(self, stamp: Stamp, activity: Activity) -> None:
        since, before = self._previous or (stamp, Activity.UNKNOWN)
        self._previous = (stamp, activity)
        if activity or self._last_seen is None:
            self._last_seen = stamp
        self.camera_unusable = seconds(stamp - self._last_seen) >= self._settings.unusable_after
        if self.camera_unusable:
            self._end_distraction()
        if self._too_slow(stamp):
            self._end_distraction()
            self._recent.clear()
            self._clear()
        elif activity and before:
            self._count(stamp, before, min(seconds(stamp - since), LONGEST_STEP))
            if self._settings.weight(activity) and self.time_distracted >= BLINK:
                self._raise_if_due()
            elif self._calm >= self._settings.hold:
                self._clear()

    def _too_slow(self, now: Stamp) -> bool:
        measured, speed = self._speed
        return abs(seconds(now - measured)) <= SPEED_LIFETIME and speed < self._settings.min_speed

    def _count(self, now: Stamp, activity: Activity, duration: float) -> None:
        if weight := self._settings.weight(activity):
            self._attentive = 0.0
            self.time_distracted += duration
            self._weighted += weight * duration
            self._recent.append((now, weight * duration))
        else:
            self._attentive += duration
            self._calm += duration
            if self._attentive >= BLINK:
                self._end_distraction()
        while self._recent and seconds(now - self._recent[0][0]) >= self._settings.repeated_window:
            self._recent.popleft()

    def _raise_if_due(self) -> None:
        in_window = sum(amount for _, amount in self._recent)
        for cause, amount in ((AlertCause.LONG, self._weighted), (AlertCause.REPEATED, in_window)):
            # Rounded, because many float steps add up to a hair under the level.
            due = Alert(sum(round(amount, 6) >= level for level in self._settings.levels(cause)))
            if due:
                self._calm = 0.0
            if due > self.level:
                self.level, self.cause = due, cause

    def _end_distraction(self) -> None:
        self.time_distracted = self._weighted = 0.0

    def _clear(self) -> None:
        self.level, self.cause = Alert.NONE, AlertCause.NONE
