"""Photometric augmentation: the same scene in other light, or through another sensor."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from road_context_ros.core.types import Array

LUMA = (0.114, 0.587, 0.299)


@dataclass(frozen=True, kw_only=True)
class Augmenter:
    """Jitters a BGR image's colour and exposure. The first six fields are probabilities."""

    shadows: float = 0.0
    blur: float = 0.0
    grey: float = 0.1
    extreme_light: float = 0.0
    """Dusk, glare or haze."""
    poor_sensor: float = 0.0
    erasing: float = 0.0
    infrared: bool = False
    """Grey images favour red, which is nearest to infrared."""
    tint: float = 0.05
    """The standard deviation of each channel's gain."""
    log_gamma: tuple[float, float] = (-0.4, 0.4)
    black_level: tuple[float, float] = (0.0, 0.0)

    def __call__(self, image: Array, random: Generator) -> Array:
        for probability, change in (
            (self.shadows, _add_shadows),
            (self.blur, _blur),
            (1, self._jitter_colour),
            (1, self._jitter_exposure),
            (self.poor_sensor, _degrade),
            (self.erasing, _erase),
        ):
            if random.random() < probability:
                image = change(image, random)
        return image

    def _jitter_colour(self, image: Array, random: Generator) -> Array:
        to_grey = np.tile(random.dirichlet((1, 3, 3)) if self.infrared else LUMA, (3, 1))
        if random.random() < self.grey:
            return cv2.transform(image, to_grey)
        saturation, tint = random.uniform(0.6, 1.5), random.normal(1, self.tint, (3, 1))
        return cv2.transform(image, tint * (saturation * np.eye(3) + (1 - saturation) * to_grey))

    def _jitter_exposure(self, image: Array, random: Generator) -> Array:
        gamma, gain, fog = np.exp(random.uniform(*self.log_gamma)), random.uniform(0.72, 1.24), 0.0
        if random.random() < self.extreme_light:
            light = random.choice(["dusk", "glare", "haze"], p=[0.28, 0.53, 0.19])
            brightness = image[::8, ::8].mean()
            if light == "dusk" and brightness > 70:
                gamma, gain = random.uniform(1.2, 2.0), random.uniform(0.35, 0.8)
            elif light == "glare":
                gamma = random.uniform(1.1, 1.8)
                gain = random.uniform(1.2, 2.0) * (1.5 if brightness < 90 else 1)
            elif light == "haze":
                fog = random.uniform(0.1, 0.4)
        curve = 255 * (gain * np.linspace(0, 1, 256) ** gamma * (1 - fog) + 0.8 * fog)
        curve += random.uniform(*self.black_level)
        return cv2.LUT(image, curve.clip(0, 255).astype(np.uint8))


def _add_shadows(image: Array, random: Generator) -> Array:
    """Blotches, as trees and bridges throw."""
    coarse = random.random((random.integers(4, 24), random.integers(2, 12)), np.float32)
    coarse[: int(len(coarse) * random.uniform(0, 0.6))] = 0
    field = cv2.resize(coarse, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    shade = cv2.convertScaleAbs(((field - 0.55) * 12).clip(0, 1), alpha=random.uniform(70, 170))
    return cv2.multiply(image, cv2.cvtColor(255 - shade, cv2.COLOR_GRAY2BGR), scale=1 / 255)


def _blur(image: Array, random: Generator) -> Array:
    return cv2.GaussianBlur(image, (0, 0), random.uniform(0.5, 1.3))


def _degrade(image: Array, random: Generator) -> Array:
    """A shorter exposure, a softer lens, JPEG artefacts and sensor noise."""
    dim = cv2.convertScaleAbs(image, alpha=1 - 0.5 * random.random() ** 3)
    soft = cv2.GaussianBlur(dim, (5, 5), random.uniform(0.1, 0.8))
    _, jpeg = cv2.imencode(".jpg", soft, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(50, 100))])
    noise = random.standard_normal((*image.shape[:2], random.choice([1, 3])), np.float32)
    noisy = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)) + 9 * random.random() ** 2 * noise
    return np.asarray(noisy.clip(0, 255), np.uint8)


def _erase(image: Array, random: Generator) -> Array:
    """Random erasing, so that no single detail decides."""
    shape = np.array(image.shape[:2])
    height, width = extent = (shape * random.uniform(0.1, 0.35, 2)).astype(int)
    top, left = random.integers(shape - extent)
    erased = image.copy()
    erased[top : top + height, left : left + width] = random.integers(256)
    return erased
