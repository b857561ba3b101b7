"""A simulated road, as a front camera sees it."""

import math
from dataclasses import dataclass
from functools import cache
from random import Random

import cv2
import numpy as np

from road_context_ros.core.results import Level, Road
from road_context_ros.core.types import Array, Size
from road_context_ros.scenery import props
from road_context_ros.scenery.stage import FAR, NEAR, Pose, Stage

BLOCK = 12.0
PAINT = (228, 230, 230)
# The left and right edges, and the lines between lanes, in metres from the camera.
LAYOUTS = {
    Road.HIGHWAY: (-6.2, 7.6, (-1.8, 1.8)),
    Road.MAJOR: (-5.2, 2.0, (-1.6,)),
    Road.CITY: (-7.0, 4.2, (-1.6,)),
}
# The same edges between snow banks, and the banks' height.
BANKS = {Level.LEVEL_2: (-4.4, 1.8, 0.55), Level.LEVEL_3: (-1.7, 1.6, 1.5)}


@dataclass(frozen=True)
class Scene:
    """What kind of road to draw."""

    road: Road
    snow: Level = Level.LEVEL_1
    seed: int = 0

    @property
    def winter(self) -> bool:
        return self.snow in BANKS


def render_road(scene: Scene, travelled: float, size: Size = (960, 540)) -> Array:
    """The BGR image after `travelled` metres."""
    return stage_road(scene, travelled, size).pixels


def stage_road(
    scene: Scene, travelled: float, size: Size, pose: Pose | None = None, gap: float | None = None
) -> Stage:
    """The image with its labels. `gap` is the distance to the car ahead, in metres."""
    light = Random(scene.seed).uniform(0.9, 1.1)
    haze = (232, 226, 222) if scene.winter else (240, 226, 208)
    bend = {Road.HIGHWAY: 0.0006, Road.MAJOR: 0.003, Road.CITY: 0.0}[scene.road]
    pose = pose or Pose(curvature=-bend * math.sin(travelled / 70 + scene.seed))
    stage = Stage(size, haze=haze, pose=pose)
    _paint_land(stage, scene, haze)
    _paint_road(stage, scene, travelled, light)
    first = math.floor(travelled / BLOCK)
    for block in range(first + int(FAR / BLOCK) - 1, first - 1, -1):
        _paint_block(stage, scene, block, block * BLOCK - travelled)
    if scene.snow is not Level.LEVEL_3:
        gap = gap or 24 + 7 * math.sin(travelled / 90 + scene.seed)
        if scene.road is Road.HIGHWAY:
            props.car(stage, -3.6, gap + 14, props.PAINTS[(scene.seed + 1) % len(props.PAINTS)])
        props.car(stage, 0, gap, props.PAINTS[scene.seed % len(props.PAINTS)])
    shift = round(travelled * 97) % 61
    stage.pixels = cv2.add(stage.pixels, _grain(size)[shift : shift + size[1]])
    return stage


@cache
def _grain(size: Size) -> Array:
    return np.random.default_rng(0).integers(0, 6, (size[1] + 61, size[0], 3), np.uint8)


def _paint_land(stage: Stage, scene: Scene, haze: tuple[int, int, int]) -> None:
    sky, ground = ((206, 190, 180), props.SNOW) if scene.winter else ((214, 150, 88), (62, 134, 96))
    if scene.road is Road.CITY and not scene.winter:
        ground = (150, 154, 158)
    stage.gradient(0, stage.horizon, sky, haze)
    stage.gradient(stage.horizon, stage.height, np.mean([haze, ground], axis=0), ground)
    ridge = [
        (x, 7 + 4 * math.sin(x / 31 + scene.seed) + 2 * math.sin(x / 11), FAR)
        for x in range(-160, 161, 4)
    ]
    stage.polygon([*ridge, (160, 0, FAR), (-160, 0, FAR)], props.shaded(ground, 0.7))


def _paint_road(stage: Stage, scene: Scene, travelled: float, light: float) -> None:
    left, right, dividers = LAYOUTS[scene.road]
    asphalt = props.shaded((196, 190, 186) if scene.winter else (92, 88, 86), light)
    if scene.road is Road.HIGHWAY:
        stage.strip(left - 13, 11, asphalt, NEAR, FAR)
    stage.strip(left, right - left, asphalt, NEAR, FAR)
    for track in (-1.05, 0.55):
        stage.strip(track, 0.5, props.shaded(asphalt, 0.7 if scene.winter else 0.94), NEAR, FAR)
    if scene.winter:
        return
    for edge in {Road.HIGHWAY: (-5.5, 5.4), Road.MAJOR: (-5.0, 1.6), Road.CITY: ()}[scene.road]:
        stage.strip(edge - 0.07, 0.14, PAINT, NEAR, FAR)
        stage.note_line(edge)
    for divider in dividers:
        stage.note_line(divider)
    for start in np.arange(-(travelled % BLOCK), FAR / 2, BLOCK):
        for divider in dividers:
            stage.strip(divider - 0.07, 0.14, PAINT, start, start + 4.5)


def _paint_block(stage: Stage, scene: Scene, block: int, z: float) -> None:
    random = Random(f"{scene.seed} {block}")
    left, right, _ = LAYOUTS[scene.road]
    for edge, outwards in ((left, -1), (right, 1)):
        if scene.road is Road.CITY:
            props.building(stage, edge + 3 * outwards, z, BLOCK, random)
            if block % 2:
                props.street_lamp(stage, edge + 0.4 * outwards, z + 6)
            if random.random() < 0.6 and not scene.winter:
                props.car(stage, edge - outwards, z + 1, random.choice(props.PAINTS))
            continue
        verge = 18 if scene.road is Road.HIGHWAY else 4
        for offset in (8, 2):
            if random.random() < 0.7:
                x = edge + outwards * (verge + random.uniform(0, 14))
                props.tree(stage, x, z + offset, Random(random.random()), winter=scene.winter)
        if scene.road is Road.HIGHWAY:
            props.guard_rail(stage, edge + 0.2 * outwards, z, BLOCK)
        elif block % 3 == 0:
            stage.board(edge + 0.7 * outwards, 0.12, 0, 1.0, z, PAINT)
    if scene.road is Road.HIGHWAY and block % 16 == 6:
        props.gantry(stage, left - 0.6, right + 0.6, z)
    if scene.winter:
        *edges, height = BANKS[scene.snow]
        for edge in edges:
            props.snow_bank(stage, edge, z, BLOCK, height, random)


def sample_kinds(count: int) -> list[Scene]:
    """Scenes for the default models to learn the demo's look from, with seeds of their own."""
    kinds = [(road, Level.LEVEL_1) for road in LAYOUTS] + [(Road.MAJOR, level) for level in BANKS]
    return [Scene(*kinds[index % len(kinds)], seed=1000 + index) for index in range(count)]
