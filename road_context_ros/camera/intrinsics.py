"""A camera's intrinsics, for images of one size."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from road_context_ros.core.errors import InputError
from road_context_ros.core.samples import Calibration
from road_context_ros.core.types import Array, Size

FISHEYE = "equidistant"
COEFFICIENTS = {"plumb_bob": 5, "rational_polynomial": 8, FISHEYE: 4}
# Road cameras differ less in their diagonal than across: a wide image is a cropped one.
USUAL_DIAGONAL_VIEW = math.radians(72)
MAX_SHAPE_ERROR = 0.02


@dataclass(frozen=True)
class Intrinsics:
    size: Size
    focal: tuple[float, float]
    centre: tuple[float, float]
    distortion: tuple[float, ...] = ()
    fisheye: bool = False
    calibrated: bool = False

    @classmethod
    def guessed(cls, size: Size, field_of_view: float = 0.0) -> "Intrinsics":
        """A pinhole that sees `field_of_view` radians across, or what most cameras do."""
        span, angle = float(size[0]), field_of_view
        if not angle:
            span, angle = math.hypot(*size), USUAL_DIAGONAL_VIEW
        focal = span / 2 / math.tan(angle / 2)
        centre = (size[0] / 2, size[1] / 2)
        return cls(size, (focal, focal), centre, calibrated=bool(field_of_view))

    @classmethod
    def of(cls, calibration: Calibration, *, rectified: bool = False) -> "Intrinsics | None":
        """None for an uncalibrated camera, whose CameraInfo is zeros."""
        matrix = calibration.projection if rectified else calibration.matrix
        if not matrix[0, 0]:
            return None
        distortion = () if rectified or not any(calibration.distortion) else calibration.distortion
        if not (np.isfinite([*matrix.flat, *distortion]).all() and matrix.diagonal().min() > 0):
            raise InputError("the calibration has a focal length or a coefficient that cannot be")
        count = COEFFICIENTS.get(calibration.model or "plumb_bob", 0)
        if any(distortion[count:]):
            raise InputError(
                f"{len(distortion)} coefficients of the distortion model {calibration.model!r} "
                f"cannot be used; the models are {', '.join(COEFFICIENTS)}"
            )
        left, top, width, height = calibration.window
        if min(width, height) <= 0:
            raise InputError("the calibration does not give the picture's size")
        return cls(
            (width, height),
            (float(matrix[0, 0]), float(matrix[1, 1])),
            (float(matrix[0, 2]) - left, float(matrix[1, 2]) - top),
            (*distortion, *[0.0] * count)[:count] if distortion else (),
            fisheye=bool(distortion) and calibration.model == FISHEYE,
            calibrated=True,
        )

    def resized(self, size: Size) -> "Intrinsics | None":
        """The lens of the same image binned or scaled. None for an image of another shape."""
        across, down = size[0] / self.size[0], size[1] / self.size[1]
        if abs(across / down - 1) > MAX_SHAPE_ERROR:
            return None
        focal = (self.focal[0] * across, self.focal[1] * down)
        centre = (self.centre[0] * across, self.centre[1] * down)
        return Intrinsics(size, focal, centre, self.distortion, self.fisheye, self.calibrated)

    def rays(self, pixels: Array) -> Array:
        """Nx2 pixels as right and down over forward, free of distortion."""
        if not (self.distortion and len(pixels)):
            return np.asarray((pixels - self.centre) / self.focal)
        undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        listed = np.ascontiguousarray(pixels, float)[:, np.newaxis]
        return np.asarray(undistort(listed, self._matrix, np.array(self.distortion))[:, 0])

    def pixels(self, rays: Array) -> Array:
        """The inverse of `rays`. NaN far outside the image, where distortion folds back."""
        if not (self.distortion and len(rays)):
            return np.asarray(rays * self.focal + self.centre)
        ahead = np.column_stack([rays, np.ones(len(rays))])[:, np.newaxis]
        project = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        still = np.zeros(3)
        found = project(ahead, still, still, self._matrix, np.array(self.distortion))[0][:, 0]
        return np.where(np.hypot(*rays.T)[:, np.newaxis] <= self._widest_ray, found, np.nan)

    @cached_property
    def _matrix(self) -> Array:
        (fx, fy), (cx, cy) = self.focal, self.centre
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])

    @cached_property
    def _widest_ray(self) -> float:
        corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * self.size
        return math.inf if self.fisheye else float(np.hypot(*self.rays(corners).T).max())
