"""The colour and the power spectrum of the road, in two rows of three patches."""

from functools import cache
from itertools import product

import cv2
import numpy as np

from road_context_ros.core.image import CameraImage
from road_context_ros.core.types import Array

ROWS, COLUMNS, SIDE = 2, 3, 64
HUES, SATURATIONS = 12, 8
WAVELENGTHS, DIRECTIONS = (4, 8, 16), 4
BANDS = 4


def road_patches(image: CameraImage) -> Array:
    """The image's lower half, as 6 x SIDE x SIDE x BGR."""
    lower = image.resized((COLUMNS * SIDE, 2 * ROWS * SIDE))[ROWS * SIDE :]
    return lower.reshape(ROWS, SIDE, COLUMNS, SIDE, 3).swapaxes(1, 2).reshape(-1, SIDE, SIDE, 3)


def colour(patches: Array) -> Array:
    """Each patch's histograms of hue and of saturation."""
    counts = [
        cv2.calcHist([hsv], [channel], None, [bins], [0, top]).ravel()
        for hsv in (cv2.cvtColor(patch, cv2.COLOR_BGR2HSV) for patch in patches)
        for channel, bins, top in ((0, HUES, 180), (1, SATURATIONS, 256))
    ]
    return np.asarray(np.concatenate(counts) / SIDE**2)


def spectrum(patches: Array) -> Array:
    """Each patch's log power behind each Gabor filter, and in rings of spatial frequency."""
    grey = patches @ np.full(3, 1 / 3, np.float32)
    taper = np.outer(np.hanning(SIDE), np.hanning(SIDE))
    power = np.abs(np.fft.rfft2((grey - grey.mean(axis=(1, 2), keepdims=True)) * taper)) ** 2
    return np.asarray(np.log1p(power.reshape(len(patches), -1) @ _gains()).ravel())


@cache
def _gains() -> Array:
    """A column for each filter: filtering a patch multiplies its power spectrum by it."""
    gabors = (
        cv2.getGaborKernel((SIDE - 1,) * 2, 0.56 * length, np.pi * turn / DIRECTIONS, length, 1)
        for length, turn in product(WAVELENGTHS, range(DIRECTIONS))
    )
    gains = [np.abs(np.fft.rfft2(kernel, (SIDE, SIDE))) ** 2 for kernel in gabors]
    frequency = np.hypot(np.fft.fftfreq(SIDE)[:, np.newaxis], np.fft.rfftfreq(SIDE))
    gains += [(frequency > top / 2) & (frequency <= top) for top in 0.5 ** np.arange(1, BANDS + 1)]
    return np.column_stack([gain.ravel() / gain.sum() for gain in gains])
