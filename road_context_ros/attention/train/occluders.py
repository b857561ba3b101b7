"""Masks, glasses, caps, hands, phones and light, drawn on a view of a face."""

from dataclasses import dataclass

import cv2
import numpy as np

from road_context_ros.core.types import Array

SUBPIXEL_BITS = 4


@dataclass
class Canvas:
    """A grey view, and where the face is in it."""

    image: Array
    centre: Array
    width: float
    size: float
    landmarks: Array
    random: np.random.Generator

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self.random.random()

    @property
    def axes(self) -> tuple[Array, Array]:
        """Across and down the face, each one face size long."""
        down = self.landmarks[3] - self.landmarks[:2].mean(0)
        down = down * self.size / max(float(np.hypot(*down)), 1e-6)
        return np.array([down[1], -down[0]]), down

    @property
    def skin(self) -> float:
        side = max(int(self.size / 3), 1)
        return float(cv2.getRectSubPix(self.image, (side, side), self.landmarks[2].tolist()).mean())

    def texture(self, tone: float, contrast: float) -> Array:
        cells = int(self.random.integers(2, 12))
        coarse = tone + contrast * self.random.standard_normal((cells, cells), dtype=np.float32)
        return cv2.resize(coarse, self.image.shape[::-1])

    def fill(self, outline: Array, paint: Array | float, opacity: float = 1.0) -> None:
        cover = np.zeros(self.image.shape, np.uint8)
        cv2.fillPoly(cover, [_fixed(outline)], 255, cv2.LINE_AA, SUBPIXEL_BITS)
        self.blend(paint, cover * np.float32(opacity / 255))

    def blend(self, paint: Array | float, alpha: Array) -> None:
        self.image = (self.image + (paint - self.image) * alpha).astype(np.float32)

    def stroke(self, points: Array, tone: float, thickness: float, closed: bool = False) -> None:
        pixels = max(round(thickness * self.size), 1)
        cv2.polylines(self.image, [_fixed(points)], closed, tone, pixels, shift=SUBPIXEL_BITS)


def _fixed(points: Array) -> Array:
    return np.asarray(points * 2**SUBPIXEL_BITS, np.int32)


_TURN = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_CIRCLE = np.c_[np.cos(_TURN), np.sin(_TURN)]


def _oval(centre: Array, across: Array, down: Array, roundness: float = 1.0) -> Array:
    """A superellipse, which nears a rectangle as `roundness` nears 0."""
    return np.asarray(centre + np.sign(_CIRCLE) * abs(_CIRCLE) ** roundness @ [across, down])


def draw_mask(canvas: Canvas) -> None:
    across, down = canvas.axes
    nose, mouth = canvas.landmarks[2:]
    top = nose + (canvas.landmarks[:2].mean(0) - nose) * canvas.uniform(-0.2, 0.7)
    half = across * canvas.width / canvas.size * canvas.uniform(0.43, 0.53)
    cheeks = canvas.centre + down * canvas.uniform(0.0, 0.1)
    jaw = canvas.centre + down * 0.36
    chin = mouth + down * canvas.uniform(0.22, 0.32)
    left = [cheeks - half, jaw - 0.85 * half, chin - 0.35 * half]
    right = [chin + 0.35 * half, jaw + 0.85 * half, cheeks + half]
    tone = canvas.uniform(130, 255) if canvas.chance(0.7) else canvas.uniform(10, 130)
    canvas.fill(np.array([top, *left, *right]), canvas.texture(tone, 0.12 * tone))
    for step in np.arange(canvas.random.integers(4)):
        pleat = np.array([cheeks - 0.8 * half, nose, cheeks + 0.8 * half]) + down * 0.09 * (
            step + 1
        )
        canvas.stroke(pleat, tone * canvas.uniform(0.75, 0.95), 0.01)


def draw_glasses(canvas: Canvas, *, dark: bool) -> None:
    across, down = canvas.axes
    eyes = canvas.landmarks[:2] + down * canvas.uniform(-0.01, 0.03)
    half_width = max(float(np.hypot(*(eyes[1] - eyes[0]))) / canvas.size, 0.2)
    across, down = (
        across * half_width * canvas.uniform(0.38, 0.48),
        down * canvas.uniform(0.07, 0.12),
    )
    frame = canvas.uniform(0, 70) if canvas.chance(0.7) else canvas.uniform(70, 255)
    roundness, thickness = canvas.uniform(0.4, 1), canvas.uniform(0.005, 0.025)
    tint = canvas.texture(canvas.uniform(0, 0.5) * canvas.skin, canvas.uniform(0, 25))
    for eye in eyes:
        lens = _oval(eye, across, down, roundness)
        if dark:
            canvas.fill(lens, tint, canvas.uniform(0.93, 1))
        canvas.stroke(lens, frame, thickness, closed=True)
        if canvas.chance(0.4):  # An infrared lamp's reflection.
            place = eye + canvas.random.uniform(-0.8, 0.8, 2) @ [across, down]
            radius = canvas.uniform(0.08, 0.3)
            canvas.fill(_oval(place, radius * across, radius * down), 255.0, canvas.uniform(0.4, 1))
    canvas.stroke(np.array([eyes[0] + across, eyes[1] - across]), frame, thickness)


def draw_cap(canvas: Canvas) -> None:
    across, down = canvas.axes
    brim = canvas.centre + down * canvas.uniform(-0.33, -0.2)
    tone = canvas.uniform(10, 240)
    canvas.fill(_oval(brim, 0.5 * across, 0.16 * down), 0.0, canvas.uniform(0, 0.5))
    crown = _oval(brim - 0.28 * down, canvas.uniform(0.42, 0.65) * across, 0.28 * down, 0.7)
    canvas.fill(crown, canvas.texture(tone, 0.15 * tone))


def draw_hand(canvas: Canvas, palm: Array, degrees: float) -> None:
    """A forearm, a palm and four fingers, which point `degrees` clockwise from straight up."""
    angle, tone = np.radians(degrees), canvas.skin * canvas.uniform(0.8, 1.4)
    along = canvas.size * np.array([np.sin(angle), -np.cos(angle)])
    across = np.array([-along[1], along[0]])
    canvas.stroke(np.array([palm, palm + canvas.size * np.array([0, 1.2]) - along / 3]), tone, 0.26)
    canvas.fill(_oval(palm, 0.19 * across, 0.24 * along, 0.8), canvas.texture(tone, 0.1 * tone))
    for offset in (-0.135, -0.045, 0.045, 0.135):
        knuckle = palm + offset * across + 0.15 * along
        tip = (
            knuckle + canvas.uniform(0.15, 0.36) * along + offset * canvas.uniform(0, 0.6) * across
        )
        canvas.stroke(np.array([knuckle, tip]), 0.6 * tone, 0.1)
        canvas.stroke(np.array([knuckle, tip]), tone * canvas.uniform(0.9, 1.1), 0.065)


def draw_phone(canvas: Canvas, photo: Array | None) -> Array:
    """Draw a phone in a hand, at an ear or before the chest, and return its box."""
    side = 1 if canvas.chance(0.5) else -1
    if at_ear := canvas.chance(0.55):
        offset = [side * canvas.width / canvas.size * canvas.uniform(0.45, 0.62), 0.17]
        angle, half_width = side * canvas.uniform(0, 0.5), canvas.uniform(0.05, 0.14)
    else:
        offset = [canvas.uniform(-1, 1), canvas.uniform(0.6, 1.25)]
        angle, half_width = canvas.uniform(-0.8, 0.8), canvas.uniform(0.13, 0.25)
    centre = canvas.centre + canvas.size * np.array(offset)
    along = canvas.size * canvas.uniform(0.3, 0.42) * np.array([np.sin(angle), -np.cos(angle)])
    across = canvas.size * half_width * np.array([np.cos(angle), np.sin(angle)])
    tone = canvas.uniform(5, 70) if canvas.chance(0.7) else canvas.uniform(70, 240)
    paint = canvas.texture(tone, 0.15 * tone)
    if photo is not None:
        height, width = photo.shape
        matrix = np.c_[2 * across / width, -2 * along / height, centre - across + along]
        paint = cv2.warpAffine(photo, matrix, paint.shape, borderMode=cv2.BORDER_REPLICATE)
    outline = _oval(centre, across, along, 0.2)
    canvas.fill(outline, paint)
    palm = centre - along * canvas.uniform(0.7, 1.1) + side * across * (1 + at_ear)
    draw_hand(canvas, palm, np.degrees(angle) - side * canvas.uniform(0, 45))
    return np.concatenate([outline.min(0), outline.max(0)])


def relight(canvas: Canvas) -> None:
    """An infrared lamp's fall-off, sun and shadow, and a cheap sensor's blur and noise."""
    pixels = len(canvas.image)
    if canvas.chance(0.25):
        x, y = (np.arange(pixels, dtype=np.float32) - c for c in canvas.centre.tolist())
        reach = (canvas.uniform(0.5, 1.3) * canvas.size) ** 2
        canvas.image *= 0.2 + np.outer(np.exp(-y * y / reach), np.exp(-x * x / reach))
    if canvas.chance(0.2):
        canvas.fill(
            canvas.random.uniform(-pixels, 2 * pixels, (4, 2)), 0.0, canvas.uniform(0.2, 0.6)
        )
    image = canvas.image * canvas.texture(1.0, canvas.uniform(0, 0.12))
    image = cv2.pow(image.clip(0, 255) / 255, float(np.exp(canvas.uniform(-0.6, 0.5))))
    image *= 255 * np.exp(canvas.uniform(-1.0, 0.45))
    if canvas.chance(0.35):
        image = cv2.GaussianBlur(image, (0, 0), canvas.uniform(0.3, 0.8 + canvas.size / 160))
    if canvas.chance(0.4):
        image += canvas.uniform(0, 5) * canvas.random.standard_normal(image.shape, np.float32)
    canvas.image = image.clip(0, 255).round().astype(np.float32)
