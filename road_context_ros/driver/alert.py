"""When to warn the driver. Modelled on Euro NCAP and openpilot, which measure gaze, not posture."""

import math
from collections import defaultdict, deque
from dataclasses import replace

from road_context_ros.core.results import Activity, Alert, AlertCause, DriverAttention, Side
from road_context_ros.core.speed import LastMotion
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.driver.distraction import Distraction, from_activity, from_phone, from_pose
from road_context_ros.driver.drowsiness import EyeClosure, perclos_level
from road_context_ros.driver.settings import AlertSettings

MIN_SPELL = 0.5
"""Seconds. A shorter spell of either attention or distraction may be a misread frame."""
MAX_STEP = 1.0
"""A frame vouches for no more seconds than this, however late the next one is."""
MIRROR_GLANCE = 1.2
"""So many seconds of each look to the side are part of driving, and do not add up."""
INDIRECT_CALM = 0.2
"""The rate at which attention counts against an eye alert while the eyes are hidden."""
PROFILE_YAW = math.radians(50)
EYE_CAUSES = (AlertCause.EYES_CLOSED, AlertCause.DROWSY)


def _is_side_view(activity: Activity, face: DriverAttention) -> bool:
    """From there open eyes often look shut. Until the pose is learned, a known activity tells."""
    return bool(activity) if math.isnan(face.usual_yaw) else abs(face.usual_yaw) > PROFILE_YAW


class DistractionAlert:
    """Step it with each frame; read `level`, `cause`, `time_distracted` and `camera_unusable`.

    Only time between two frames that show the face or the activity counts, so losing sight of the
    driver neither raises nor clears an alert.
    """

    def __init__(self, settings: AlertSettings) -> None:
        self._settings = settings
        self.motion = LastMotion()
        self._eyes = EyeClosure(settings)
        self._stamp: Stamp | None = None
        self._last_seen: Stamp | None = None
        self._previous: Distraction | None = None
        self._side = Side.NONE
        self._recent: deque[tuple[Stamp, AlertCause, float]] = deque()
        self._recent_sums: defaultdict[AlertCause, float] = defaultdict(float)
        self._attentive = self._calm = self._weighted = self._distracted = 0.0
        self.level, self.cause = Alert.NONE, AlertCause.NONE
        self.camera_unusable = False

    @property
    def time_distracted(self) -> float:
        eyes = self._eyes.seconds
        return max(self._distracted, eyes if eyes >= MIN_SPELL else 0.0)

    def step(self, stamp: Stamp, activity: Activity, face: DriverAttention | None = None) -> None:
        """`face` is None where none is seen."""
        if face and _is_side_view(activity, face):
            face = replace(face, eyes_closed=math.nan, perclos=math.nan)
        duration = 0.0 if self._stamp is None else min(seconds(stamp - self._stamp), MAX_STEP)
        before, now = self._previous, self._distraction(stamp, activity, face)
        self._stamp, self._previous = stamp, now
        if now is not None or self._last_seen is None:
            self._last_seen = stamp
        self.camera_unusable = seconds(stamp - self._last_seen) >= self._settings.unusable_after
        if self.camera_unusable:
            self._end_distraction()
        if self.motion.speed(stamp) < self._settings.min_speed:
            self._stand_down()
            return
        away = now is not None and now.cause is AlertCause.LOOKING_AWAY
        self._eyes.step(duration, face, away=away)
        if now is None or before is None:
            return
        self._count(stamp, before, duration)
        if not before.weight and not self._eyes.closed:
            eyes_hidden = face is None or math.isnan(face.eyes_closed)
            self._calm += duration * (
                INDIRECT_CALM if eyes_hidden and self.cause in EYE_CAUSES else 1
            )
        self._raise(self._eyes.level, AlertCause.EYES_CLOSED)
        drowsy = perclos_level(face, self._settings)
        if now.weight and self._distracted >= MIN_SPELL:
            self._raise_if_due(now.cause)
        elif self._calm >= self._settings.hold:
            self.level, self.cause = Alert.NONE, AlertCause.NONE
        if drowsy > self.level:
            self.level, self.cause = drowsy, AlertCause.DROWSY

    def _distraction(
        self, stamp: Stamp, activity: Activity, face: DriverAttention | None
    ) -> Distraction | None:
        """The weightiest that is seen. A known activity tells phones and profiles better."""
        settings = self._settings
        seen = [from_activity(activity, settings)] if activity else []
        if face and not activity:
            seen.append(from_phone(face, settings))
        if face and not (activity is Activity.SAFE and _is_side_view(activity, face)):
            speed, yaw_rate = self.motion.speed(stamp), self.motion.yaw_rate(stamp)
            seen.append(from_pose(face, speed, yaw_rate, settings))
        return max(seen, key=lambda distraction: distraction.weight, default=None)

    def _count(self, now: Stamp, distraction: Distraction, duration: float) -> None:
        weight, cause, side = distraction
        if weight:
            if side and self._side and side is not self._side:
                self._end_distraction()  # From one side to the other, the eyes crossed the road.
            self._attentive, self._side = 0.0, side
            self._distracted += duration
            self._weighted += weight * duration
            if not side or self._distracted > MIRROR_GLANCE:
                self._recent.append((now, cause, weight * duration))
                self._recent_sums[cause] += weight * duration
        else:
            self._attentive += duration
            if self._attentive >= MIN_SPELL:
                self._end_distraction()
        while self._recent and seconds(now - self._recent[0][0]) >= self._settings.repeated_window:
            _, cause, amount = self._recent.popleft()
            self._recent_sums[cause] -= amount

    def _raise_if_due(self, present: AlertCause) -> None:
        sums = self._recent_sums
        commonest = max(sums, key=sums.__getitem__, default=present)
        repeated = AlertCause.REPEATED if commonest is AlertCause.LONG else commonest
        for timer, amount, cause in (
            (AlertCause.LONG, self._weighted, present),
            (AlertCause.REPEATED, sum(sums.values()), repeated),
        ):
            # Rounded, because many float steps add up to a hair under the level.
            due = sum(round(amount, 6) >= level for level in self._settings.levels(timer))
            self._raise(Alert(due), cause)

    def _raise(self, due: Alert, cause: AlertCause) -> None:
        if due:
            self._calm = 0.0
        if due > self.level or (due == self.level and self.cause is AlertCause.DROWSY):
            self.level, self.cause = due, cause

    def _end_distraction(self) -> None:
        self._distracted = self._weighted = 0.0

    def _stand_down(self) -> None:
        self._end_distraction()
        self._recent.clear()
        self._recent_sums.clear()
        self._eyes = EyeClosure(self._settings)
        self.level, self.cause = Alert.NONE, AlertCause.NONE
