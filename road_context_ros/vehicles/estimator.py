"""Front frames in, Vehicles out."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from road_context_ros.camera.boxes import Boxes
from road_context_ros.camera.detector import Detections, Detector
from road_context_ros.camera.estimator import CameraEstimator
from road_context_ros.camera.front_camera import FrontCamera
from road_context_ros.camera.projection import Camera
from road_context_ros.core.results import Point, Vehicle, Vehicles
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array
from road_context_ros.vehicles.ranging import USUAL_HEIGHTS, AngularBox
from road_context_ros.vehicles.settings import VehiclesSettings
from road_context_ros.vehicles.tracking import Track, Tracker

FOLLOWING_SHARE = 0.5
"""A track carries on through boxes of this share of the score that starts one."""
BORDER = 0.005
"""A box this near to the image's edge, as a share of its size, is cut by it."""


class VehiclesEstimator(CameraEstimator[Detections]):
    """Tracks the detector's boxes, and ranges each track."""

    def __init__(self, detector: Detector, settings: VehiclesSettings, camera: FrontCamera) -> None:
        self._settings, self._detector, self._camera = settings, detector, camera
        self._tracker = Tracker(starting_score=settings.min_score, memory=settings.memory)
        camera.load()
        super().__init__(detector, settings)

    def reset(self) -> None:
        super().reset()
        self._tracker.reset()
        self._size = (0, 0)

    def predict(self, frame: Frame) -> Detections:
        min_score = FOLLOWING_SHARE * self._settings.min_score
        return Detections(Status.OK, self._detector.detect(frame.image, min_score))

    def answer(
        self, stamp: Stamp, prediction: Detections, frame: Frame | None = None
    ) -> Sequence[Vehicles]:
        if frame is not None and prediction.status is Status.OK:
            return [self._measure(frame, prediction.boxes)]
        self._tracker.step(stamp, np.empty((0, 6)))
        return [Vehicles(stamp=stamp, frame_id=self._settings.base_frame, status=prediction.status)]

    def _measure(self, frame: Frame, boxes: Boxes) -> Vehicles:
        camera = self._camera.view(frame).camera
        if self._size != camera.intrinsics.size:
            self._size = camera.intrinsics.size
            self._tracker.reset()
        found = np.column_stack([boxes.xyxy, boxes.scores, boxes.classes])
        tracks = self._tracker.step(frame.time, found)
        views, bearings = _views(np.array([track.box for track in tracks]).reshape(-1, 4), camera)
        return Vehicles(
            stamp=frame.time,
            frame_id=self._settings.base_frame,
            status=Status.OK,
            image_width=self._size[0],
            image_height=self._size[1],
            approximate=camera.approximate,
            vehicles=tuple(
                _placed(*seen, camera) for seen in zip(tracks, views, bearings, strict=True)
            ),
        )


def _views(boxes: Array, camera: Camera) -> tuple[list[AngularBox], list[list[float]]]:
    """Each box's view, and the x and y of the ray to the middle of its foot."""
    left, top, right, bottom = boxes.T
    middle = (left + right) / 2
    pixels = np.array([[middle, middle, left, right], [bottom, top, bottom, bottom]])
    foot, head, one, other = camera.directions(pixels.reshape(2, -1).T).reshape(4, -1, 3)
    # To one metre ahead, which for a pitched camera is not one metre along its axis.
    foot, head, one, other = (ray / ray[:, :1].clip(0.1) for ray in (foot, head, one, other))
    shares = boxes / (camera.intrinsics.size * 2)
    cut = (shares[:, :2] < BORDER) | (shares[:, 2:] > 1 - BORDER)
    width, height = (one - other)[:, 1].clip(1e-6), (head - foot)[:, 2].clip(1e-6)
    columns = (width, height, -foot[:, 2], *cut.T)
    views = [AngularBox(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
    return views, foot[:, :2].tolist()


def _placed(track: Track, view: AngularBox, bearing: list[float], camera: Camera) -> Vehicle:
    kind, ranged = track.object_class, track.range
    seen = partial(
        Vehicle,
        track_id=track.number,
        object_class=kind,
        score=track.score,
        box=tuple(track.box.tolist()),
    )
    if kind not in USUAL_HEIGHTS:
        return seen()
    ranged.step(track.seen, view, kind, camera.height)
    depth = ranged.depth
    return seen(
        position=Point(camera.x + depth * bearing[0], camera.y + depth * bearing[1]),
        width=depth * view.width,
        height=depth * view.height,
        closing_speed=ranged.closing_speed,
        time_to_collision=ranged.time_to_collision,
    )
