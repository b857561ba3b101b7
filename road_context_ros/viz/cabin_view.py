"""The driver's face, where it points, and the eyes, drawn over the cabin."""

import math

import cv2
import numpy as np

from road_context_ros.core.results import DriverAttention
from road_context_ros.core.types import Array
from road_context_ros.viz.captions import BLUE, GREEN, GREY, INK, ORANGE, RED, WHITE, Colour
from road_context_ros.viz.tags import paste, tag

MIN_TAGGED_WIDTH = 400


def draw_attention(canvas: Array, attention: DriverAttention, scale: float) -> None:
    """`scale` is the canvas's width over the camera's. The thin line is the usual pose."""
    if attention.status:
        return
    first, last = np.reshape(attention.face, (2, 2)) * scale
    eyes, size = np.reshape(attention.eyes, (2, 2)) * scale, float(max(last - first))
    thickness = max(round(canvas.shape[1] / 400), 1)
    for x, y in ((0, 0), (0, 1), (1, 0), (1, 1)):
        corner = np.where((x, y), last, first)
        arms = np.diag(np.where((x, y), -0.16, 0.16) * size)
        _line(canvas, [corner + arms[0], corner, corner + arms[1]], WHITE, thickness)

    closed, hidden = attention.eyes_closed > 0.5, math.isnan(attention.eyes_closed)
    colour = GREY if hidden else RED if closed else GREEN
    for eye in eyes:
        axes = (round(0.09 * size), round((0.015 if closed else 0.06) * size))
        roll = -math.degrees(attention.roll)
        cv2.ellipse(canvas, _pixel(eye), axes, roll, 0, 360, colour[::-1], thickness, cv2.LINE_AA)

    origin = eyes.mean(axis=0) + np.array([0, 0.12 * size])
    if not math.isnan(attention.usual_yaw):
        usual = origin + size * _projected(attention.usual_yaw, attention.usual_pitch)
        _line(canvas, [origin, usual], WHITE, 1)
        cv2.circle(canvas, _pixel(usual), 4 * thickness, WHITE[::-1], 1, cv2.LINE_AA)
    tip = origin + size * _projected(attention.yaw, attention.pitch)
    _line(canvas, [origin, tip], BLUE, thickness + 1)
    cv2.circle(canvas, _pixel(tip), 2 * thickness + 1, BLUE[::-1], -1, cv2.LINE_AA)

    left, top = _pixel(np.array([first[0], last[1] + 6]))
    for cue in ("yawning", "phone") if canvas.shape[1] >= MIN_TAGGED_WIDTH else ():
        if getattr(attention, cue) > 0.5:
            label = tag(cue, INK, ORANGE)
            paste(canvas, label, left, min(top, len(canvas) - len(label)))
            left += label.shape[1] + 4


def _projected(yaw: float, pitch: float) -> Array:
    return np.array([math.cos(pitch) * math.sin(yaw), math.sin(pitch)])


def _pixel(point: Array) -> tuple[int, int]:
    return round(float(point[0])), round(float(point[1]))


def _line(canvas: Array, points: list[Array], colour: Colour, thickness: int) -> None:
    path = np.array([_pixel(point) for point in points], np.int32)
    cv2.polylines(canvas, [path], False, colour[::-1], thickness, cv2.LINE_AA)
