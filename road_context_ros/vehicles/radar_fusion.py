"""Track-to-track fusion of the radar's range with the camera's motion.

The radar has a filter of its own for each track, so a wrong radar never gets into the camera's.
Its result is used only while the two agree.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from road_context_ros.core.filters import ExponentialAverage
from road_context_ros.core.stamps import nanoseconds
from road_context_ros.core.types import Array
from road_context_ros.vehicles.doppler import DopplerCalibration
from road_context_ros.vehicles.kalman import kalman_update
from road_context_ros.vehicles.motion import (
    ACCELERATION_NOISE,
    ACCELERATION_STD,
    AX,
    SPEED_NOISE,
    SPEED_STD,
    STATES,
    VX,
    VY,
    Estimates,
    X,
    along_transition,
)
from road_context_ros.vehicles.radar_matching import Returns, match_returns
from road_context_ros.vehicles.tracking import MAX_TRACKS, Matches
from road_context_ros.vehicles.views import Views

RANGE_STD, RANGE_RATE_STD = 0.3, 0.3
GATE, RANGE_SLACK, SPEED_SLACK = 3.0, 1.0, 2.0
"""Two values agree within this many standard deviations, and this many m or m/s more."""
HOLD_TIME = 0.5
"""Seconds without a fitting return, after which a track takes any."""
RATE_BASELINE = 0.4
"""Seconds between the two ranges whose difference checks the Doppler."""
TRUST_TIME, CONFLICT_EVIDENCE, MIN_NOTICE_SCANS = 5.0, -2.0, 10

_ALONG = [X, VX, AX]
_NOISE = np.diag([0, SPEED_NOISE**2, ACCELERATION_NOISE**2])
_START = np.diag([RANGE_STD**2, SPEED_STD**2, ACCELERATION_STD**2])


class RadarScan(NamedTuple):
    returns: Returns
    age: float
    """Seconds that it is older than the frame."""


class RadarFusion:
    """Each track's state here is its depth, speed and acceleration along the camera's axis."""

    def __init__(self) -> None:
        self._states, self._covariances = np.zeros((MAX_TRACKS, 3)), np.zeros((MAX_TRACKS, 3, 3))
        self._heights, self._anchors = np.full((2, MAX_TRACKS), np.nan)
        self._fitted, self._anchored = np.full((2, MAX_TRACKS), -np.inf)
        self._doppler = DopplerCalibration()
        self._agreement, self._scans = ExponentialAverage(TRUST_TIME), 0

    def notices(self) -> Sequence[str]:
        if self._scans >= MIN_NOTICE_SCANS and self._agreement.value() <= 0:
            return [
                "the radar does not agree with the camera, and is not used: "
                "check its mounting and radar_fields"
            ]
        if self._doppler.contradicted:
            return [
                "the radar's speeds do not fit its ranges, and are not used: check radar_fields"
            ]
        return ()

    def predict(self, slots: Array, elapsed: float, speed_change: float) -> None:
        """`speed_change` is the camera's own, along its axis."""
        if self._scans:
            transition = along_transition(elapsed)
            shift = speed_change * np.array([elapsed / 2, 1, 0])
            self._states[slots] = self._states[slots] @ transition.T - shift
            moved = transition @ self._covariances[slots] @ transition.T
            self._covariances[slots] = moved + _NOISE * elapsed

    def fuse(
        self, time: float, tracks: Matches, views: Views, camera: Estimates, scan: RadarScan | None
    ) -> Estimates:
        """The camera's estimates, corrected where the radar can be believed."""
        if not (scan or self._scans):
            return camera
        slots = tracks.slots
        self._heights[slots[tracks.new]], self._fitted[slots[tracks.new]] = np.nan, -np.inf
        evidence = self._update(time, slots, views, camera, scan) if scan else None

        states, variances = self._states[slots], self._covariances[slots].diagonal(0, 1, 2)
        ratios = states[:, 0] / camera.states[:, X]
        errors = states - camera.states[:, _ALONG] * ratios[:, np.newaxis]
        errors[:, 1] = states[:, 1] - camera.rates[:, 0] * ratios
        spread = np.sqrt(variances[:, 1] + camera.covariances[:, VX, VX] * ratios**2)
        held = (time - self._fitted[slots] <= HOLD_TIME) & (ratios > 0)
        conflict = held & (abs(errors[:, 1]) > GATE * spread + SPEED_SLACK)
        if evidence is not None:
            self._scans += 1
            total = np.where(conflict, CONFLICT_EVIDENCE, evidence).sum()
            self._agreement.add(nanoseconds(time), float(total))
        if self._agreement.value() <= 0:
            self._heights[:] = np.nan
            return camera

        # The height that the radar implies keeps the metres right when its returns stop.
        used = held & ~conflict
        self._heights[slots[held]] = np.where(used, camera.heights * ratios, np.nan)[held]
        fused = camera.scaled(np.nan_to_num(self._heights[slots] / camera.heights, nan=1))
        errors[~used] = np.nan
        jacobian = np.eye(STATES)[_ALONG]
        states, covariances = kalman_update(*fused[:2], errors, jacobian, variances)
        return fused._replace(
            states=states,
            covariances=covariances,
            scale_variances=fused.scale_variances * ~used,
            by_radar=used,
        )

    def _update(
        self, time: float, slots: Array, views: Views, camera: Estimates, scan: RadarScan
    ) -> Array:
        """Correct the radar's filters, and give each track's evidence that the radar is sound."""
        self._doppler.see(scan.returns.doppler)
        found = match_returns(scan.returns, views, camera.states[:, X])
        acquired = np.isfinite(found.depth) & (time - self._fitted[slots] > HOLD_TIME)
        states, covariances = self._states[slots], self._covariances[slots]
        speeds = camera.rates[acquired, 0]
        states[acquired] = np.column_stack(
            [found.depth[acquired] + speeds * scan.age, speeds, 0 * speeds]
        )
        covariances[acquired] = _START

        stds = np.sqrt(covariances.diagonal(0, 1, 2))
        misses = found.depth - states[:, 0] + states[:, 1] * scan.age
        fitting = abs(misses) < GATE * stds[:, 0] + RANGE_SLACK
        self._fitted[slots[fitting]] = time
        # Doppler is along the ray, so it holds some of the speed across, which the camera knows.
        slant, across = np.hypot(1, views.bearing), views.bearing * camera.rates[:, 1]
        ranges = np.where(fitting, found.depth * slant, np.nan)
        self._learn_doppler(time - scan.age, slots, ranges, found.doppler, acquired)
        radial = self._doppler.range_rates(
            found.doppler, (states[:, 1] + across) / slant, stds[:, 1]
        )
        errors = np.column_stack([misses, radial * slant - across - states[:, 1]])
        errors[~fitting] = np.nan
        variances = np.full(errors.shape, (RANGE_STD**2, RANGE_RATE_STD**2))
        variances[:, 1] += views.bearing**2 * camera.covariances[:, VY, VY]
        self._states[slots], self._covariances[slots] = kalman_update(
            states, covariances, errors, np.eye(2, 3), variances, GATE
        )
        return np.where(fitting, found.evidence, found.evidence.clip(max=0))

    def _learn_doppler(
        self, time: float, slots: Array, ranges: Array, dopplers: Array, acquired: Array
    ) -> None:
        baseline = time - self._anchored[slots]
        due = np.isfinite(ranges) & ~acquired & (baseline >= RATE_BASELINE)
        if due.any():
            self._doppler.learn(dopplers[due], (ranges - self._anchors[slots])[due] / baseline[due])
        due |= acquired
        self._anchors[slots[due]], self._anchored[slots[due]] = ranges[due], time
