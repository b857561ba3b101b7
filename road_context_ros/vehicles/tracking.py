"""One id for each road user: ByteTrack's association with buffered IoU, timed by stamps."""

from typing import NamedTuple

import numpy as np

from road_context_ros.camera.boxes import Boxes
from road_context_ros.camera.detector import FAMILY_OF
from road_context_ros.core.results import ObjectClass
from road_context_ros.core.types import Array

MAX_TRACKS = 256
MAX_ID = 2**32
WEAK_SHARE, WEAK_PERSON_SHARE = 0.5, 0.25
"""A track carries on through boxes of this share of the score that starts one."""
MIN_IOU, MIN_WEAK_IOU = 0.2, 0.3
BUFFER, BUFFER_RATE = 1.4, 1.0
"""Boxes are compared this many times as large, and more for each second that one was hidden."""
MAX_COVER, MAX_WEAK_COVER, MAX_NEW_PERSON_COVER = 0.85, 0.55, 0.4
"""The share of a box that a better one may cover. The detector splits people most readily."""
MIN_PART_AREA = 0.15
"""A smaller box inside another is a farther object, not a part of it."""
CENTRE_TIME, SIZE_TIME, VELOCITY_TIME = 0.015, 0.05, 0.2
"""Time constants of the alpha-beta filter on a box, in seconds."""
MAX_COAST = 1.0
"""Seconds for which a hidden box keeps its velocity."""


class Matches(NamedTuple):
    """The tracks that are seen in one frame, a row each."""

    slots: Array
    """Indices below MAX_TRACKS, under which other filters keep a track's state."""
    ids: Array
    classes: Array
    scores: Array
    boxes: Array
    """As detected."""
    smoothed: Array
    new: Array
    ages: Array

    def select(self, chosen: Array) -> "Matches":
        return Matches(*(column[chosen] for column in self))


class Tracker:
    """A confident box starts a track, and a weak one may only continue one."""

    def __init__(self, *, min_score: float, memory: float) -> None:
        self._min_score, self._memory = min_score, memory
        self._next_id = 1
        self._ids = np.zeros(MAX_TRACKS, int)
        self._centres, self._sizes, self._velocities = np.zeros((3, MAX_TRACKS, 2))
        self._votes = np.zeros((MAX_TRACKS, len(ObjectClass)))
        self._born = np.zeros(MAX_TRACKS)
        self.reset()

    def reset(self) -> None:
        """Ids go on rising, so that none is given to two objects."""
        self._seen = np.full(MAX_TRACKS, -np.inf)
        self._time = 0.0

    def alive(self, time: float) -> Array:
        """The slots of the tracks that a frame at this time may continue."""
        return np.flatnonzero(self._seen >= min(time - self._memory, self._time))

    def step(self, time: float, detections: Boxes) -> Matches:
        """Take a frame's detections, the best first, and at most half of MAX_TRACKS."""
        shares = np.where(detections.classes == ObjectClass.PERSON, WEAK_PERSON_SHARE, WEAK_SHARE)
        detections = detections[detections.scores >= shares * self._min_score]
        strong = detections.scores >= self._min_score
        cover = _cover(detections)
        limits = np.where(strong, MAX_COVER, MAX_WEAK_COVER)[:, np.newaxis]
        whole = np.flatnonzero(~np.tril(cover > limits, -1).any(axis=1))
        detections, strong, cover = detections[whole], strong[whole], cover[whole][:, whole]
        centres, sizes, classes = detections.centres, detections.sizes, detections.classes

        slots = self._associate(time, centres, sizes, classes, strong)
        old = slots >= 0
        rivals = old | np.tri(len(old), k=-1, dtype=bool)
        crowded = ((cover > MAX_NEW_PERSON_COVER) & rivals).any(axis=1)
        new = strong & ~old & ~(crowded & (classes == ObjectClass.PERSON))
        self._update(time, slots[old], centres[old], sizes[old])
        if new.any():
            slots[new] = self._start(time, centres[new], sizes[new])
        self._time = time

        kept = old | new
        slots, detections = slots[kept], detections[kept]
        self._votes[slots, classes[kept]] += detections.scores
        centres, halves = self._centres[slots], self._sizes[slots] / 2
        return Matches(
            slots=slots,
            ids=self._ids[slots],
            classes=self._votes[slots].argmax(axis=1),
            scores=detections.scores,
            boxes=detections.xyxy,
            smoothed=np.hstack([centres - halves, centres + halves]),
            new=new[kept],
            ages=time - self._born[slots],
        )

    def _associate(
        self, time: float, centres: Array, sizes: Array, classes: Array, strong: Array
    ) -> Array:
        """Each detection's slot, or -1. Greedy: confident boxes and fresh tracks choose first."""
        alive = self.alive(time)
        hidden = (time - self._seen[alive]).clip(max=MAX_COAST)[:, np.newaxis]
        apart = abs(
            centres[:, np.newaxis] - self._centres[alive] - self._velocities[alive] * hidden
        )
        found, known = sizes[:, np.newaxis], self._sizes[alive]
        spans = (found + known) / 2 - apart / (BUFFER + BUFFER_RATE * hidden)
        shared = np.minimum(spans, np.minimum(found, known)).clip(0).prod(axis=2)
        iou = shared / (found.prod(axis=2) + known.prod(axis=1) - shared)
        iou *= FAMILY_OF[classes, np.newaxis] == FAMILY_OF[self._votes[alive].argmax(axis=1)]
        rows, columns = np.nonzero(iou > np.where(strong, MIN_IOU, MIN_WEAK_IOU)[:, np.newaxis])
        order = np.argsort(hidden[columns, 0] - iou[rows, columns] - strong[rows] / 2)
        slots, taken = [-1] * len(centres), set()
        for row, slot in zip(rows[order].tolist(), alive[columns[order]].tolist(), strict=True):
            if slots[row] < 0 and slot not in taken:
                slots[row] = slot
                taken.add(slot)
        return np.array(slots, int)

    def _update(self, time: float, slots: Array, centres: Array, sizes: Array) -> None:
        elapsed = (time - self._seen[slots, np.newaxis]).clip(1e-3)
        age = (self._seen - self._born)[slots, np.newaxis]
        expected = self._centres[slots] + self._velocities[slots] * elapsed.clip(max=MAX_COAST)
        correction = (centres - expected) * elapsed / (elapsed + CENTRE_TIME)
        self._centres[slots] = expected + correction
        self._velocities[slots] += correction / (elapsed + (age + elapsed).clip(max=VELOCITY_TIME))
        self._sizes[slots] += (sizes - self._sizes[slots]) * elapsed / (elapsed + SIZE_TIME)
        self._seen[slots] = time

    def _start(self, time: float, centres: Array, sizes: Array) -> Array:
        slots = np.argsort(self._seen)[: len(centres)]
        self._ids[slots] = (self._next_id + np.arange(len(slots))) % MAX_ID
        self._next_id += len(slots)
        self._centres[slots], self._sizes[slots] = centres, sizes
        self._velocities[slots] = self._votes[slots] = 0
        self._born[slots] = self._seen[slots] = time
        return slots


def _cover(detections: Boxes) -> Array:
    """For each pair of like boxes, their intersection over the smaller one's area."""
    low = np.maximum(detections.xyxy[:, np.newaxis, :2], detections.xyxy[:, :2])
    high = np.minimum(detections.xyxy[:, np.newaxis, 2:], detections.xyxy[:, 2:])
    shared = (high - low).clip(0).prod(axis=2)
    areas, families = shared.diagonal(), FAMILY_OF[detections.classes]
    smaller = np.minimum.outer(areas, areas)
    comparable = smaller > MIN_PART_AREA * np.maximum.outer(areas, areas)
    return np.asarray(shared / smaller * (comparable & np.equal.outer(families, families)))
