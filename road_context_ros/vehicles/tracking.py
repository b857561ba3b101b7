"""Following boxes from frame to frame, by their stamps."""

from dataclasses import dataclass, field
from itertools import count

import numpy as np

from road_context_ros.camera.boxes import box_iou
from road_context_ros.camera.detector import FAMILY_OF
from road_context_ros.core.results import ObjectClass
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.types import Array
from road_context_ros.vehicles.ranging import Range

MIN_IOU = 0.2
# Boxes are compared this much larger, so that small and quick ones still overlap.
MARGIN = 0.25
WITHIN, MIN_PART = 0.8, 0.15
SPEED_TIME = 0.2
LONGEST_GUESS = 0.4
"""Seconds for which a hidden box is thought to keep its speed."""
MAX_IDS = 2**32


@dataclass
class Track:
    number: int
    box: Array
    seen: Stamp
    score: float = 0.0
    speed: Array = field(default_factory=lambda: np.zeros(2))
    """Of the box's centre, in pixels a second."""
    votes: list[float] = field(default_factory=lambda: [0.0] * len(ObjectClass))
    range: Range = field(default_factory=Range)

    @property
    def object_class(self) -> ObjectClass:
        return ObjectClass(self.votes.index(max(self.votes)))

    def take(self, stamp: Stamp, detection: Array) -> None:
        if (elapsed := seconds(stamp - self.seen)) > 0:
            moved = detection[:4] - self.box
            share = elapsed / (elapsed + SPEED_TIME)
            self.speed += share * ((moved[:2] + moved[2:]) / (2 * elapsed) - self.speed)
        self.box, self.seen, self.score = detection[:4], stamp, float(detection[4])
        self.votes[int(detection[5])] += self.score


class Tracker:
    """A confident box starts a track, and a doubtful one may only carry one on."""

    def __init__(self, *, starting_score: float, memory: float) -> None:
        self._starting_score, self._memory = starting_score, memory
        self._numbers = count(1)
        self.reset()

    def reset(self) -> None:
        """Numbers go on rising, so that none is given to two objects."""
        self._tracks: list[Track] = []
        self._stamp = 0

    def step(self, stamp: Stamp, detections: Array) -> list[Track]:
        """The tracks that are seen in these detections, which come with the best first."""
        self._tracks = [
            track
            for track in self._tracks
            if track.seen == self._stamp or seconds(stamp - track.seen) <= self._memory
        ]
        self._stamp = stamp
        detections = _without_parts(detections)
        matches = self._match(stamp, detections)
        seen = []
        for index, detection in enumerate(detections):
            track = matches.get(index)
            if track is None and detection[4] >= self._starting_score:
                track = Track(next(self._numbers) % MAX_IDS, detection[:4], stamp)
                self._tracks.append(track)
            if track is not None:
                track.take(stamp, detection)
                seen.append(track)
        return seen

    def _match(self, stamp: Stamp, detections: Array) -> dict[int, Track]:
        if not (self._tracks and len(detections)):
            return {}
        ahead = np.array([[min(seconds(stamp - t.seen), LONGEST_GUESS)] for t in self._tracks])
        moves = np.tile(ahead * [track.speed for track in self._tracks], 2)
        expected = moves + [track.box for track in self._tracks]
        fits = box_iou(_grown(detections[:, :4]), _grown(expected))
        families = FAMILY_OF[[track.object_class for track in self._tracks]]
        fits *= FAMILY_OF[detections[:, 5].astype(int), np.newaxis] == families
        boxes, tracks = np.nonzero(fits > MIN_IOU)
        # Confident boxes choose first, and tracks that were just seen before those that hid.
        merits = fits[boxes, tracks] + (detections[boxes, 4] >= self._starting_score)
        order = np.argsort(ahead[tracks, 0] / 2 - merits)
        matches: dict[int, int] = {}
        for box, track in zip(boxes[order].tolist(), tracks[order].tolist(), strict=True):
            if box not in matches and track not in matches.values():
                matches[box] = track
        return {box: self._tracks[track] for box, track in matches.items()}


def _without_parts(detections: Array) -> Array:
    """Of two like boxes, one within the other and not far smaller, keep the better."""
    areas = (detections[:, 2:4] - detections[:, :2]).prod(axis=1)
    ratios = np.minimum.outer(areas, areas) / np.maximum.outer(areas, areas)
    families = FAMILY_OF[detections[:, 5].astype(int)]
    # A box wholly within another overlaps it by just the ratio of their areas.
    nested = (box_iou(detections, detections) > WITHIN * ratios) & (ratios > MIN_PART)
    bettered = np.tril(nested & np.equal.outer(families, families), -1).any(axis=1)
    return detections.compress(~bettered, axis=0)


def _grown(boxes: Array) -> Array:
    margin = MARGIN * (boxes[:, 2:] - boxes[:, :2])
    return np.asarray(boxes + np.hstack([-margin, margin]))
