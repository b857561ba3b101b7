"""Front frames in, Lane out."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import starmap

import numpy as np

from road_context_ros.camera.estimator import CameraEstimator
from road_context_ros.camera.front_camera import FrontCamera
from road_context_ros.camera.projection import Camera
from road_context_ros.core.results import Lane, LaneEdge, Point, Side
from road_context_ros.core.samples import Frame, Odometry, Reading, Sample
from road_context_ros.core.stamps import SECOND, Stamp
from road_context_ros.core.status import Status
from road_context_ros.core.streams import INDICATOR
from road_context_ros.core.types import Array
from road_context_ros.lane.departure import DepartureWarning, Indicator
from road_context_ros.lane.following import HOLD, LaneFollower, LaneTrack
from road_context_ros.lane.geometry import RoadEdge, arc
from road_context_ros.lane.markings import is_painted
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
        self._follower = LaneFollower(self._settings.smoothing, self._settings.min_confidence)
        self._indicator = Indicator()
        self._warning: DepartureWarning | None = None
        self._odometry: Reading | None = None

    def observe(self, sample: Sample) -> Sequence[Lane]:
        if isinstance(sample, Reading) and sample.stream == INDICATOR:
            self._indicator.hear(sample.time, sample.value)
        elif isinstance(sample, Reading):
            self._odometry = sample
        return ()

    def predict(self, frame: Frame) -> LaneEdges:
        return self.model.edges_of(self._camera.view(frame).lane)

    def answer(
        self, stamp: Stamp, prediction: LaneEdges, frame: Frame | None = None
    ) -> Sequence[Lane]:
        frame_id = self._settings.base_frame
        if frame is None or prediction.status not in (Status.OK, Status.UNCERTAIN):
            return [Lane(stamp=stamp, frame_id=frame_id, status=prediction.status)]
        camera = self._camera.view(frame).camera
        unseen = Lane(
            stamp=stamp,
            frame_id=frame_id,
            status=Status.UNCERTAIN,
            image_width=camera.intrinsics.size[0],
            image_height=camera.intrinsics.size[1],
            approximate=camera.approximate,
        )
        lane = self._follower.step(stamp, _on_road(prediction, camera))
        return [self._describe(unseen, lane, frame, camera) if lane else unseen]

    def _describe(self, unseen: Lane, lane: LaneTrack, frame: Frame, camera: Camera) -> Lane:
        settings, stamp, geometry = self._settings, unseen.stamp, lane.geometry
        speed = self._speed(stamp)
        ahead = max(settings.look_ahead, LOOK_AHEAD_TIME * speed if speed > 0 else 0)
        turn = geometry.pure_pursuit(ahead)
        path = arc(turn, ahead)
        pixels = camera.to_pixels(path)
        if self._warning is None or self._warning.lane is not lane:
            self._warning = DepartureWarning(lane, settings, self._indicator)
        fading = 1 - (stamp - lane.seen) / HOLD
        return replace(
            unseen,
            status=Status.OK,
            valid=True,
            left=_lane_edge(lane.edges.get(Side.LEFT), fading),
            right=_lane_edge(lane.edges.get(Side.RIGHT), fading),
            offset=geometry.offset,
            heading=geometry.heading,
            curvature=geometry.curvature,
            width=geometry.width if len(lane.edges) == 2 else math.nan,
            steering_angle=math.atan(settings.wheelbase * turn),
            path=_points(path),
            path_pixels=_points(
                pixels[((pixels >= 0) & (pixels <= camera.intrinsics.size)).all(axis=1)]
            ),
            lane_change=lane.lane_change(stamp),
            departure_warning=self._warning.step(
                stamp, speed, lambda edge: is_painted(edge, frame.image, camera)
            ),
        )

    def _speed(self, stamp: Stamp) -> float:
        """Forward, in m/s. NaN where it is not known."""
        odometry = self._odometry
        if odometry is None or abs(stamp - odometry.time) >= SPEED_LASTS:
            return math.nan
        return odometry.velocity if isinstance(odometry, Odometry) else odometry.value


def _on_road(prediction: LaneEdges, camera: Camera) -> dict[Side, RoadEdge]:
    edges = {}
    for side, edge in ((Side.LEFT, prediction.left), (Side.RIGHT, prediction.right)):
        if edge:
            points = camera.to_road(edge.pixels)
            if (known := np.isfinite(points[:, 0])).sum() >= MIN_POINTS:
                edges[side] = RoadEdge(points[known], edge.pixels[known], edge.confidence)
    return edges


def _lane_edge(edge: RoadEdge | None, fading: float) -> LaneEdge:
    if edge is None:
        return LaneEdge()
    return LaneEdge(
        confidence=fading * edge.confidence,
        points=_points(edge.points),
        pixels=_points(edge.pixels),
    )


def _points(places: Array) -> tuple[Point, ...]:
    return tuple(starmap(Point, places.tolist()))
