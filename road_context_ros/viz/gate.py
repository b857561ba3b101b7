"""A lane's sensors, and the gate camera's region, drawn over its image."""

import math

import cv2
import numpy as np

from road_context_ros.core.results import LaneCounts, SensorStatus
from road_context_ros.core.samples import GATE_SENSORS, Signal
from road_context_ros.core.signal_frames import SHIELD
from road_context_ros.core.types import Array
from road_context_ros.viz.captions import BLUE, GREEN, GREY, INK, ORANGE, WHITE, Caption, Colour
from road_context_ros.viz.cards import MARGIN
from road_context_ros.viz.tags import paste, tag

LABEL_SIZE = 15


def lane_caption(counts: LaneCounts) -> Caption:
    lane = f"{counts.lane_id}: " if counts.lane_id else ""
    # The network answers 0.6 s after its sensors.
    sensed = "deciding" if Signal.OCCUPIED in counts.sensor_states else "lane clear"
    state = counts.reason or ("vehicle in the lane" if counts.occupied else sensed)
    colour = ORANGE if counts.status else BLUE if counts.occupied else WHITE
    return Caption("Passages", f"{counts.total:,}", lane + state, colour)


def draw_gate(canvas: Array, counts: LaneCounts) -> None:
    """Draw on a BGR image: the region if there is a camera, and each sensor along the bottom."""
    height, width = canvas.shape[:2]
    if not math.isnan(counts.camera_region[0]):
        corners = np.multiply(counts.camera_region, (width, height) * 2).round().astype(int)
        left, top, right, bottom = corners.tolist()
        colour = _state(counts, SHIELD)[1]
        cv2.rectangle(canvas, (left, top), (right, bottom), INK[::-1], 4)
        cv2.rectangle(canvas, (left, top), (right, bottom), colour[::-1], 2)
        label = tag("camera_region", INK, colour)
        under = bottom + 4 if bottom + 4 + len(label) < height else bottom - 4 - len(label)
        paste(canvas, label, max(min(left, width - label.shape[1]), 0), max(under, 0))
    left = MARGIN
    for sensor, name in enumerate(GATE_SENSORS):
        if counts.sensor_statuses[sensor]:
            words, colour = _state(counts, sensor)
            label = tag(f"{name}: {words}", INK, colour, LABEL_SIZE)
            paste(canvas, label, left, height - MARGIN - len(label), 5)
            # Each keeps its place while its words change.
            left += tag(f"{name}: occupied", INK, GREY, LABEL_SIZE).shape[1] + MARGIN // 2


def _state(counts: LaneCounts, sensor: int) -> tuple[str, Colour]:
    status = SensorStatus(counts.sensor_statuses[sensor])
    if status in (SensorStatus.SILENT, SensorStatus.LEFT_OUT):
        return status.name.lower().replace("_", " "), ORANGE
    if counts.sensor_states[sensor] == Signal.OCCUPIED:
        return "occupied", BLUE
    return ("quiet", GREY) if status is SensorStatus.QUIET else ("clear", GREEN)
