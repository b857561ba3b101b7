"""Short lines of text that change with every frame, put together from letters drawn once."""

import math
from functools import cache, lru_cache
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from road_context_ros.core.types import Array
from road_context_ros.viz.captions import Colour

SIZE = 13
NEARER, FARTHER = "▼", "▲"
"""Pillow's own font lacks these, so they are drawn as shapes."""


@cache
def font(size: int) -> Any:
    return ImageFont.load_default(size)


@lru_cache(maxsize=256)
def tag(text: str, ink: Colour, paper: Colour, size: int = SIZE) -> Array:
    """The text as a BGR image, with a little paper around it."""
    return _palette(ink, paper).take(np.hstack([_letter(c, size) for c in f" {text} "]), axis=0)


def paste(canvas: Array, part: Array, left: int, top: int, rounding: int = 3) -> None:
    under = canvas[top : top + part.shape[0], left : left + part.shape[1]]
    rows, columns = under.shape[:2]
    if under.size:
        opacity = _rounded(*part.shape[:2], rounding)[:rows, :columns]
        under[:] = cv2.blendLinear(part[:rows, :columns], under, opacity, 1 - opacity)


@lru_cache(maxsize=256)
def _rounded(height: int, width: int, radius: int) -> Array:
    down, across = (
        (np.abs(np.arange(side) - (side - 1) / 2) - side / 2 + radius).clip(0)
        for side in (height, width)
    )
    return np.asarray((radius + 0.5 - np.hypot(down[:, np.newaxis], across)).clip(0, 1), np.float32)


@cache
def _palette(ink: Colour, paper: Colour) -> Array:
    return np.linspace(paper[::-1], ink[::-1], 256).astype(np.uint8)


@cache
def _letter(letter: str, size: int) -> Array:
    unit = 3  # Drawn larger, for smooth shapes.
    em = unit * size
    is_arrow = letter in (NEARER, FARTHER)
    is_shape = is_arrow or letter == "~"
    width = math.ceil((0.8 * em if is_shape else font(em).getlength(letter)) / unit)
    image = Image.new("L", (unit * max(width, size // 3), unit * round(1.4 * size)))
    pen, middle = ImageDraw.Draw(image), image.width / 2
    if is_arrow:
        base, tip = (0.45 * em, em) if letter == NEARER else (em, 0.45 * em)
        pen.polygon([(middle - 0.3 * em, base), (middle + 0.3 * em, base), (middle, tip)], 255)
    elif letter == "~":  # The font's is so flat that it reads as a minus.
        turns = np.linspace(0, 1, 12)
        wave = zip(0.1 + 0.6 * turns, 0.72 - 0.11 * np.sin(2 * np.pi * turns), strict=True)
        pen.line([(em * x, em * y) for x, y in wave], 255, round(em / 10), "curve")
    else:
        pen.text((middle, 1.05 * em), letter, 255, font(em), anchor="ms")
    return np.asarray(image.reduce(unit))
