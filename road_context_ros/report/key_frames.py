"""A few images that tell a drive: the first of each situation, and the rest spread out."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.report.page import thumbnail
from road_context_ros.report.privacy import MayShow
from road_context_ros.report.timeline import State

MAX_KEPT = 12
MIN_PAUSE = 2.0
RETRY_PAUSE = 0.2


class KeyFrame(NamedTuple):
    time: float
    states: Sequence[State]
    is_first: bool
    image: str


class KeyFrames:
    """Keeps up to MAX_KEPT thumbnails of one camera."""

    def __init__(self, may_show: MayShow) -> None:
        self.withheld = False
        self._may_show, self._retry = may_show, 0.0
        self.kept: list[KeyFrame] = []
        self._seen: set[State] = set()
        self._due = 0.0

    def offer(
        self, time: float, image: CameraImage, drawn: CameraImage, states: Sequence[State]
    ) -> None:
        """Perhaps keep `drawn`, which is `image` with the results on it."""
        is_first = not self._seen.issuperset(states)
        if time < self._retry or (not is_first and time < self._due):
            return
        with suppress(InputError):  # A damaged frame that no task looked at.
            if not self._may_show(image):
                self.withheld, self._retry = True, time + RETRY_PAUSE
                return
            self.kept.append(KeyFrame(time, states, is_first, thumbnail(drawn)))
            self._seen.update(states)
            self._due = time + max(MIN_PAUSE, time / MAX_KEPT)
        if len(self.kept) > MAX_KEPT:
            del self.kept[min(range(1, MAX_KEPT), key=self._worth)]

    def _worth(self, index: int) -> tuple[bool, float]:
        before, frame, after = self.kept[index - 1 : index + 2]
        return frame.is_first, after.time - before.time
