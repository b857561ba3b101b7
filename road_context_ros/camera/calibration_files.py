"""Camera calibrations in files."""

from pathlib import Path

import numpy as np

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.samples import Calibration
from road_context_ros.core.streams import FRONT_INFO


def read_calibration(path: Path) -> Calibration:
    """Read the YAML file that ROS's camera_calibration writes."""
    import yaml

    with error_context(path, yaml.YAMLError, TypeError, ValueError):
        stored = dict(yaml.safe_load(path.read_bytes()))
        try:
            matrix = np.array(stored["camera_matrix"]["data"], float).reshape(3, 3)
            projection = stored.get("projection_matrix", stored["camera_matrix"])["data"]
            return Calibration(
                stream=FRONT_INFO,
                stamp=None,
                window=(0, 0, int(stored["image_width"]), int(stored["image_height"])),
                matrix=matrix,
                projection=np.array(projection, float).reshape(3, -1)[:, :3],
                model=str(stored.get("distortion_model", "")),
                distortion=tuple(map(float, stored["distortion_coefficients"]["data"])),
            )
        except KeyError as missing:
            raise InputError(f"is no camera calibration: it lacks {missing}") from None
