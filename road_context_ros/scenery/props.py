"""The things that stand along a simulated road. Colours are BGR."""

from random import Random

from road_context_ros.scenery.stage import NEAR, Colour, Stage

SNOW = (250, 244, 238)
STEEL = (178, 174, 168)
DARK = (34, 32, 30)
GLASS = (104, 80, 60)
PAINTS = ((52, 48, 170), (150, 96, 44), (222, 222, 220), (64, 62, 60), (160, 156, 150))
FACADES = ((96, 112, 168), (168, 196, 214), (186, 186, 182), (118, 150, 190), (206, 218, 226))


def shaded(colour: Colour, light: float) -> Colour:
    return [min(channel * light, 255) for channel in colour]


def tree(stage: Stage, x: float, z: float, random: Random, *, winter: bool) -> None:
    height, green = random.uniform(6, 11), (44, random.uniform(84, 124), random.uniform(44, 74))
    stage.board(x, 0.4, 0, height / 2, z, (44, 60, 80))
    if winter and z > NEAR:
        for tier in range(4):
            foot, half = height * (0.15 + 0.18 * tier), height * (0.26 - 0.05 * tier)
            for lift, colour in ((0.0, shaded(green, 0.7)), (0.5, SNOW)):
                base = [(x + side * (half - lift), foot + lift, z) for side in (-1, 1)]
                stage.polygon([*base, (x, foot + 0.3 * height, z)], colour)
    elif not winter:
        for light in (0.7, 0.8, 0.9, 1.0, 1.1, 1.25):
            centre = (x + random.uniform(-1.7, 1.7), height * random.uniform(0.45, 0.8), z)
            stage.ball(centre, random.uniform(1.1, 2.1), shaded(green, light))


def building(stage: Stage, x: float, z: float, length: float, random: Random) -> None:
    floors, facade = random.randint(3, 6), random.choice(FACADES)
    stage.board(x + (6 if x > 0 else -6), 12, 0, 3.0 * floors, z, shaded(facade, 0.75))
    stage.wall(x, 0, 3.0 * floors, z, z + length, facade)
    stage.wall(x, 2.6, 3.2, z, z + length, random.choice(PAINTS))
    for start in range(1, int(length) - 1, 3):
        stage.wall(x, 0.5, 2.4, z + start, z + start + 2.3, GLASS)
        for floor in range(1, floors):
            stage.wall(x, 3 * floor + 0.8, 3 * floor + 2.3, z + start, z + start + 1.4, GLASS)


def car(stage: Stage, x: float, z: float, paint: Colour) -> None:
    if z <= NEAR:
        return
    extremes = [(x - 0.9, 0.0, z), (x + 0.9, 1.45, z)]
    if abs(x + stage.pose.offset) > 1:
        flank = x - (0.85 if x + stage.pose.offset > 0 else -0.85)
        extremes.append((flank, 0.5, z + 4))
        stage.wall(flank, 0.25, 0.95, z, z + 4, shaded(paint, 0.8))
        stage.wall(flank, 0.95, 1.38, z, z + 2.8, GLASS)
    stage.note_car(extremes)
    stage.board(x, 1.8, 0, 0.1, z, shaded(DARK, 1.6))
    for side in (-0.68, 0.68):
        stage.board(x + side, 0.28, 0, 0.4, z, DARK)
    stage.board(x, 1.75, 0.25, 0.95, z, paint)
    for half, high, colour in ((0.85, 1.45, paint), (0.72, 1.37, GLASS)):
        top = half - 0.17
        corners = [(-half, 0.95), (-top, high), (top, high), (half, 0.95)]
        stage.polygon([(x + across, up, z) for across, up in corners], colour)
    for side in (-0.66, 0.66):
        stage.board(x + side, 0.34, 0.68, 0.84, z, (40, 40, 210))
    stage.board(x, 0.5, 0.42, 0.54, z, SNOW)


def street_lamp(stage: Stage, x: float, z: float) -> None:
    stage.board(x, 0.14, 0, 6.5, z, DARK)
    stage.board(x - (0.7 if x > 0 else -0.7), 1.5, 6.4, 6.58, z, DARK)


def guard_rail(stage: Stage, x: float, z: float, length: float) -> None:
    for post in range(0, int(length), 4):
        stage.board(x, 0.12, 0, 0.7, z + post, shaded(STEEL, 0.6))
    stage.wall(x, 0.45, 0.78, z, z + length, STEEL)


def gantry(stage: Stage, left: float, right: float, z: float) -> None:
    for x in (left, right):
        stage.board(x, 0.3, 0, 7, z, STEEL)
    stage.board((left + right) / 2, right - left, 6.4, 6.8, z, STEEL)
    for x in (-3.2, 2.2):
        stage.board(x, 4.6, 5.4, 8, z, (150, 84, 24))
        for line in (6.0, 6.7, 7.4):
            stage.board(x, 3.4, line - 0.15, line + 0.1, z, SNOW)


def snow_bank(
    stage: Stage, x: float, z: float, length: float, height: float, random: Random
) -> None:
    outwards = 1 if x > 0 else -1
    for step in range(int(length / 1.5), 0, -1):
        rise, at = height * random.uniform(0.8, 1.15), z + 1.5 * step
        profile = [(0, 0), (0.3, 0.6), (0.7, 0.92), (1.2, 1), (2.2, 0.8), (4, 0)]
        colour = shaded((244, 232, 220), random.uniform(0.84, 1.06))
        if at > NEAR:
            stage.polygon([(x + outwards * out, rise * up, at) for out, up in profile], colour)
