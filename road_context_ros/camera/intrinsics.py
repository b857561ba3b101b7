"""A camera's intrinsics, for images of one size."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from road_context_ros.core.errors import InputError
from road_context_ros.core.samples import Calibration
from road_context_ros.core.types import Array, Size
from road_context_ros.core.viewport import Viewport

FISHEYE = "equidistant"
# OpenCV's pinhole models are one list of coefficients, cut shorter or longer.
PINHOLES = ("plumb_bob", "rational_polynomial", "radtan", "radial_tangential", "brown_conrady", "")
FISHEYES = (FISHEYE, "equi", "fisheye", "kannala_brandt", "kannala_brandt4")
PINHOLE_COUNTS, FISHEYE_COUNTS = (5, 8, 12, 14), (4,)
VECTORS = ((3, 2), (8, 10), (9, 11), (12, 13))
"""The x and y of the tangential, thin prism and tilt coefficients, which turn with the image."""
# Road cameras differ less in their diagonal than across: a wide image is a cropped one.
USUAL_DIAGONAL_VIEW = math.radians(72)
MAX_SHAPE_ERROR = 0.02


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole or an equidistant fisheye, in pixels, with OpenCV's distortion coefficients."""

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
    def guessed_in(cls, viewport: Viewport, field_of_view: float = 0.0) -> "Intrinsics":
        """`field_of_view` is across the sensor, however it is turned."""
        lens = cls.guessed(viewport.unturned_size, field_of_view)
        return replace(
            lens, size=viewport.size, centre=(viewport.size[0] / 2, viewport.size[1] / 2)
        )

    @classmethod
    def of(cls, calibration: Calibration, *, rectified: bool = False) -> "Intrinsics | None":
        """None for an uncalibrated camera, whose CameraInfo is zeros."""
        matrix = calibration.projection if rectified else calibration.matrix
        if not matrix[0, 0]:
            return None
        distortion = () if rectified or not any(calibration.distortion) else calibration.distortion
        if not (np.isfinite([*matrix.flat, *distortion]).all() and matrix.diagonal().min() > 0):
            raise InputError("the calibration has a focal length or a coefficient that cannot be")
        model = re.sub(r"[- ]", "_", calibration.model.lower())
        counts = FISHEYE_COUNTS if model in FISHEYES else PINHOLE_COUNTS * (model in PINHOLES)
        # Drivers pad with zeros, and leave zeros out.
        count = next((count for count in counts if not any(distortion[count:])), 0)
        if distortion and not count:
            raise InputError(
                f"{len(distortion)} coefficients of the distortion model {calibration.model!r} "
                f"cannot be used; the models are plumb_bob, rational_polynomial and {FISHEYE}"
            )
        # With no coefficients, a fisheye is still no pinhole.
        fisheye = not rectified and model in FISHEYES
        left, top, width, height = calibration.window
        if min(width, height) <= 0:
            raise InputError("the calibration does not give the picture's size")
        return cls(
            (width, height),
            (float(matrix[0, 0]), float(matrix[1, 1])),
            (float(matrix[0, 2]) - left, float(matrix[1, 2]) - top),
            (*distortion, *[0.0] * count)[:count] if distortion or fisheye else (),
            fisheye=fisheye,
            calibrated=True,
        )

    def resized(self, size: Size) -> "Intrinsics | None":
        """The lens of the same image binned or scaled. None for an image of another shape."""
        across, down = size[0] / self.size[0], size[1] / self.size[1]
        focal = (self.focal[0] * across, self.focal[1] * down)
        # An anamorphic video is read with square pixels, but may be calibrated as it is stored.
        if min(abs(across / down - 1), abs(focal[0] / focal[1] - 1)) > MAX_SHAPE_ERROR:
            return None
        centre = (self.centre[0] * across, self.centre[1] * down)
        return replace(self, size=size, focal=focal, centre=centre)

    def through(self, viewport: Viewport) -> "Intrinsics | None":
        """The lens in a viewport, from that of its source or of its crop. None from another's."""
        if source := self.resized(viewport.source):
            lens, corner = source, (0, 0)
        elif crop := self.resized(viewport.extent):
            lens, corner = crop, viewport.corner
        else:
            return None
        if viewport.is_whole:
            return lens
        x, y = viewport.from_source(np.add(lens.centre, corner)).tolist()
        fx, fy = np.abs(np.multiply(lens.focal, (viewport.stretch, 1)) @ viewport.rotation).tolist()
        distortion = np.array(lens.distortion)
        for pair in (list(pair) for pair in VECTORS if max(pair) < len(distortion)):
            if not lens.fisheye:
                distortion[pair] = distortion[pair] @ viewport.rotation
        turned = tuple(distortion.tolist())
        return replace(lens, size=viewport.size, focal=(fx, fy), centre=(x, y), distortion=turned)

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
