"""Vehicles and Lane in, CollisionWarning out."""

from collections.abc import Sequence
from dataclasses import replace

from road_context_ros.camera.front_camera import FrontCamera
from road_context_ros.collision.policy import CollisionPolicy
from road_context_ros.collision.settings import CollisionSettings
from road_context_ros.core.estimator import Estimator
from road_context_ros.core.results import CollisionWarning, Lane, Result, Vehicles
from road_context_ros.core.samples import Sample
from road_context_ros.core.stamps import SECOND, Stamp
from road_context_ros.core.status import Status

MAX_LANE_AGE = SECOND // 2


class CollisionEstimator(Estimator):
    """Answers each Vehicles result, along the newest lane."""

    def __init__(self, settings: CollisionSettings, camera: FrontCamera) -> None:
        self._settings, self._camera = settings, camera
        self.reset()

    def reset(self) -> None:
        self._policy = CollisionPolicy(self._settings)
        self._lane: Lane | None = None
        self._looks_away = False

    def take(self, upstream: Sequence[Result]) -> Sequence[CollisionWarning]:
        self._lane = next((r for r in reversed(upstream) if isinstance(r, Lane)), self._lane)
        return [self._answer(result) for result in upstream if isinstance(result, Vehicles)]

    def step(self, sample: Sample) -> Sequence[Result]:
        return ()

    def advance(self, stamp: Stamp) -> Sequence[Result]:
        return ()

    def notices(self) -> Sequence[str]:
        return ["the camera does not face ahead, so it cannot warn"] if self._looks_away else ()

    def _answer(self, traffic: Vehicles) -> CollisionWarning:
        if traffic.status is Status.OK and (camera := self._camera.current()):
            self._looks_away = not camera.faces_ahead
            if self._looks_away:
                traffic = replace(traffic, status=Status.UNCERTAIN, vehicles=())
        fresh = self._lane and abs(traffic.stamp - self._lane.stamp) <= MAX_LANE_AGE
        return self._policy.step(traffic, self._lane if fresh else None)
