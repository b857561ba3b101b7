"""Where the scene is in an image that has black bars, or a stereo pair."""

from typing import NamedTuple

import cv2
import numpy as np

from road_context_ros.core.image import resize
from road_context_ros.core.types import Array

# Grey levels. Video's black is 16 where its range was not expanded.
MAX_BAR_LEVEL, BAR_RIPPLE, MIN_BAR_STEP = 20, 4, 8
# Shares of the image's side.
MIN_BAR, MIN_SCENE = 0.02, 0.25
RINGING = 2
"""Pixels beside a bar's edge that scaling and compression blur."""
LINE_SAMPLES = 64
# One lens's picture is at least about square, so a pair is at least this wide, or at most this.
SIDE_BY_SIDE_SHAPE, STACKED_SHAPE = 1.9, 1.0
VIEW, MAX_DISPARITY, MAX_MISALIGNMENT = (64, 40), 8, 2
MIN_PAIR_CORRELATION = 0.6


class Bars(NamedTuple):
    """Each bar's thickness in pixels."""

    left: int = 0
    top: int = 0
    right: int = 0
    bottom: int = 0


def find_bars(grey: Array, known: Bars) -> Bars:
    """Flat black margins with a straight edge. `known` ones need none, as night hides it."""
    left, right = _bar_pair(grey.T, known.left, known.right)
    top, bottom = _bar_pair(grey[:, left : grey.shape[1] - right], known.top, known.bottom)
    if (top or bottom) and not (left or right):
        left, right = _bar_pair(grey[top : len(grey) - bottom].T, known.left, known.right)
    return Bars(left, top, right, bottom)


def _bar_pair(grey: Array, *known: int) -> tuple[int, int]:
    lines = grey[:, :: max(grey.shape[1] // LINE_SAMPLES, 1)].astype(np.int16)
    (first, first_dark), (last, last_dark) = _bar(lines), _bar(lines[::-1])
    # Bars come in equal pairs, so one edge is enough for both.
    first, last = (
        sharp or max((n for n in (before, opposite) if n <= dark + RINGING), default=0)
        for sharp, dark, before, opposite in (
            (first, first_dark, known[0], last),
            (last, last_dark, known[1], first),
        )
    )
    return (first, last) if len(lines) - first - last >= MIN_SCENE * len(lines) else (0, 0)


def _bar(lines: Array) -> tuple[int, int]:
    """The thickness of a bar that begins `lines`, or 0, and how many lines are as dark as one."""
    if (level := np.median(lines[0])) > MAX_BAR_LEVEL:
        return 0, 0
    flat = (np.abs(lines - level) <= BAR_RIPPLE).mean(axis=1)
    dark = int(np.argmin(np.append(flat > 0.3, False)))  # A clock may be printed on it.
    edge = int(np.flatnonzero(flat[:dark] > 0.9).max(initial=-1)) + 1
    if not max(MIN_BAR * len(lines), RINGING) <= edge < len(lines) - RINGING:
        return 0, dark
    straight = np.median(np.abs(lines[edge + RINGING] - level)) >= MIN_BAR_STEP
    return edge if straight else 0, dark


def find_pair(grey: Array, known: tuple[int, int] = (1, 1)) -> tuple[int, int]:
    """How many views there are across and down: 2 where the halves show the same scene."""
    height, width = grey.shape
    for views, axis, fits in (
        ((2, 1), 1, width >= SIDE_BY_SIDE_SHAPE * height),
        ((1, 2), 0, 1 < width <= STACKED_SHAPE * height),
    ):
        # Hysteresis: a wiper or a very near car makes a known pair's views differ.
        least = MIN_PAIR_CORRELATION / (3 if views == known else 1)
        if fits and _correlation(*np.array_split(grey, 2, axis)) > least:
            return views
    return 1, 1


def _correlation(first: Array, second: Array) -> float:
    """Normalised cross-correlation of the upright edges. A horizon is in any two halves."""
    edges = [cv2.Sobel(resize(half, VIEW), cv2.CV_32F, 1, 0) for half in (first, second)]
    template = edges[1][MAX_MISALIGNMENT:-MAX_MISALIGNMENT, MAX_DISPARITY:-MAX_DISPARITY]
    scores = cv2.matchTemplate(edges[0], template, cv2.TM_CCOEFF_NORMED)
    return float(scores.max()) if template.std() > 1 else 0.0
