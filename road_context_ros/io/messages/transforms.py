"""Transforms from a TFMessage."""

from typing import Any

import numpy as np

from road_context_ros.core.types import Array


def read_transforms(message: Any) -> dict[str, tuple[str, Array]]:
    """For each child frame, its parent and its 4x4 pose there. ROS 1's leading slash is dropped."""
    return {
        link.child_frame_id.lstrip("/"): (link.header.frame_id.lstrip("/"), _matrix(link.transform))
        for link in message.transforms
    }


def _matrix(transform: Any) -> Array:
    """NaN for a transform that is not valid, so that it spoils only the frames below it."""
    shift, turn = transform.translation, transform.rotation
    vector, pose = np.array([turn.x, turn.y, turn.z]), np.eye(4)
    cross = np.cross(np.eye(3), vector)
    with np.errstate(all="ignore"):
        pose[:3, :3] += 2 * (turn.w * cross + cross @ cross) / (turn.w * turn.w + vector @ vector)
    pose[:3, 3] = shift.x, shift.y, shift.z
    return pose
