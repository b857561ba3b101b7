"""From labelled scenes, and teachers for what they leave out, to one course of lessons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from tqdm import tqdm

from road_context_ros.core.results import Level, ObjectClass
from road_context_ros.core.types import Array
from road_context_ros.datasets.scenes import Scene
from road_context_ros.training.augmentation import DOUBTFUL
from road_context_ros.training.backbone import embedding_targets
from road_context_ros.training.backbone.embedding_targets import STRANGER
from road_context_ros.training.backbone.simulated import simulated_cabins, simulated_lessons
from road_context_ros.training.samples import Lesson
from road_context_ros.training.teachers import siglip
from road_context_ros.training.teachers.detr import BoxTeacher

SIMULATED = 240
NOTHING = np.zeros((1, 1), np.uint8)


@dataclass(frozen=True)
class Course:
    """The arrays have a row for each lesson. The scenes' lessons come first."""

    lessons: Sequence[Lesson]
    labels: Array
    """The road type, STRANGER, or nothing."""
    embeddings: Array
    classes: Sequence[Array]
    """Soft targets for the road type and the snow level. A row of zeros is no target."""
    chances: Array
    box_chances: Array
    drawn: Array
    """Which lessons are simulated."""


def plan_course(scenes: Sequence[Scene], withheld: Array) -> Course:
    """The `withheld` scenes get targets to calibrate on, and no chance of being learned."""
    labels = [scene.cells.get("label", "") for scene in scenes]
    levels = [scene.cells.get("snow", "") for scene in scenes]
    boxed = [scene.boxes[:, 5] for scene in scenes if scene.boxes is not None]
    lights_labelled = any(ObjectClass.TRAFFIC_LIGHT in kinds for kinds in boxed)
    complete = partial(_completed, BoxTeacher(), lights_labelled)
    lessons = list(map(complete, tqdm(scenes, "labelling", unit="picture", leave=False)))
    drawn = min(SIMULATED, len(scenes) // 10)
    for scene, lesson in simulated_lessons(drawn):
        lessons.append(lesson)
        labels.append(scene.road.text)
        levels.append(scene.snow.text)
    for lesson in simulated_cabins(drawn // 4):
        lessons.append(_no_road(lesson))
        labels.append(STRANGER)
        levels.append("")

    guide, named = siglip.Teacher(), np.array(labels)
    taught = guide.embed_pictures([lesson.picture().resized(siglip.SIZE) for lesson in lessons])
    road_types = embedding_targets.road_types(guide, taught, named)
    snow = (np.array(levels)[:, np.newaxis] == Level.texts()).astype(np.float32)
    learned = np.concatenate([~withheld, np.full(len(lessons) - len(scenes), 0.6)])
    lanes = [1.0 if lesson.vanishing is None else 1.8 for lesson in lessons]
    return Course(
        lessons,
        named,
        embedding_targets.compress(taught, named != STRANGER),
        [road_types, snow],
        embedding_targets.chances(road_types, named) * lanes * learned,
        np.array([_box_chance(lesson) for lesson in lessons]) * learned,
        np.arange(len(lessons)) >= len(scenes),
    )


def _no_road(lesson: Lesson) -> Lesson:
    return replace(lesson, lines=NOTHING, road=NOTHING, banks=NOTHING)


def _completed(guide: BoxTeacher, lights_labelled: bool, scene: Scene) -> Lesson:
    lesson = Lesson.of(scene)
    if scene.cells.get("label") == STRANGER:
        return _no_road(lesson)
    if lesson.banks is not None:
        return lesson  # Rendered snow may bury a car.
    if scene.cells.get("snow") == Level.LEVEL_1.text:
        lesson = replace(lesson, banks=NOTHING)
    if lesson.boxes is None:
        return replace(lesson, boxes=guide.boxes(scene.path, lesson.size))
    if lights_labelled:
        return lesson
    found = guide.boxes(scene.path, lesson.size)
    lights = found[found[:, 5] == ObjectClass.TRAFFIC_LIGHT]
    return replace(lesson, boxes=np.vstack([lesson.boxes, lights]))


def _box_chance(lesson: Lesson) -> float:
    """Favour crowded pictures, and those whose boxes are no teacher's."""
    if lesson.boxes is None:
        return 0.0
    scores = lesson.boxes[:, 4]
    return float(np.sqrt(np.sum(scores > DOUBTFUL)) * (2.5 if np.any(scores == 1) else 1))
