"""Front frames in, Lane out."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import starmap

import numpy as np

from road_context_ros.camera.estimator import CameraEstimator
from road_context_ros.camera.front_camera import FrontCamera
from road_context_ros.camera.lane_detection import Edge
from road_context_ros.camera.projection import Camera
from road_context_ros.core.results import Lane, LaneEdge, Point, Side
from road_context_ros.core.samples import Frame, Reading, Sample
from road_context_ros.core.stamps import SECOND, Stamp
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array
from road_context_ros.lane.following import LaneFollower
from road_context_ros.lane.geometry import arc
from road_context_ros.lane.model import LaneEdges, LaneModel
from road_context_ros.lane.settings import LaneSettings

MIN_POINTS = 4
SPEED_LASTS = SECOND
LOOK_AHEAD_TIME = 0.8
"""Seconds of travel to look ahead, where that is further than `look_ahead`."""


class LaneEstimator(CameraEstimator[LaneEdges]):
    """Projects the lane's edges onto the road, follows them, and steers by pure pursuit."""

    model: LaneModel

    def __init__(self, settings: LaneSettings, camera: FrontCamera) -> None:
        self._settings, self._camera = settings, camera
        super().__init__(LaneModel(camera.load(), settings.min_confidence), settings)

    def reset(self) -> None:
        super().reset()
        self._follower = LaneFollower(self._settings.smoothing)
        self._speed: Reading | None = None

    def observe(self, sample: Sample) -> Sequence[Lane]:
        if isinstance(sample, Reading):
            self._speed = sample
        return ()

    def predict(self, frame: Frame) -> LaneEdges:
        return self.model.edges_of(self._camera.view(frame).lane)

    def answer(
        self, stamp: Stamp, prediction: LaneEdges, frame: Frame | None = None
    ) -> Sequence[Lane]:
        if frame is None or prediction.status not in (Status.OK, Status.UNCERTAIN):
            return [self._unknown(stamp, prediction.status)]
        return [self._measure(stamp, self._camera.view(frame).camera, prediction)]

    def _unknown(self, stamp: Stamp, status: Status) -> Lane:
        return Lane(stamp=stamp, frame_id=self._settings.base_frame, status=status)

    def _measure(self, stamp: Stamp, camera: Camera, detection: LaneEdges) -> Lane:
        settings = self._settings
        unseen = replace(
            self._unknown(stamp, Status.UNCERTAIN),
            image_width=camera.intrinsics.size[0],
            image_height=camera.intrinsics.size[1],
            approximate=camera.approximate,
        )
        seen, on_road = {}, {}
        for side, edge in ((Side.LEFT, detection.left), (Side.RIGHT, detection.right)):
            if edge:
                points = camera.to_road(edge.pixels)
                if (known := np.isfinite(points[:, 0])).sum() >= MIN_POINTS:
                    seen[side] = Edge(edge.pixels[known], edge.confidence)
                    on_road[side] = points[known]
        if not seen:
            return unseen

        geometry, sides = self._follower.step(stamp, on_road)
        edges = {side: _lane_edge(seen[side], on_road[side]) for side in sides}
        ahead = self._look_ahead(stamp)
        turn = geometry.pure_pursuit(ahead)
        path = arc(turn, ahead)
        pixels = camera.to_pixels(path)
        leaving = (
            side
            for side in sides
            if self._follower.is_leaving(side, settings.vehicle_width, settings.warning_time)
        )
        return replace(
            unseen,
            status=Status.OK,
            valid=True,
            left=edges.get(Side.LEFT, unseen.left),
            right=edges.get(Side.RIGHT, unseen.right),
            offset=geometry.offset,
            heading=geometry.heading,
            curvature=geometry.curvature,
            width=geometry.width if len(sides) == 2 else math.nan,
            steering_angle=math.atan(settings.wheelbase * turn),
            path=_points(path),
            path_pixels=_points(
                pixels[((pixels >= 0) & (pixels <= camera.intrinsics.size)).all(axis=1)]
            ),
            lane_change=self._follower.lane_change(stamp),
            departure_warning=next(leaving, Side.NONE),
        )

    def _look_ahead(self, stamp: Stamp) -> float:
        speed = self._speed
        fresh = speed.value if speed and abs(stamp - speed.time) < SPEED_LASTS else 0.0
        return max(self._settings.look_ahead, LOOK_AHEAD_TIME * fresh)


def _lane_edge(edge: Edge, on_road: Array) -> LaneEdge:
    return LaneEdge(
        confidence=edge.confidence, points=_points(on_road), pixels=_points(edge.pixels)
    )


def _points(places: Array) -> tuple[Point, ...]:
    return tuple(starmap(Point, places.tolist()))
