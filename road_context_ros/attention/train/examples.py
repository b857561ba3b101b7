"""A grey picture with all that is known of the face in it."""

import math
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from road_context_ros.camera.face_views import box_centre, box_size
from road_context_ros.core.types import Array


class Eye(IntEnum):
    UNLABELLED = -1
    OPEN = 0
    CLOSED = 1
    HIDDEN = 2


def _no_boxes() -> Array:
    return np.empty((0, 4))


@dataclass(kw_only=True)
class FaceExample:
    """Boxes are x0, y0, x1, y1 in pixels. NaN is unlabelled. Left and right are the picture's."""

    image: Array
    source: str
    faces: Array = field(default_factory=_no_boxes)
    """The labels below are of the first."""
    doubtful: Array = field(default_factory=_no_boxes)
    """Boxes that may or may not be faces."""
    false_faces: Array = field(default_factory=_no_boxes)
    """Hard negatives: what an earlier round took for faces."""
    landmarks: Array = field(default_factory=lambda: np.full((4, 2), np.nan))
    """The left eye, the right eye, the tip of the nose and the mouth."""
    pose: Array = field(default_factory=lambda: np.full(3, np.nan))
    """Yaw, pitch and roll in radians."""
    eyes: tuple[Eye, Eye] = (Eye.UNLABELLED, Eye.UNLABELLED)
    yawning: float = math.nan
    phone: float = math.nan
    phones: Array = field(default_factory=_no_boxes)
    hands: Array = field(default_factory=_no_boxes)
    """Hands that hold no phone."""

    def is_background(self, centre: Array, size: float) -> bool:
        """Whether a face of this size here would be clear of all that may be faces."""
        boxes = (*self.faces, *self.doubtful)
        return all(abs(box_centre(b) - centre).max() > 0.35 * (size + box_size(b)) for b in boxes)
