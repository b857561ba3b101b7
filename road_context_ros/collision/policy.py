"""When to warn: only once the evidence has held, and for long enough to be noticed."""

import math
from dataclasses import replace

from road_context_ros.collision.settings import CollisionSettings
from road_context_ros.collision.threats import Path, Threat, assess
from road_context_ros.core.filters import LinearTrend
from road_context_ros.core.results import CollisionLevel, CollisionWarning, Lane, Vehicles
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.status import Status

BRAKING_TIME = 0.25
"""Time constant of the fit to our own speed, in seconds."""
MAX_STEP = 0.125
"""Seconds of evidence that one frame can give."""
FORECAST_WEIGHT = 0.5
"""Evidence counts for less if the threat is coming from the side, or lies round a bend."""
MIN_HEADWAY_SPEED = 0.5


class CollisionPolicy:
    """Is stepped with each frame's road users, and the lane if there is one."""

    def __init__(self, settings: CollisionSettings) -> None:
        self._settings = settings
        self._speed = LinearTrend(BRAKING_TIME)
        self._evidence: dict[int, float] = {}
        self._warning: tuple[Stamp, Threat] | None = None
        self._stamp: Stamp | None = None

    def step(self, traffic: Vehicles, lane: Lane | None = None) -> CollisionWarning:
        stamp = traffic.stamp
        elapsed = 0.0 if self._stamp is None else seconds(stamp - self._stamp)
        self._stamp = stamp
        threats: list[Threat] = []
        if not traffic.speed < 0:  # In reverse, nothing ahead is in our path.
            path, braking = Path.ahead(traffic, lane), self._braking(traffic)
            assessed = (assess(v, traffic, path, braking, self._settings) for v in traffic.vehicles)
            threats = [threat for threat in assessed if threat]
        lead = self._warned(stamp, self._confirmed(threats, elapsed), threats)
        if lead is None and threats:
            lead = min(threats, key=lambda t: t.distance)._replace(level=CollisionLevel.NONE)
        sensors = traffic.sensors + (("lane",) if lane and lane.valid and traffic.sensors else ())
        unseen = CollisionWarning(
            stamp=stamp,
            frame_id=traffic.frame_id,
            status=traffic.status,
            approximate=traffic.approximate,
            sensors=sensors,
        )
        if lead is None or traffic.status is not Status.OK:
            return unseen
        closing, speed = lead.vehicle.closing_speed, traffic.speed
        return replace(
            unseen,
            level=lead.level,
            track_id=lead.vehicle.track_id,
            object_class=lead.vehicle.object_class,
            distance=lead.distance,
            closing_speed=closing,
            time_to_collision=math.inf if closing <= 0 else lead.distance / closing,
            time_headway=math.inf if speed < MIN_HEADWAY_SPEED else lead.distance / speed,
            required_deceleration=lead.required_deceleration,
        )

    def _braking(self, traffic: Vehicles) -> float:
        if math.isnan(traffic.speed):
            return 0.0
        self._speed.add(traffic.stamp, traffic.speed)
        return -self._speed.rate if self._speed.rate < 0 else 0.0

    def _confirmed(self, threats: list[Threat], elapsed: float) -> list[Threat]:
        """A track's evidence rises while it is a danger, and falls as fast while it is none."""
        needed = self._settings.confirm_time
        dangers = {threat.vehicle.track_id: threat for threat in threats if threat.level}
        fading = {key: held - elapsed for key, held in self._evidence.items() if held > elapsed}
        rising = {}
        for key, threat in dangers.items():
            gained = min(elapsed, MAX_STEP) * (1 if threat.head_on else FORECAST_WEIGHT)
            rising[key] = min(self._evidence.get(key, 0) + gained, 2 * needed)
        self._evidence = fading | rising
        return [threat for key, threat in dangers.items() if rising[key] >= needed - 1e-6]

    def _warned(
        self, stamp: Stamp, confirmed: list[Threat], threats: list[Threat]
    ) -> Threat | None:
        """The worst confirmed threat. A level outlasts its evidence, against flicker."""
        worst = max(confirmed, key=lambda threat: (threat.level, -threat.distance), default=None)
        if self._warning and seconds(stamp - self._warning[0]) > self._settings.hold_time:
            self._warning = None
        if worst and not (self._warning and self._warning[1].level > worst.level):
            self._warning = stamp, worst
        if self._warning is None:
            return None
        since, held = self._warning
        latest = next((t for t in threats if t.vehicle.track_id == held.vehicle.track_id), held)
        self._warning = since, latest._replace(level=held.level)
        return self._warning[1]
