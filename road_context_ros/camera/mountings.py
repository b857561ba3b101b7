"""The camera's and the radar's mountings, from /tf_static and the parameters that override it."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import reduce

import numpy as np

from road_context_ros.camera.extrinsics import CameraParameters
from road_context_ros.camera.projection import OPTICAL_AXES
from road_context_ros.core.mounting import CAMERA_MOUNTING, RADAR_MOUNTING, Mounting
from road_context_ros.core.parameters import Value
from road_context_ros.core.samples import Sample, Transforms
from road_context_ros.core.streams import DETECTIONS, FRONT, FRONT_INFO, RADAR, Stream
from road_context_ros.core.types import Array

CAMERA_STREAMS = (FRONT, DETECTIONS, FRONT_INFO)
"""Each names the front camera's frame. The first whose frame TF knows is used."""
FOOTPRINT = "base_footprint"
"""REP 120's frame on the ground, for robots whose base frame is above it."""
MIN_HEIGHT = 0.05
"""Metres. A camera that TF puts lower has a base frame that is not on the road."""
MAX_DISAGREEMENT = 0.01
"""Metres or radians by which a parameter may differ from TF without a notice."""


class TransformTree:
    """Static transforms. As in tf2, a child's newest transform replaces the one before."""

    def __init__(self) -> None:
        self.poses: dict[str, tuple[str, Array]] = {}

    def lookup(self, target: str, source: str) -> Array | None:
        """The 4x4 pose of the frame `source` in `target`, if valid transforms join them."""
        (ours, up), (theirs, down) = self._ancestry(target), self._ancestry(source)
        common = next((frame for frame in theirs if frame in ours), None)
        if common is None:
            return None
        target_pose, source_pose = (
            reduce(lambda pose, parent: parent @ pose, poses[: frames.index(common)], np.eye(4))
            for frames, poses in ((ours, up), (theirs, down))
        )
        if not np.isfinite([target_pose, source_pose]).all():
            return None
        return np.asarray(np.linalg.inv(target_pose) @ source_pose)

    def _ancestry(self, frame: str) -> tuple[list[str], list[Array]]:
        """The frames from `frame` up to its root, and each one's pose in the next."""
        frames, poses = {frame: None}, []
        while frame in self.poses and self.poses[frame][0] not in frames:
            frame, pose = self.poses[frame]
            frames[frame] = None
            poses.append(pose)
        return list(frames), poses


class Mountings:
    """Follows /tf_static and the sensors' frame ids, and gives each sample its mounting."""

    def __init__(self, values: Mapping[str, Value]) -> None:
        self._tree = TransformTree()
        self._frames: dict[Stream, str] = {}
        self.configure(values)

    def configure(self, values: Mapping[str, Value]) -> None:
        """`values` are the parameters that the user has set. Each wins over TF, a 0 too."""
        self._base = str(values.get("base_frame", CameraParameters.base_frame)).lstrip("/")
        self._values = values
        self._update()

    def locate(self, sample: Sample) -> Sample:
        """Learn from a sample, and give it back with its sensor's mounting."""
        if isinstance(sample, Transforms):
            self._tree.poses.update(sample.poses)
            self._update()
        if sample.stream not in (*CAMERA_STREAMS, RADAR):
            return sample
        if self._frames.get(sample.stream) != (frame := sample.frame_id.lstrip("/")):
            self._frames[sample.stream] = frame
            self._update()
        return replace(sample, mounting=self._radar if sample.stream is RADAR else self._camera)

    def notices(self, streams: Collection[Stream]) -> list[str]:
        """What of TF is not used, for a task that reads `streams`."""
        return [notice for stream, notice in self._notices if stream in streams]

    def _update(self) -> None:
        self._notices: list[tuple[Stream, str]] = []
        frames = [frame for stream in CAMERA_STREAMS if (frame := self._frames.get(stream))]
        found = next(filter(None, (self._from_tf(frame, camera=True) for frame in frames)), None)
        if found and not found.height and "camera_height" not in self._values:
            cause = f"/tf_static puts the camera no higher than {self._base}"
            self._notices.append((FRONT_INFO, f"{cause}, so it is estimated; set camera_height"))
        self._camera = self._overridden(FRONT_INFO, frames[:1], found, Mounting(), CAMERA_MOUNTING)

        frames = [frame] if (frame := self._frames.get(RADAR)) else []
        found = self._from_tf(frame, camera=False) if frame else None
        below_camera = Mounting(self._camera.x, self._camera.y)
        self._radar = self._overridden(RADAR, frames, found, below_camera, RADAR_MOUNTING)

    def _overridden(
        self,
        stream: Stream,
        frames: list[str],
        found: Mounting | None,
        default: Mounting,
        fields: Mapping[str, str],
    ) -> Mounting:
        given = {name: float(self._values[name]) for name in fields if name in self._values}
        if found:
            if differing := [
                name
                for name, value in given.items()
                if abs(value - getattr(found, fields[name])) > MAX_DISAGREEMENT
            ]:
                self._notices.append(
                    (stream, f"/tf_static is overridden by {', '.join(differing)}")
                )
        elif frames and self._tree.poses and not given:
            cause = f"/tf_static does not join {frames[0]} to {self._base}"
            self._notices.append((stream, f"{cause}, so that sensor's mounting is guessed"))
        return (found or default)._replace(**{fields[name]: v for name, v in given.items()})

    def _from_tf(self, frame: str, *, camera: bool) -> Mounting | None:
        # A driver that stamps with the base frame says nothing of where a camera is.
        if (camera and frame == self._base) or (
            pose := self._tree.lookup(self._base, frame)
        ) is None:
            return None
        axes = pose[:3, :3]
        if camera and _is_optical(frame, axes):
            axes = axes @ OPTICAL_AXES.T
        footprint = self._tree.lookup(self._base, self._base.rpartition("base_")[0] + FOOTPRINT)
        x, y, z = pose[:3, 3].tolist()
        height = z - (0.0 if footprint is None else float(footprint[2, 3]))
        return Mounting(x, y, height if height >= MIN_HEIGHT else 0.0, *_roll_pitch_yaw(axes))


def _is_optical(frame: str, axes: Array) -> bool:
    """Whether z looks out of the lens. Many drivers name a body frame, whose z is up."""
    x_up, y_up, z_up = axes[2].tolist()
    if "optical" in frame:
        return bool(z_up < math.sqrt(0.5))
    return bool(abs(y_up) > abs(z_up) or abs(x_up) > 0.95)  # Level, or on its side.


def _roll_pitch_yaw(axes: Array) -> tuple[float, float, float]:
    (xx, _, _), (yx, _, _), (zx, zy, zz) = axes.tolist()
    return math.atan2(zy, zz), math.atan2(-zx, math.hypot(xx, yx)), math.atan2(yx, xx)
