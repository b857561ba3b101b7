"""From a Detection2DArray to a sample's fields."""

from typing import Any

import numpy as np

from road_context_ros.core.errors import InputError

MAX_DETECTIONS = 10_000


def read_detections(message: Any) -> dict[str, Any]:
    """Each box with its best hypothesis. A turned box gives the upright one around it."""
    if (count := len(message.detections)) > MAX_DETECTIONS:
        raise InputError(f"{count:,} detections are over the limit of {MAX_DETECTIONS:,}")
    rows, names = [], []
    for detection in message.detections:
        box, centre = detection.bbox, detection.bbox.center
        guesses = ((r.hypothesis.score, r.hypothesis.class_id) for r in detection.results)
        score, name = max(guesses, default=(0.0, ""))
        rows.append(
            (centre.position.x, centre.position.y, box.size_x, box.size_y, centre.theta, score)
        )
        names.append(name)
    table = np.reshape(rows, (-1, 6)).astype(float)
    if not np.isfinite(table).all():
        raise InputError("a detection's box or score is not a number")
    centres, sizes, angles = table[:, :2], table[:, 2:4], table[:, 4:5]
    halves = (sizes * abs(np.cos(angles)) + sizes[:, ::-1] * abs(np.sin(angles))) / 2
    corners = np.hstack([centres - halves, centres + halves])
    return {"xyxy": corners, "scores": table[:, 5], "names": tuple(names)}
