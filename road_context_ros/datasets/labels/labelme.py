"""Lanes as LabelMe saves them: a JSON file beside each image."""

import json
import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.datasets.labels.lanes import LaneLabels, polylines

log = logging.getLogger(__name__)

LINE_SHAPES = {"line", "linestrip"}


def read_labelme(images: Sequence[Path]) -> dict[Path, LaneLabels]:
    """Every line and line strip is a lane's line, whatever its label."""
    labels, others = {}, Counter[str]()
    for image in images:
        if (file := image.with_suffix(".json")).is_file():
            with error_context(file, ValueError, TypeError, RecursionError):
                stored = json.loads(file.read_bytes())
                if "shapes" not in stored:
                    continue  # Cameras write such files too, with an image's exposure or place.
                try:
                    shapes = [(shape["shape_type"], shape["points"]) for shape in stored["shapes"]]
                except KeyError as key:
                    raise InputError(f"lacks {key}, which LabelMe's files have") from None
                lines = polylines([points for kind, points in shapes if kind in LINE_SHAPES])
                others.update(kind for kind, _ in shapes if kind not in LINE_SHAPES)
            labels[image] = LaneLabels(lines, {})
    for kind, count in others.items():
        log.warning("%d shapes of the type %r are left out; draw lanes as line strips", count, kind)
    return labels
