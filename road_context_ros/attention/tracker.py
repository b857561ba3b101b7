"""Following the driver's face from frame to frame, and never a passenger's."""

from collections import deque
from collections.abc import Mapping

from road_context_ros.camera.face_finder import FINE_SEARCH_SIDE, Face, FaceFinder
from road_context_ros.camera.face_views import box_size, is_near
from road_context_ros.core.stamps import SECOND, Stamp
from road_context_ros.core.types import Array

SEARCH_PERIOD = SECOND
"""While a face is followed, the whole image is searched only this often."""
SURROUNDINGS_PERIOD = 9 * SECOND // 100
"""A phone comes and goes slowly, so the view round the face is run at about 10 Hz."""
RIVAL_MARGIN, RIVAL_SEARCHES = 1.15, 3
"""Hysteresis: another face takes over by ranking this much higher, in so many searches running."""
MIN_SIZE_RATIO, SEAT_KEPT = 0.7, 10 * SECOND
"""For this long after the driver is lost, a much smaller face elsewhere is not taken for them."""
MAX_PASSENGERS = 4


class FaceTracker:
    """A face that is seen beside the driver's is a passenger's, also while the driver is hidden."""

    def __init__(self, finder: FaceFinder) -> None:
        self._finder = finder
        self._shape: tuple[int, ...] = ()
        self._box: Array | None = None
        self._passengers: deque[Array] = deque(maxlen=MAX_PASSENGERS)
        self._surroundings: Mapping[str, Array] | None = None
        self._seen = self._next_search = self._next_surroundings = self._outranked = 0

    def step(self, stamp: Stamp, gray: Array) -> Face | None:
        if gray.shape != self._shape:
            self._shape, self._box = gray.shape, None
            self._passengers.clear()
        face = None if self._box is None else self._follow(stamp, gray, self._box)
        if face and self._is_passenger(stamp, face.box):
            face = None
        due = stamp >= self._next_search
        if due or face is None:
            faces = self._finder.find(gray, followed=face)
            if due:
                self._next_search = stamp + SEARCH_PERIOD
                if not faces:
                    faces = self._finder.find(gray, (FINE_SEARCH_SIDE,))
            face = face or next((f for f in faces if not self._is_passenger(stamp, f.box)), None)
            if face:
                face = self._driver_among(face, faces, gray)
        if face:
            self._box, self._seen = face.box, stamp
        self._surroundings = face.surroundings if face else None
        return face

    def _follow(self, stamp: Stamp, gray: Array, box: Array) -> Face | None:
        if stamp >= self._next_surroundings:
            self._surroundings, self._next_surroundings = None, stamp + SURROUNDINGS_PERIOD
        return self._finder.fit(gray, box, surroundings=self._surroundings)

    def _is_passenger(self, stamp: Stamp, box: Array) -> bool:
        if self._box is None or is_near(box, self._box):
            return False
        small = box_size(box) < MIN_SIZE_RATIO * box_size(self._box)
        known = any(is_near(box, other, reach=0.8) for other in self._passengers)
        return known or (small and stamp - self._seen < SEAT_KEPT)

    def _driver_among(self, followed: Face, faces: list[Face], gray: Array) -> Face:
        others = [face for face in faces if face is not followed]
        bar = RIVAL_MARGIN * self._finder.rank(followed.box, gray)
        outranked = faces[0] is not followed and self._finder.rank(faces[0].box, gray) > bar
        self._outranked = self._outranked + 1 if outranked else 0
        if self._outranked >= RIVAL_SEARCHES:
            followed, others[0], self._outranked = others[0], followed, 0
        if others:
            self._passengers.clear()
            self._passengers.extend(face.box for face in others)
        return followed
