"""A caption as a translucent card. Pillow draws it once, because OpenCV's text is crude."""

import math
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw

from road_context_ros.core.types import Array
from road_context_ros.viz.captions import GREY, INK, WHITE, Caption
from road_context_ros.viz.tags import font

WIDTH, HEIGHT, MARGIN = 225, 92, 12
ROUNDING = 10
PANEL = (*INK, 215)
TRACK = (66, 72, 84)
BAR_STEPS = 25


def paste_card(canvas: Array, caption: Caption, slot: int) -> None:
    """Draw on a BGR image, in the `slot`th place along its top edge."""
    steps = 0 if math.isnan(caption.confidence) else round(caption.confidence * BAR_STEPS)
    bgr, opacity = _render(caption._replace(confidence=steps / BAR_STEPS))
    top, left = MARGIN, MARGIN + slot * (WIDTH + MARGIN)
    under = canvas[top : top + bgr.shape[0], left : left + bgr.shape[1]]
    if under.shape == bgr.shape:
        under[:] = cv2.blendLinear(bgr, under, opacity, 1 - opacity)


@lru_cache(maxsize=256)
def _render(caption: Caption) -> tuple[Array, Array]:
    unit = 2  # Drawn at twice the size, for smooth corners.
    card = Image.new("RGBA", (WIDTH * unit, HEIGHT * unit), (*INK, 0))
    pen = ImageDraw.Draw(card)

    def box(left: float, top: float, right: float, bottom: float, round_by: int, fill: Any) -> None:
        pen.rounded_rectangle([unit * n for n in (left, top, right, bottom)], round_by * unit, fill)

    def text(words: str, top: float, size: float, fill: Any) -> None:
        room = (WIDTH - 28) * unit / max(font(round(size * unit)).getlength(words), 1)
        fitted = font(max(int(size * unit * min(room, 1)), 1))
        pen.text((14 * unit, top * unit), words, fill, fitted)

    box(0, 0, WIDTH, HEIGHT, ROUNDING, PANEL)
    text(caption.title.upper(), 9, 11, GREY)
    text(caption.headline, 23, 26, caption.colour)
    text(caption.detail, 55, 14, WHITE)
    box(14, 78, WIDTH - 14, 82, 2, TRACK)
    if caption.confidence:
        box(14, 78, 14 + (WIDTH - 28) * caption.confidence, 82, 2, caption.colour)
    rgba = np.asarray(card.reduce(unit))
    return cv2.cvtColor(rgba, cv2.COLOR_RGBA2BGR), rgba[..., 3].astype(np.float32) / 255
