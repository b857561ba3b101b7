"""Camera calibrations in files, as ROS, OpenCV and Kalibr write them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from road_context_ros.camera.intrinsics import FISHEYE
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.samples import Calibration
from road_context_ros.core.streams import FRONT_INFO
from road_context_ros.core.types import Array

# Each tool's names, in lower case and without underscores.
MATRIX = ("cameramatrix", "k", "mtx", "m1", "intrinsicmatrix")
PROJECTION = ("projectionmatrix", "projection", "p")
DISTORTION = ("distortioncoefficients", "distortioncoeffs", "distortion", "distcoeffs", "dist", "d")
SIZE = ("resolution", "imagesize", "cameraresolution")
MAX_BYTES = 1 << 24


def read_calibration(path: Path) -> Calibration:
    """The first camera of a camera_calibration, CameraInfo, OpenCV or Kalibr file."""
    import yaml

    causes = (yaml.YAMLError, SyntaxError, TypeError, ValueError, IndexError, RecursionError)
    with error_context(path, *causes):
        if path.stat().st_size > MAX_BYTES:
            raise InputError("is too large to be a camera calibration")
        stored = _parse(path.read_bytes())
        if not isinstance(stored, dict):
            raise InputError("is no camera calibration")
        camera = stored.get("cam0", stored)
        return _calibration({str(k).lower().replace("_", ""): v for k, v in dict(camera).items()})


def _parse(content: bytes) -> Any:
    from xml.etree import ElementTree

    import yaml

    if b"<opencv_storage" in content:
        nodes = ElementTree.fromstring(content)
        return {node.tag: node.findtext("data", node.text) for node in nodes}
    if b"[image]" in content:  # camera_calibration's ost.txt: a name, then lines of numbers.
        entries = re.findall(r"(?m)^([a-z][a-z ]*)\s*\n([-+.\deE\s]+)$", content.decode())
        return {name.replace(" ", ""): numbers for name, numbers in reversed(entries)}
    # OpenCV's first line is not YAML. The base loader passes over its tags, and builds no objects.
    documents = yaml.load_all(re.sub(rb"%YAML.*", b"", content), yaml.BaseLoader)
    return next(documents, None)


def _calibration(stored: Mapping[str, Any]) -> Calibration:
    def find(*names: str) -> Array | None:
        return next((_numbers(stored[name]) for name in names if name in stored), None)

    if (lens := stored.get("cameramodel", "pinhole")) != "pinhole":
        raise InputError(f"the camera model {lens!r} cannot be used; calibrate it as a pinhole")
    if (matrix := find(*MATRIX)) is None:
        if (kalibr := find("intrinsics")) is None:
            raise InputError("is no camera calibration: it lacks 'camera_matrix'")
        fx, fy, cx, cy = kalibr
        matrix = np.array([fx, 0, cx, 0, fy, cy, 0, 0, 1])
    if (distortion := find(*DISTORTION)) is None:
        raise InputError("is no camera calibration: it lacks 'distortion_coefficients'")
    if (size := find(*SIZE)) is None:
        size = _numbers(
            [stored.get(f"image{side}", stored.get(side, "0")) for side in ("width", "height")]
        )
    if not (np.isfinite(size).all() and size.all()):
        raise InputError("does not give the picture's size; add image_width and image_height")
    fisheye = str(stored.get("fisheyemodel", "0")).strip() not in ("0", "false")
    projection = find(*PROJECTION)
    return Calibration(
        stream=FRONT_INFO,
        stamp=None,
        window=(0, 0, int(size[0]), int(size[1])),
        matrix=matrix.reshape(3, 3),
        projection=(matrix if projection is None else projection).reshape(3, -1)[:, :3],
        model=FISHEYE if fisheye else str(stored.get("distortionmodel", "")),
        distortion=tuple(distortion.tolist()),
    )


def _numbers(value: Any) -> Array:
    """From a list, rows of lists, a matrix's `data`, or text."""
    value = value.get("data") if isinstance(value, dict) else value
    return np.array(value.split() if isinstance(value, str) else value, float).ravel()
