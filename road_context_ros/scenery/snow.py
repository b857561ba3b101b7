"""Winter rendered into a real road image, with snow banks a known distance apart."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from road_context_ros.core.results import Level
from road_context_ros.core.types import Array
from road_context_ros.scenery.stage import Pose

# Metres. Two cars pass each other at level 2, and cannot at level 3.
FREE_WIDTHS = {Level.LEVEL_1: (4.5, 12.0), Level.LEVEL_2: (5.4, 9.0), Level.LEVEL_3: (2.8, 4.5)}
LOWEST_BANK = 0.25
SLICES, FARTHEST = 360, 120.0
TILE = 256


@dataclass(frozen=True)
class Winter:
    left: float
    right: float
    """The free road's edges, in metres to the right of the camera."""
    banks: tuple[float, float]
    """The left and the right bank's height, in metres."""
    cover: float
    """From 0 for a bare road to 1 for a white one."""
    seed: int = 0

    @property
    def free_width(self) -> float:
        return self.right - self.left

    @classmethod
    def drawn(cls, level: Level, seed: int) -> "Winter":
        """Only the banks depend on the level, so that nothing else gives it away."""
        random = np.random.default_rng(seed)
        cover = float(np.clip(random.uniform(-0.3, 1.4), 0, 1))
        width = random.uniform(*FREE_WIDTHS[level])
        right = random.uniform(1.0, min(width - 1.0, width / 2 + 1.0))
        height = random.uniform(*((0.28, 0.85) if random.random() < 0.87 else (1.5, 3.5)))
        if level is Level.LEVEL_1:
            height = random.uniform(0, 0.17 if width > 7 else 0.04)
        low, high = height * random.uniform(0.8, 1.25, 2)
        return cls(right - width, right, (low, high), cover, seed)


@dataclass(frozen=True)
class Snowed:
    pixels: Array
    free: Array
    bank: Array
    """Where the free road and the piled snow are, from 0 to 1."""


def add_snow(
    pixels: Array, road: Array, pose: Pose, winter: Winter, travelled: float = 0.0
) -> Snowed:
    """`road` is the BGR image's drivable part, from 0 to 1. A clip varies only `travelled`."""
    random = np.random.default_rng([winter.seed, 1])
    sun = random.uniform(0.5, 1) if random.random() < 0.35 else 0.0
    land = _Land(pixels.shape[:2], pose, winter, travelled, random)
    image = _frosted(pixels.astype(np.float32) / 255, road, land.horizon, sun, random)
    snow = land.seen(_snow_colour(land, sun, random))
    asphalt = np.median(image[road > 0.5][::7], axis=0) if road.max() > 0.5 else 0.35
    bare = _blend(asphalt + 0.02 * land.seen(land.noise(0.1, 2))[..., None], image, road)
    bare *= random.uniform(0.2, 0.5) / max(float(np.mean(asphalt)), 0.1)
    ground = _blend(bare, snow, land.seen(_snow_cover(land, winter.cover, random)))
    share = land.shown * land.seen(land.extent)
    return Snowed(
        _graded(_blend(image, ground, cv2.GaussianBlur(share, (0, 0), 0.8)), random),
        land.shown * land.seen((land.beyond < 0).astype(np.float32)),
        land.shown * land.seen(land.piled),
    )


class _Land:
    """A height field, with a row for each distance and a column for each of the image's."""

    def __init__(
        self,
        shape: tuple[int, ...],
        pose: Pose,
        winter: Winter,
        travelled: float,
        random: np.random.Generator,
    ) -> None:
        rows, columns = shape
        focal, self.horizon = pose.focal * columns, pose.horizon * rows
        nearest = 0.5 * focal * pose.height / (rows - self.horizon)
        z = (np.linspace(nearest**-0.5, FARTHEST**-0.5, SLICES) ** -2).astype(np.float32)[:, None]
        across = (np.arange(columns, dtype=np.float32) - columns / 2) / focal - pose.heading
        self.x = (across * z + pose.curvature * z * z / 2).astype(np.float32)
        self.z, self._travelled, self._random = z + 0 * self.x, travelled, random
        self.beyond = np.maximum(winter.left - self.x, self.x - winter.right)
        """Metres outside the free road, negative on it."""
        self.beyond += 0.06 * self.noise(1, 2.5) + 0.03 * self.noise(0.15, 0.4)
        self._raise_banks(np.where(self.x < 0, *winter.banks).astype(np.float32))
        # Each pixel shows the nearest slice that reaches up to its row.
        tops = np.minimum.accumulate(self.horizon + focal * (pose.height - self.height) / z)
        slices = [
            np.interp(-np.arange(rows), -top, np.arange(SLICES), right=SLICES) for top in tops.T
        ]
        self._slices = np.ascontiguousarray(np.transpose(slices), np.float32)
        self._columns = np.tile(np.arange(columns, dtype=np.float32), (rows, 1))
        self.shown = (self._slices < SLICES).astype(np.float32)

    def seen(self, field: Array) -> Array:
        """What the camera sees of a value that the land has everywhere."""
        return cv2.remap(
            field.astype(np.float32),
            self._columns,
            self._slices,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def noise(self, across: float, along: float) -> Array:
        """Blotches of about this size in metres, which stay put as the camera travels."""
        first, second = self._random.uniform(0, TILE, 2).tolist()
        columns = self.x * (4 / across) + first
        rows = (self.z + self._travelled) * (4 / along) + second
        found = cv2.remap(_tile(), columns % TILE, rows % TILE, cv2.INTER_LINEAR)
        # Far away they are finer than a pixel, and would only flicker.
        return np.asarray(found * np.minimum(1, 150 * across / self.z))

    def _raise_banks(self, heights: Array) -> None:
        random, tallest = self._random, float(heights.max())
        foot = 0.25 + min(tallest, 1) * random.uniform(0.3, 1.4)
        rise = _step(self.beyond / foot)
        field = random.uniform(0.3, 0.9)
        fall = 1 - (1 - field) * _step((self.beyond - 1.3 * foot) / (1.5 * foot))
        self.piled = ((self.beyond > 0) & (self.beyond < 2.2 * foot + 0.5)) * np.float32(
            tallest > LOWEST_BANK
        )
        self.face = _step(self.beyond / 0.15) * (1 - _step((self.beyond - foot) / (1.5 * foot)))
        clods = 0.05 * self.noise(0.4, 0.4) + 0.03 * self.noise(0.14, 0.14)
        rough = random.uniform(0.25, 1.2) * min(1, 2 * tallest) * (self.face + 0.12)
        self.height = heights * rise * fall * (1 + random.uniform(0.03, 0.14) * self.noise(2, 3))
        self.height += rough * clods + 0.03 * rise * (1 + 0.4 * self.noise(1.5, 2))
        self.height += (
            random.uniform(0, 0.004) * (1 - rise) * (self.noise(0.12, 9) + self.noise(0.08, 0.15))
        )
        verge = 2.2 * foot + random.uniform(1, 9)
        self.extent = 1 - _step((self.beyond - verge + 0.5 * self.noise(1.5, 3)) / 1.5)


def _snow_colour(land: _Land, sun: float, random: np.random.Generator) -> Array:
    rightwards = np.gradient(land.height, axis=1) / np.gradient(land.x, axis=1)
    away = np.gradient(land.height, axis=0) - rightwards * np.gradient(land.x, axis=0)
    away /= np.gradient(land.z, axis=0)
    upright = 1 / np.sqrt(1 + rightwards**2 + away**2)
    azimuth, slant = random.uniform(0, 2 * np.pi), random.uniform(0.8, 2.2)
    facing = 1 - slant * (float(np.cos(azimuth)) * rightwards + float(np.sin(azimuth)) * away)
    lit = np.clip(upright * facing, 0, 1.25)
    hollows = np.clip(land.height - cv2.blur(land.height, (11, 11)), -0.05, 0.05)
    sky = 1 - random.uniform(0.12, 0.45) * (1 - upright) + 1.5 * hollows
    direct = 0.08 + 0.4 * sun
    blue = np.array([1 + 0.3 * sun, 1, 1 - 0.22 * sun], np.float32)
    colour = (1 - direct) * sky[..., None] * blue + direct * lit[..., None] * (2 - blue)
    # Grit lies on the road and is thrown at the banks' feet.
    grit = (1 - _step(land.beyond / random.uniform(0.2, 1.2))) * random.uniform(0, 0.6) ** 2
    grit *= 1 + 0.25 * land.noise(0.3, 14) + 0.2 * land.noise(0.07, 3)
    brown = 1 + np.array([1, 0, -0.8], np.float32) * random.uniform(0, 0.2)
    grain = 1 + 0.012 * land.noise(0.04, 0.06) + 0.012 * land.noise(1.2, 2)
    colour *= (1 - grit[..., None] * brown) * grain[..., None]
    return np.asarray(colour * random.uniform(0.74, 0.95))


def _snow_cover(land: _Land, cover: float, random: np.random.Generator) -> Array:
    """Traffic wears the snow away in streaks, and most where the wheels run."""
    wheels = np.cos((land.x + random.uniform(-0.4, 0.4)) * (2 * np.pi / 1.6))
    wear = random.uniform(0, 0.3) * wheels + 0.09 * land.noise(0.35, 25)
    wear += 0.06 * land.noise(0.08, 8) + random.uniform(0.02, 0.08) * land.noise(0.1, 0.3)
    shoulder = _step(1 + land.beyond / random.uniform(0.15, 0.3 + cover))
    lying = _step((1.35 * cover - 0.2 + wear + 0.9 * shoulder) / 1.1)
    return np.asarray(np.maximum(lying, _step(land.beyond / 0.1)))


def _frosted(
    image: Array, road: Array, horizon: float, sun: float, random: np.random.Generator
) -> Array:
    """Leaves lose their green and catch snow, the land whitens, and the sky may cloud over."""
    blue, green, red = cv2.split(image)
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    plants = _step((green - blue) / (grey + 0.1) * 6) * _step((green - red) * 10 + 1.5)
    image = _blend(image, grey[..., None], np.maximum(plants, random.uniform(0, 0.6)) * (1 - road))
    below = np.arange(len(grey), dtype=np.float32)[:, None] - horizon
    if not sun:
        sky = _step((blue - red) * 8) * _step((blue - 0.4) * 5) * (below < 0)
        image = _blend(image, np.float32(random.uniform(0.7, 0.92)), 0.9 * sky)
    relief = (grey - cv2.blur(grey, (9, 9))) / (grey + 0.1)
    frost = _step(relief * random.uniform(1, 5) + 0.15) * (0.3 + 0.7 * plants) * random.random()
    lying = _step(below / (0.06 * len(grey))) * _step(grey * 5 - 0.3 + relief) * 0.85
    return _blend(image, np.float32(0.85), np.maximum(frost, lying) * (1 - road))


def _graded(image: Array, random: np.random.Generator) -> Array:
    """A camera's white balance, exposure and blur."""
    cold = random.uniform(-0.04, 0.16) * random.random()
    gain = np.array([1 + cold, 1 + random.normal(0, 0.015), 1 - cold]) * random.uniform(0.78, 1.14)
    haze = random.uniform(0, 0.45) ** 2
    image = (image * (1 - haze) + 0.8 * haze) * gain.astype(np.float32)
    image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.3, 0.8))
    return np.asarray(np.clip(image * 255, 0, 255), np.uint8)


@cache
def _tile() -> Array:
    """Noise that repeats without a seam, with one more row and column to interpolate to."""
    white = np.random.default_rng(0).standard_normal((TILE, TILE), np.float32)
    smooth = cv2.GaussianBlur(np.tile(white, (3, 3)), (0, 0), 1.8)[TILE : 1 - TILE, TILE : 1 - TILE]
    return np.asarray(smooth / smooth.std())


def _step(values: Array) -> Array:
    """A smooth rise from 0 to 1."""
    values = np.clip(values, 0, 1)
    return np.asarray(values * values * (3 - 2 * values))


def _blend(under: Array, over: Array | np.float32, share: Array) -> Array:
    return np.asarray(under + (over - under) * share[..., None], np.float32)
