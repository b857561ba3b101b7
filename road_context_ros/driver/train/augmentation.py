"""Changes to a cabin image that leave the driver's activity as it was."""

import cv2
import numpy as np

from road_context_ros.core.image import resize, size_of
from road_context_ros.core.types import Array

GREY_SHARE = 0.3


def move_camera(image: Array, random: np.random.Generator) -> Array:
    """The image as from a camera that is mounted a little differently."""
    size = image.shape[1], image.shape[0]
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    angle = random.uniform(-0.2, 0.2)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    seen = square @ turn * random.uniform(0.8, 1.15) + random.uniform(-0.08, 0.08, 2)
    seen += random.uniform(-0.04, 0.04, (4, 2))
    warp = cv2.getPerspectiveTransform(
        ((seen + 0.5) * size).astype(np.float32),
        ((square + 0.5) * size).astype(np.float32),
    )
    return cv2.warpPerspective(image, warp, size, borderMode=cv2.BORDER_REPLICATE)


def change_light(image: Array, random: np.random.Generator) -> Array:
    """Vary exposure and colour. Grey images favour red, which is nearest to infrared."""
    grey = np.tile(random.dirichlet((1, 3, 3)), (3, 1))
    saturation = 0.0 if random.random() < GREY_SHARE else random.uniform(0.6, 1.4)
    cast = random.uniform(0.85, 1.15, (3, 1)) if saturation else 1.0
    mixed = cv2.transform(image, cast * (saturation * np.eye(3) + (1 - saturation) * grey))
    curve = np.linspace(0, 1, 256) ** np.exp(random.uniform(-0.55, 0.35))
    curve = curve * random.uniform(180, 310) + random.uniform(-10, 20)
    return cv2.LUT(mixed, curve.clip(0, 255).astype(np.uint8))


def splice(image: Array, other: Array, random: np.random.Generator) -> Array:
    """Join one driver's head to another's hands, so that no one's looks predict the class."""
    cut = int(image.shape[1] * random.uniform(0.4, 0.65))
    return np.hstack([image[:, :cut], other[:, cut:]])


def coarsen(image: Array, random: np.random.Generator) -> Array:
    """Lose detail, so that what thumbnails teach holds for sharp images too."""
    width, height = size_of(image)
    share = random.uniform(0.35, 0.8)
    return resize(resize(image, (round(share * width), round(share * height))), (width, height))


def cover_patch(image: Array, random: np.random.Generator) -> Array:
    """Hide a small part, so that no single detail decides."""
    shape = np.array(image.shape[:2])
    extent = (shape * random.uniform(0.1, 0.35, 2)).astype(int)
    top, left = random.integers(shape - extent)
    covered = image.copy()
    covered[top : top + extent[0], left : left + extent[1]] = random.integers(256)
    return covered


def rotate(image: Array, random: np.random.Generator) -> Array:
    """The paper's only augmentation: up to 10 degrees either way."""
    height, width = image.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-10, 10), 1)
    return cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)


def change_sensor(image: Array, random: np.random.Generator) -> Array:
    """A shorter exposure, a softer lens, a noisier sensor and harder compression."""
    dim = cv2.convertScaleAbs(image, alpha=1 - 0.5 * random.random() ** 3)
    soft = cv2.GaussianBlur(dim, (5, 5), random.uniform(0.1, 0.8))
    _, packed = cv2.imencode(
        ".jpg", soft, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(50, 100))]
    )
    grain = random.standard_normal((*image.shape[:2], random.choice([1, 3])), np.float32)
    noisy = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR)) + 9 * random.random() ** 2 * grain
    return np.asarray(noisy.clip(0, 255), np.uint8)
