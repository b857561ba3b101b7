"""Each road user's position and velocity: one extended Kalman filter, run on all at once.

The state is in the camera's ground frame, and its velocity is relative to the camera. A camera
measures only ratios to an object's size, so when the size is revised the whole state is scaled
with it, and the revision is not mistaken for motion.
"""

import math
from typing import NamedTuple

import numpy as np

from road_context_ros.core.results import ObjectClass
from road_context_ros.core.types import Array
from road_context_ros.vehicles.kalman import kalman_update
from road_context_ros.vehicles.tracking import MAX_TRACKS, Matches
from road_context_ros.vehicles.views import Views, rotation

X, Y, VX, VY, AX, WIDTH = range(6)
"""X is the near side's depth."""
STATES = 6
HEIGHT, LEFT, RIGHT, EXPANSION = range(4)
MEASUREMENTS = 4

MIN_DEPTH = 0.3
FLANKS = {ObjectClass.CAR: 3.0, ObjectClass.TRUCK: 5.0, ObjectClass.BUS: 8.0}
"""Metres of flank that a box takes in, when a vehicle is seen from beside its own line."""
FLANK = 0.3
"""How far along that flank the texture lies, whose growth is measured."""
# Standard deviations of a new track.
DEPTH_STD, SPEED_STD, CROSSING_STD, ACCELERATION_STD = 0.25, 10.0, 2.0, 1.2
YAW_RATE_STD = 0.08
"""Rad/s. Without odometry, our own turning looks like a motion across."""
# Process noise: how far each wanders in a second.
SPEED_NOISE, CROSSING_NOISE, ACCELERATION_NOISE = 0.5, 0.8, 1.3
YAW_NOISE, YAW_RATE_NOISE, WIDTH_NOISE = 0.003, 0.06, 0.08
SCALE_NOISE, JUMP_TIME = 0.03, 0.2
"""A box's size drifts by this share, and a leap in it that lasts this long is not motion."""
ACCELERATION_TIME = 4.0
# Measurement noise.
HEIGHT_STD, EDGE_STD = 0.025, 0.05
"""As shares of a confident box."""
BOX_PERIOD = 0.1
"""Seconds within which a detector repeats its errors, so that more frames tell no more."""
OUTLIER = 2.0
"""Standard deviations beyond which a measurement's weight falls."""

_FLANKS = np.array([FLANKS.get(kind, 0.0) for kind in ObjectClass])
_DIAGONAL, _ALONG = np.arange(STATES), np.ix_((X, VX, AX), (X, VX, AX))
_LENGTH_STATES = np.isin(_DIAGONAL, (X, Y, WIDTH))


class EgoMotion(NamedTuple):
    """The camera's velocity over the ground, in its own ground frame, and its yaw rate."""

    vx: float
    vy: float
    yaw_rate: float
    """Zero where it is not measured."""
    steered: bool
    """The yaw rate is measured."""


class CameraCues(NamedTuple):
    """A row for each track."""

    views: Views
    height: Array
    height_variance: Array
    """Relative."""
    depth: Array
    expansion: Array
    expansion_std: Array


class Estimates(NamedTuple):
    """The tracks that are seen in one frame, a row each."""

    states: Array
    covariances: Array
    heights: Array
    scale_variances: Array
    """The relative variance of the height, which every length and speed shares."""
    by_radar: Array
    yaw_rate: float

    @property
    def rates(self) -> Array:
        """Nx2: how fast each position changes, our own turning included."""
        turning = self.yaw_rate * self.states[:, [Y, X]] * (1, -1)
        return np.asarray(self.states[:, [VX, VY]] + turning)

    def scaled(self, factors: Array) -> "Estimates":
        return self._replace(
            states=self.states * factors[:, np.newaxis],
            covariances=self.covariances * factors[:, np.newaxis, np.newaxis] ** 2,
            heights=self.heights * factors,
        )


def along_transition(elapsed: float) -> Array:
    """For depth, speed and acceleration: Singer's model, in which an acceleration fades."""
    kept = math.exp(-elapsed / ACCELERATION_TIME)
    return np.array([[1, elapsed, elapsed**2 / 2], [0, 1, elapsed], [0, 0, kept]])


class MotionFilter:
    """Keeps a state and a covariance for each of the tracker's slots."""

    def __init__(self) -> None:
        self._states = np.zeros((MAX_TRACKS, STATES))
        self._covariances = np.zeros((MAX_TRACKS, STATES, STATES))
        self._heights = np.ones(MAX_TRACKS)
        self._ego: EgoMotion | None = None

    def predict(self, slots: Array, elapsed: float, ego: EgoMotion | None) -> None:
        """Move these tracks on, the hidden ones too."""
        before, self._ego = self._ego or ego, ego
        transition, shift = np.eye(STATES), np.zeros(STATES)
        transition[_ALONG], transition[Y, VY] = along_transition(elapsed), elapsed
        if ego and before:
            angle = (ego.yaw_rate + before.yaw_rate) / 2 * elapsed
            turn = rotation(-angle)
            transition[:2], transition[2:4] = turn @ transition[:2], turn @ transition[2:4]
            shift[2:4] = turn @ before[:2] - ego[:2]
            shift[:2] = shift[2:4] * elapsed / 2
        states = self._states[slots] @ transition.T + shift
        depth = states[:, X] = states[:, X].clip(MIN_DEPTH)
        noise = np.zeros_like(states)
        noise[:, Y] = (YAW_NOISE * depth) ** 2
        noise[:, VX], noise[:, AX] = SPEED_NOISE**2, ACCELERATION_NOISE**2
        noise[:, VY] = (
            CROSSING_NOISE**2 + (0 if ego and ego.steered else YAW_RATE_NOISE * depth) ** 2
        )
        # A box's width changes as the object is seen from another side.
        swing = (states[:, VY] - states[:, VX] * states[:, Y] / depth) / depth
        noise[:, WIDTH] = (WIDTH_NOISE**2 + swing.clip(-1, 1) ** 2) * states[:, WIDTH] ** 2
        noise *= elapsed
        covariances = transition @ self._covariances[slots] @ transition.T
        covariances[:, _DIAGONAL, _DIAGONAL] += noise
        self._states[slots], self._covariances[slots] = states, covariances

    def update(self, tracks: Matches, camera: CameraCues, elapsed: float, yaw: float) -> Estimates:
        """Correct the tracks that are seen, and start the new ones. `yaw` is the camera's."""
        slots, views, depths = tracks.slots, camera.views, camera.depth
        scale, self._heights[slots] = camera.height / self._heights[slots], camera.height
        states = self._states[slots] * scale[:, np.newaxis]
        covariances = self._covariances[slots] * scale[:, np.newaxis, np.newaxis] ** 2

        # Of a vehicle that is parallel to us, the edge nearer to the axis is the far corner.
        lengths = _FLANKS[tracks.classes] * max(math.cos(2 * yaw), 0)
        flanks = np.array([lengths * (views.left < 0), lengths * (views.right > 0)])
        if (new := tracks.new).any():
            depth = depths * np.where(views.cut_height, 1 - DEPTH_STD / 2, 1)
            edges = np.array([views.left, views.right]) * (depth + flanks)
            states[new], covariances[new] = self._start(depth[new], *edges[:, new])

        measured = _Measurements(states)
        doubt = math.sqrt(max(BOX_PERIOD / elapsed, 1)) / tracks.scores.clip(0.2, 1)
        measured.box(views, depths, flanks, doubt)
        turning = self._ego.yaw_rate if self._ego else 0.0
        measured.expansion(camera, FLANK * flanks.sum(axis=0), turning)

        allowed = OUTLIER**2 * (measured.stds[:, HEIGHT] ** 2 + covariances[:, X, X])
        leap = np.fmax(measured.errors[:, HEIGHT] ** 2 - allowed, 0) / states[:, X] ** 2
        covariances += _along_ray(states, (SCALE_NOISE**2 + leap / JUMP_TIME) * elapsed)

        states, covariances = kalman_update(
            states, covariances, measured.errors, measured.jacobian, measured.stds**2, OUTLIER
        )
        states[:, X], states[:, WIDTH] = states[:, X].clip(MIN_DEPTH), states[:, WIDTH].clip(0.1)
        self._states[slots], self._covariances[slots] = states, covariances
        nowhere = np.zeros(len(slots), bool)
        return Estimates(
            states, covariances, camera.height, camera.height_variance, nowhere, turning
        )

    def _start(self, depth: Array, left: Array, right: Array) -> tuple[Array, Array]:
        states, stds = np.zeros((2, len(depth), STATES))
        states[:, X], states[:, Y], states[:, WIDTH] = depth, (left + right) / 2, left - right
        covariances = _along_ray(states, np.full(len(depth), DEPTH_STD**2))
        stds[:, Y] = stds[:, WIDTH] = states[:, WIDTH]
        stds[:, VX], stds[:, VY], stds[:, AX] = SPEED_STD, CROSSING_STD, ACCELERATION_STD
        if self._ego:  # Between standing and keeping pace with us.
            states[:, VX], states[:, VY] = -self._ego.vx / 2, -self._ego.vy / 2
            stds[:, VY] += abs(self._ego.vy) / 2
        if not (self._ego and self._ego.steered):
            stds[:, VY] = np.hypot(stds[:, VY], YAW_RATE_STD * depth)
        covariances[:, _DIAGONAL, _DIAGONAL] += stds**2
        return states, covariances


class _Measurements:
    """Innovations, their standard deviations and their Jacobians. NaN marks what is not seen."""

    def __init__(self, states: Array) -> None:
        self._states = states.T
        self.errors, self.stds = np.zeros((2, len(states), MEASUREMENTS))
        self.jacobian = np.zeros((len(states), MEASUREMENTS, STATES))

    def box(self, views: Views, depths: Array, flanks: Array, doubt: Array) -> None:
        x, y, width = self._states[[X, Y, WIDTH]]
        within_bound = views.cut_height & (depths > x)
        self.errors[:, HEIGHT] = np.where(within_bound, np.nan, x * np.log(depths / x))
        self.jacobian[:, HEIGHT, X] = 1
        self.stds[:, HEIGHT] = x * doubt * np.hypot(HEIGHT_STD, views.pixel / views.height)

        size = np.maximum(views.left - views.right, views.height)
        edge_std = doubt * np.hypot(EDGE_STD * size, views.pixel)
        for row, side, seen, cut, depth in (
            (LEFT, 0.5, views.left, views.cut_left, x + flanks[0]),
            (RIGHT, -0.5, views.right, views.cut_right, x + flanks[1]),
        ):
            edge = y + side * width
            self.errors[:, row] = np.where(cut, np.nan, seen * depth - edge)
            self.jacobian[:, row, X] = -edge / depth
            self.jacobian[:, row, Y], self.jacobian[:, row, WIDTH] = 1, side
            self.stds[:, row] = edge_std * depth

    def expansion(self, camera: CameraCues, beyond: Array, yaw_rate: float) -> None:
        depth, rate = self._states[X] + beyond, self._states[VX] + yaw_rate * self._states[Y]
        self.errors[:, EXPANSION] = -camera.expansion * depth - rate
        self.jacobian[:, EXPANSION, VX], self.jacobian[:, EXPANSION, X] = 1, -rate / depth
        self.stds[:, EXPANSION] = camera.expansion_std * depth


def _along_ray(states: Array, variance: Array) -> Array:
    """The covariance of an error in scale, which leaves the object's outline where it is seen."""
    ray = states * _LENGTH_STATES * np.sqrt(variance)[:, np.newaxis]
    return np.asarray(ray[:, :, np.newaxis] * ray[:, np.newaxis])
