"""The alert levels that closed eyes call for."""

import math

from road_context_ros.core.results import Alert, DriverAttention
from road_context_ros.driver.settings import AlertSettings

MIN_OPEN = 0.15
"""Seconds. Eyes that seem open for less are taken as misread."""
MAX_UNSEEN = 1.0
DOUBTFUL_WEIGHT = 0.5


def perclos_level(face: DriverAttention | None, settings: AlertSettings) -> Alert:
    share = face.perclos if face else math.nan
    return Alert((share >= settings.perclos_notice) + (share >= settings.perclos_warning))


class EyeClosure:
    """How long the eyes have been shut. Only time between two frames that show it counts."""

    def __init__(self, settings: AlertSettings) -> None:
        self._settings = settings
        self._open = self._unseen = self.seconds = 0.0
        self.closed = False

    def step(self, duration: float, face: DriverAttention | None, *, away: bool) -> None:
        before, self.closed = self.closed, face is not None and face.eyes_closed > 0.5
        if face is None or math.isnan(face.eyes_closed):
            self._unseen += duration
        elif self.closed:
            self._open = self._unseen = 0.0
            # Lids are low in a yawn and in a glance down, too.
            doubtful = away or face.yawning > 0.5
            self.seconds += before * duration * (DOUBTFUL_WEIGHT if doubtful else 1)
        else:
            self._open += duration
        if self._open >= MIN_OPEN or self._unseen >= MAX_UNSEEN:
            self.seconds = 0.0

    @property
    def level(self) -> Alert:
        shut = round(self.seconds, 6) if self.closed else 0
        if shut >= self._settings.closed_critical:
            return Alert.CRITICAL
        return Alert.WARNING if shut >= self._settings.closed_warning else Alert.NONE
