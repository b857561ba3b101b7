"""Faults that show in the pixels, whatever the camera looks at."""

import cv2
import numpy as np

from road_context_ros.core.image import CameraImage
from road_context_ros.core.status import Status
from road_context_ros.core.types import Array
from road_context_ros.io.image_files import JPEG_FILL

THUMBNAIL = (160, 120)
CAPTION_ROWS = 18
"""Of the thumbnail, at its top and bottom, where a camera may print its clock."""
# Limits in grey levels of 255, set so that night, fog and snow scenes pass.
DARKEST_HIGHLIGHT = 24
BRIGHTEST_SHADOW = 225
SUSPECT_NOISE, MAX_PIXEL_NOISE = 18, 22
MIN_CONTRAST = 6
ROUNDING_BEND = 2
# Ratios, free of exposure.
MAX_ROUGHNESS = 0.65
MIN_SHARPNESS = (0.17, 0.3)
STREAKED = 0.45
"""Motion smears one direction only, so more is asked of it when the other is sharp."""


def image_fault(image: CameraImage) -> Status:
    if image.fault is None:
        image.fault = _find_fault(image)
    return image.fault


def scene_thumbnail(image: CameraImage) -> Array:
    """Without the margins, since a printed clock is bright, sharp and changing on any picture."""
    return image.resized(THUMBNAIL)[CAPTION_ROWS:-CAPTION_ROWS]


def _find_fault(image: CameraImage) -> Status:
    grey = cv2.cvtColor(scene_thumbnail(image), cv2.COLOR_BGR2GRAY)
    shadow, highlight = _quantiles(grey, 0.02, 0.995)
    if highlight < DARKEST_HIGHLIGHT:
        return Status.DARK
    if shadow > BRIGHTEST_SHADOW:
        return Status.OVEREXPOSED
    if _is_grainy(image):
        return Status.NOISY
    # A decoder other than ours leaves a cut-off JPEG's end flat grey, which looks like snow.
    if highlight - shadow < MIN_CONTRAST or (grey[-1] == JPEG_FILL).all():
        return Status.SMEARED
    if _roughness(grey) > MAX_ROUGHNESS:
        return Status.NOISY
    softer, sharper = sorted([_sharpness(grey), _sharpness(cv2.transpose(grey))])
    if softer < np.clip(STREAKED * sharper, *MIN_SHARPNESS):
        return Status.SMEARED
    return Status.OK


def _quantiles(levels: Array, *shares: float) -> Array:
    counts = np.cumsum(cv2.calcHist([levels], [0], None, [256], [0, 256]))
    return np.searchsorted(counts, np.multiply(shares, levels.size))


def _is_grainy(image: CameraImage) -> bool:
    """Halving an image halves its noise, so the reduced one says when to look at the whole."""
    pixels, (width, _) = image.reduced
    at_most = (_pixel_noise(pixels) + 1) * width / pixels.shape[1]
    return at_most > SUSPECT_NOISE and _pixel_noise(image.bgr) > MAX_PIXEL_NOISE


def _pixel_noise(bgr: Array) -> float:
    """The median step between neighbours."""
    rows = np.ascontiguousarray(bgr[:: max(len(bgr) // 16, 1), :, 1])
    return float(_quantiles(cv2.absdiff(rows, np.roll(rows, 1, axis=1)), 0.5)[0])


def _roughness(grey: Array) -> float:
    """The mean step between neighbours over the image's spread: near 1 for pure noise."""
    step = cv2.mean(cv2.absdiff(grey[1:], grey[:-1]))[0]
    return step / float(cv2.meanStdDev(grey)[1].item())


def _sharpness(grey: Array) -> float:
    """How abruptly the strongest edges, down the image, begin and end."""
    bends = cv2.convertScaleAbs(cv2.Sobel(grey, cv2.CV_16S, 0, 2, ksize=1))
    edges = cv2.absdiff(grey[4:], grey[:-4])
    bend, edge = (_quantiles(levels[2:-2], 0.995)[0] for levels in (bends, edges))
    return float((bend - ROUNDING_BEND) / max(edge, 1))
