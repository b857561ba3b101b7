"""A drawn driver, as a dashboard camera sees one, for the tests."""

import math
from functools import cache

import cv2
import numpy as np

from road_context_ros.core.types import Array

WIDTH, HEIGHT = 640, 360
TEXTURE = 256
"""The side of the map of the head's front half."""


@cache
def _skin(eyes: str) -> Array:
    skin = np.full((TEXTURE, TEXTURE), 190, np.uint8)

    def oval(x: int, y: int, width: int, height: int, tone: int) -> None:
        for side in (-1, 1):
            cv2.ellipse(
                skin, (128 + side * x, y), (width, height), 0, 0, 360, tone, -1, cv2.LINE_AA
            )

    oval(48, 112, 32, 14, 150)
    oval(15, 150, 6, 16, 160)
    oval(0, 168, 24, 7, 130)
    oval(0, 216, 24, 4, 150)
    skin[:] = cv2.GaussianBlur(skin, (0, 0), 5)
    oval(0, 0, 170, 48, 35)
    oval(52, 94, 29, 4, 60)
    oval(12, 166, 7, 3, 60)
    oval(0, 197, 36, 8, 130)
    oval(0, 196, 38, 1, 60)
    if eyes == "open":
        oval(49, 116, 22, 7, 50)
        oval(49, 118, 19, 5, 215)
        oval(49, 117, 9, 6, 30)
    elif eyes == "closed":
        oval(49, 120, 22, 4, 60)
        oval(49, 116, 22, 5, 170)
    else:
        oval(50, 118, 42, 21, 15)
    return skin


def draw_person(
    canvas: Array, x: int, y: int, size: int, yaw: float = 0.0, eyes: str = "open"
) -> None:
    """A head `size` high, centred on x and y. `eyes` is `open`, `closed` or `sunglasses`."""
    half_width, half_height = round(0.37 * size), size // 2
    cv2.ellipse(canvas, (x, y + round(1.3 * size)), (size, round(0.7 * size)), 0, 0, 360, 90, -1)
    cv2.line(canvas, (x, y), (x, y + half_height), 125, round(0.45 * size))
    down, across = np.mgrid[-1 : 1 : 2j * half_height, -1 : 1 : 2j * half_width].astype(np.float32)
    depth = np.sqrt((1 - across**2 - down**2).clip(0))
    turned = across * math.cos(yaw) - depth * math.sin(yaw)
    columns, rows = (TEXTURE - 1) * (1 + np.array([turned, down])) / 2
    head = cv2.remap(_skin(eyes), columns, rows, cv2.INTER_LINEAR)
    head[across * math.sin(yaw) + depth * math.cos(yaw) < 0.1] = 35
    under = canvas[y - half_height : y + half_height, x - half_width : x + half_width]
    under[depth > 0] = (head * (0.55 + 0.45 * depth))[depth > 0]


def render_driver(
    seconds: float = 0.0,
    *,
    yaw: float = 0.0,
    eyes: str = "open",
    driver: bool = True,
    passenger: bool = False,
) -> Array:
    """A 640x360 grey image. The driver is right of the middle, and any passenger on the left."""
    canvas = np.tile(np.linspace(70, 25, HEIGHT).astype(np.uint8)[:, None], WIDTH)
    cv2.rectangle(canvas, (560, 20), (WIDTH, 200), 170, -1)
    cv2.line(canvas, (0, 30), (540, 10), 110, 5)
    cv2.rectangle(canvas, (240, 250), (520, HEIGHT), 150, 4)
    if passenger:
        draw_person(canvas, 120, 160, 130)
    if driver:
        draw_person(canvas, 380 + round(4 * math.sin(seconds)), 150, 180, yaw, eyes)
    grain = np.random.default_rng(abs(round(seconds * 1000))).integers(6, size=canvas.shape)
    return np.asarray(cv2.GaussianBlur(canvas, (3, 3), 0) + grain, np.uint8)
