"""From each frame's boxes to road users in metres, with whatever other sensors there are."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from road_context_ros.camera.boxes import Boxes
from road_context_ros.camera.projection import Camera
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import ObjectClass, Vehicle
from road_context_ros.vehicles.expansion import ExpansionMeter
from road_context_ros.vehicles.fields import vehicle_fields
from road_context_ros.vehicles.heights import HeightFilter, depths_of
from road_context_ros.vehicles.motion import CameraCues, EgoMotion, Estimates, MotionFilter
from road_context_ros.vehicles.radar_fusion import RadarFusion, RadarScan
from road_context_ros.vehicles.radar_matching import Returns
from road_context_ros.vehicles.tracking import Matches, Tracker
from road_context_ros.vehicles.views import Views, rotation

MIN_STEP, MAX_STEP = 1e-3, 2.0
"""Seconds that the filters take to lie between two frames."""
MAX_LEARNED_YAW, YAW_SETTLING = 0.15, 10.0


class SideInputs(NamedTuple):
    """What may come with a frame's boxes. Metres are in the base frame."""

    image: CameraImage | None = None
    in_lane: bool = False
    """Both of the lane's lines are seen, so the horizon is well known."""
    speed: float = math.nan
    yaw_rate: float = math.nan
    returns: Returns | None = None
    """A scan that no frame has used."""
    scan_age: float = 0.0


class RoadUserTracker:
    """Associates boxes, and filters each track's height and motion. Times are in seconds."""

    def __init__(self, *, min_score: float, memory: float) -> None:
        self._tracker = Tracker(min_score=min_score, memory=memory)
        self._heights, self._motion = HeightFilter(), MotionFilter()
        self.reset()

    def reset(self) -> None:
        self._tracker.reset()
        self._expansion, self._radar = ExpansionMeter(), RadarFusion()
        self._time = -math.inf
        self._watched = 0.0
        self._ego: EgoMotion | None = None

    def notices(self) -> Sequence[str]:
        return self._radar.notices()

    def miss(self, time: float) -> None:
        """A frame could not be used, so every track is hidden."""
        self._tracker.step(time, Boxes.empty())

    def step(self, time: float, boxes: Boxes, camera: Camera, side: SideInputs) -> list[Vehicle]:
        """The road users that these boxes show, the highest score first."""
        elapsed, self._time = min(max(time - self._time, MIN_STEP), MAX_STEP), time
        self._watched += elapsed
        before, ego = self._ego, _ego_motion(camera, side.speed, side.yaw_rate)
        self._ego, alive = ego, self._tracker.alive(time)
        self._motion.predict(alive, elapsed, ego)
        self._radar.predict(alive, elapsed, ego.vx - before.vx if ego and before else 0)

        seen = self._tracker.step(time, boxes)
        standing = seen.classes != ObjectClass.TRAFFIC_LIGHT
        metres: Iterator[dict[str, Any]] = iter(())
        if standing.any():
            tracks = seen if standing.all() else seen.select(standing)
            metres = vehicle_fields(
                self._estimate(tracks, camera, side, elapsed), tracks, camera, ego
            )
        corners = seen.smoothed.clip(0, camera.intrinsics.size * 2)
        columns = (seen.ids, seen.classes, seen.scores, corners, seen.ages, standing)
        return [
            Vehicle(
                track_id=track_id,
                object_class=ObjectClass(kind),
                score=score,
                box=tuple(box),
                age=age,
                **(next(metres) if on_road else {}),
            )
            for track_id, kind, score, box, age, on_road in zip(
                *(c.tolist() for c in columns), strict=True
            )
        ]

    def _estimate(
        self, tracks: Matches, camera: Camera, side: SideInputs, elapsed: float
    ) -> Estimates:
        views = Views.of(tracks.boxes, camera)
        heights, variances = self._heights.step(tracks, views, camera, elapsed, side.in_lane)
        depths = depths_of(heights, tracks.classes, views, camera)
        expansion = self._expansion.step(self._time, side.image, tracks.ids, tracks.smoothed)
        cues = CameraCues(views, heights, variances, depths, *expansion)
        by_camera = self._motion.update(tracks, cues, elapsed, camera.yaw)
        scan = None
        if returns := side.returns:
            x, y = rotation(-self._settled_yaw(camera)) @ [
                returns.x - camera.x,
                returns.y - camera.y,
            ]
            scan = RadarScan(Returns(x, y, returns.doppler), side.scan_age)
        return self._radar.fuse(self._time, tracks, views, by_camera, scan)

    def _settled_yaw(self, camera: Camera) -> float:
        """A yaw that is learned from the lane is at first further out than no yaw at all."""
        learned = camera.approximate and abs(camera.yaw) < MAX_LEARNED_YAW
        return (
            camera.yaw * min(max(self._watched - MAX_STEP, 0) / YAW_SETTLING, 1)
            if learned
            else camera.yaw
        )


def _ego_motion(camera: Camera, speed: float, yaw_rate: float) -> EgoMotion | None:
    if math.isnan(speed):
        return None
    turning = 0.0 if math.isnan(yaw_rate) else yaw_rate
    vx, vy = rotation(camera.yaw).T @ (speed - turning * camera.y, turning * camera.x)
    return EgoMotion(vx, vy, turning, steered=not math.isnan(yaw_rate))
