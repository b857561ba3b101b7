"""A drawn side view of a left-hand-drive cabin, for the demo and the tests."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import cv2
import numpy as np

from road_context_ros.core.errors import InputError
from road_context_ros.core.types import Array

Point: TypeAlias = tuple[float, float]
Colour: TypeAlias = tuple[float, ...]

WIDTH, HEIGHT = 640, 480
WINDOWS = (
    ((150, 28), (420, 22), (580, 178), (196, 196)),
    ((0, 40), (104, 30), (140, 198), (0, 206)),
    ((478, 0), (640, 0), (640, 160)),
)
SKINS = ((150, 180, 228), (118, 156, 208), (88, 122, 172), (66, 92, 134))
HAIRS = ((28, 30, 36), (36, 56, 88), (84, 140, 178), (150, 150, 154))
SHIRTS = ((168, 112, 52), (66, 70, 178), (96, 136, 72), (196, 194, 188), (140, 84, 116))


@dataclass(frozen=True)
class BodyPose:
    """Each arm is its elbow and its hand. The right arm is the nearer one."""

    right: tuple[Point, Point] = ((325, 292), (446, 262))
    left: tuple[Point, Point] = ((370, 218), (478, 180))
    head: Point = (240, 122)
    facing: float = 1.0
    """1 looks ahead, 0 at the camera, and -1 behind."""


POSES = {
    "safe": BodyPose(),
    "texting_right": BodyPose(right=((272, 330), (366, 262)), head=(254, 132)),
    "phone_right": BodyPose(right=((304, 280), (236, 152))),
    "texting_left": BodyPose(left=((330, 280), (392, 218)), head=(254, 132)),
    "phone_left": BodyPose(left=((356, 226), (284, 134))),
    "radio": BodyPose(right=((370, 306), (540, 356)), head=(258, 128)),
    "drinking": BodyPose(right=((336, 270), (316, 150)), head=(232, 120)),
    "reaching_behind": BodyPose(right=((140, 296), (40, 340)), head=(204, 140), facing=-0.6),
    "hair_makeup": BodyPose(right=((326, 176), (256, 76))),
    "talking": BodyPose(right=((268, 330), (372, 350)), facing=0.0),
}


def render_cabin(activity: str, seconds: float, seed: int = 0) -> Array:
    """A 640x480 BGR image of `activity` at a time. The seed chooses the driver's looks."""
    if activity not in POSES:
        raise InputError(f"the activity {activity!r} is not one of {', '.join(POSES)}")
    cabin, glass = _cabin()
    canvas = cabin.copy()
    cv2.copyTo(_scenery(seconds), glass, canvas)
    _draw_driver(canvas, activity, seconds, np.random.default_rng(seed))
    grain = np.random.default_rng([seed, abs(round(seconds * 1000))])
    noise = grain.integers(6, size=canvas.shape, dtype=np.uint8)
    return cv2.add(cv2.GaussianBlur(canvas, (3, 3), 0), noise)


def _shade(colour: Colour, light: float) -> Colour:
    return tuple(min(level * light, 255) for level in colour)


def _polygon(canvas: Array, colour: Colour, *corners: Point | Array) -> None:
    cv2.fillPoly(canvas, [np.array(corners).round().astype(np.int32)], colour, cv2.LINE_AA)


def _oval(
    canvas: Array,
    colour: Colour,
    centre: Point | Array,
    radii: Point,
    tilt: float = 0,
    rim: int = -1,
) -> None:
    box = ((float(centre[0]), float(centre[1])), (2 * radii[0], 2 * radii[1]), tilt)
    cv2.ellipse(canvas, box, colour, rim, cv2.LINE_AA)


def _limb(canvas: Array, colour: Colour, width: int, *joints: Point | Array) -> None:
    """A rounded stroke, lit from above."""
    for light, share in ((0.6, 1.0), (0.8, 0.88), (0.92, 0.68), (1.0, 0.42)):
        line = (np.array(joints) - (0, width * (1 - share) / 4)).round().astype(np.int32)
        thickness = max(int(width * share), 1)
        cv2.polylines(canvas, [line], False, _shade(colour, light), thickness, cv2.LINE_AA)


@lru_cache(maxsize=1)
def _cabin() -> tuple[Array, Array]:
    """The empty cabin, and the mask of its windows."""
    column = np.linspace((92, 88, 84), (34, 32, 30), HEIGHT).astype(np.uint8)
    canvas = np.repeat(column[:, np.newaxis], WIDTH, axis=1)
    for window in WINDOWS:
        _limb(canvas, (30, 28, 28), 14, *window, window[0])
        _polygon(canvas, (255, 255, 255), *window)
    _limb(canvas, (84, 80, 76), 22, (300, 300), (470, 292))
    _limb(canvas, (176, 174, 170), 9, (392, 236), (432, 233))
    _polygon(canvas, (40, 38, 37), (640, 168), (556, 188), (528, 250), (548, 480), (640, 480))
    _polygon(canvas, (132, 96, 40), (572, 290), (632, 280), (636, 336), (576, 344))
    for knob in ((578, 372), (604, 368), (628, 364)):
        _oval(canvas, (150, 148, 146), knob, (7, 9))
    _oval(canvas, (190, 180, 150), (572, 222), (11, 20), -12, 2)
    _limb(canvas, (50, 48, 47), 36, (490, 246), (545, 268))
    _oval(canvas, (18, 17, 17), (472, 240), (30, 76), 14, 15)
    _limb(canvas, (60, 58, 57), 22, (452, 246), (492, 240))
    seat = (104, 100, 98)
    _limb(canvas, (160, 160, 160), 7, (146, 150), (152, 210))
    _limb(canvas, seat, 58, (140, 104), (148, 146))
    _limb(canvas, seat, 96, (146, 232), (186, 440), (390, 446))
    return canvas, (canvas.min(axis=2) > 200).astype(np.uint8)


def _scenery(seconds: float) -> Array:
    canvas = np.full((HEIGHT, WIDTH, 3), 0, np.uint8)
    canvas[:150] = np.linspace((240, 205, 160), (246, 240, 230), 150)[:, np.newaxis]
    canvas[150:210] = (120, 178, 140)
    for tree in range(9):
        x, size = (tree * 97 - seconds * 210) % 873 - 110, 26 + tree * 7 % 22
        _limb(canvas, (70, 90, 110), 6, (x, 160), (x, 130))
        _oval(canvas, (96, 146 + size / 2, 104), (x, 140 - size), (size, size * 1.1))
    return canvas


def _draw_driver(canvas: Array, activity: str, seconds: float, looks: np.random.Generator) -> None:
    pose = POSES[activity]
    skin, hair, shirt = (
        choices[looks.integers(len(choices))] for choices in (SKINS, HAIRS, SHIRTS)
    )
    sway = looks.uniform(-8, 8, 2) + 3 * np.sin(np.array([1.3, 2.1]) * seconds + looks.random())
    head = pose.head + sway
    shoulder = head * 0.5 + (108, 160)

    def arm(side: str, start: Array, light: float) -> None:
        elbow, hand = getattr(pose, side) + sway
        _limb(canvas, _shade(skin, light), 27, elbow, hand)
        _limb(canvas, _shade(shirt, light), 42, start, elbow)
        if activity in {f"texting_{side}", f"phone_{side}"}:
            _limb(canvas, (26, 24, 24), 22, hand - (-4, 36), hand)
            if activity.startswith("texting"):
                _limb(canvas, (255, 236, 200), 12, hand - (-3, 34), hand - (0, 10))
        if activity == "drinking" and side == "right":
            _limb(canvas, (236, 206, 130), 12, head + np.array((40, 22)), hand)
            _limb(canvas, (236, 206, 130), 28, hand - (14, 4), hand + np.array((34, -18)))
        _oval(canvas, _shade(skin, light), hand, (17, 14), -30)

    arm("left", shoulder + np.array((26, -12)), 0.82)
    _limb(canvas, (92, 62, 44), 62, (290, 384), (446, 356), (510, 460))
    _limb(canvas, (122, 84, 58), 70, (250, 404), (424, 392), (476, 490))
    _limb(canvas, skin, 34, head, shoulder)
    _limb(canvas, shirt, 108, shoulder + np.array((8, 16)), (252, 362))
    _limb(canvas, (44, 42, 42), 13, shoulder + np.array((44, -24)), (292, 300), (226, 412))
    _draw_head(canvas, head, pose.facing, skin, hair)
    arm("right", shoulder, 1.0)


def _draw_head(canvas: Array, centre: Array, facing: float, skin: Colour, hair: Colour) -> None:
    def at(x: float, y: float) -> Array:
        return np.asarray(centre + np.array((x, y)))

    _oval(canvas, hair, at(-7 * facing, -9), (42, 44))
    _oval(canvas, skin, at(9 * facing, 7), (32, 40))
    _oval(canvas, hair, at(0, -32), (36, 17), -10 * facing)
    _oval(canvas, _shade(skin, 0.88), at(40 * facing, 8), (7, 8))
    _limb(canvas, (84, 84, 156), 4, at(30 * facing - 6, 27), at(30 * facing + 5, 26))
    for side in (-1, 1):
        eye = at(27 * facing + 13 * side * (1 - abs(facing)), -4)
        _oval(canvas, (36, 32, 30), eye, (4, 3))
