"""From labelled scenes, and teachers for what they leave out, to one course of lessons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from tqdm import tqdm

from road_context_ros.core.results import Level, ObjectClass
from road_context_ros.core.types import Array
from road_context_ros.datasets.scenes import LabelledImage
from road_context_ros.training.augmentation import DOUBTFUL
from road_context_ros.training.backbone import embedding_targets
from road_context_ros.training.backbone.embedding_targets import OOD_CLASS
from road_context_ros.training.backbone.simulated import simulated_cabins, simulated_samples
from road_context_ros.training.samples import TrainingSample
from road_context_ros.training.teachers import siglip
from road_context_ros.training.teachers.detr import DetrTeacher

SIMULATED = 240
NOTHING = np.zeros((1, 1), np.uint8)


@dataclass(frozen=True)
class BackboneDataset:
    """The arrays have a row for each lesson. The scenes' lessons come first."""

    samples: Sequence[TrainingSample]
    labels: Array
    """The road type, STRANGER, or nothing."""
    embeddings: Array
    classes: Sequence[Array]
    """Soft targets for the road type and the snow level. A row of zeros is no target."""
    chances: Array
    box_chances: Array
    drawn: Array
    """Which lessons are simulated."""


def build_dataset(scenes: Sequence[LabelledImage], withheld: Array) -> BackboneDataset:
    """The `withheld` scenes get targets to calibrate on, and no chance of being learned."""
    labels = [scene.cells.get("label", "") for scene in scenes]
    levels = [scene.cells.get("snow", "") for scene in scenes]
    boxed = [scene.boxes[:, 5] for scene in scenes if scene.boxes is not None]
    lights_labelled = any(ObjectClass.TRAFFIC_LIGHT in kinds for kinds in boxed)
    complete = partial(_completed, DetrTeacher(), lights_labelled)
    samples = list(map(complete, tqdm(scenes, "labelling", unit="picture", leave=False)))
    drawn = min(SIMULATED, len(scenes) // 10)
    for scene, sample in simulated_samples(drawn):
        samples.append(sample)
        labels.append(scene.road.text)
        levels.append(scene.snow.text)
    for sample in simulated_cabins(drawn // 4):
        samples.append(_no_road(sample))
        labels.append(OOD_CLASS)
        levels.append("")

    guide, named = siglip.SiglipTeacher(), np.array(labels)
    taught = guide.embed_images([sample.image().resized(siglip.SIZE) for sample in samples])
    road_types = embedding_targets.road_types(guide, taught, named)
    snow = (np.array(levels)[:, np.newaxis] == Level.texts()).astype(np.float32)
    learned = np.concatenate([~withheld, np.full(len(samples) - len(scenes), 0.6)])
    lanes = [1.0 if sample.vanishing is None else 1.8 for sample in samples]
    return BackboneDataset(
        samples,
        named,
        embedding_targets.compress(taught, named != OOD_CLASS),
        [road_types, snow],
        embedding_targets.chances(road_types, named) * lanes * learned,
        np.array([_box_chance(sample) for sample in samples]) * learned,
        np.arange(len(samples)) >= len(scenes),
    )


def _no_road(sample: TrainingSample) -> TrainingSample:
    return replace(sample, lines=NOTHING, road=NOTHING, banks=NOTHING)


def _completed(guide: DetrTeacher, lights_labelled: bool, scene: LabelledImage) -> TrainingSample:
    sample = TrainingSample.of(scene)
    if scene.cells.get("label") == OOD_CLASS:
        return _no_road(sample)
    if sample.banks is not None:
        return sample  # Rendered snow may bury a car.
    if scene.cells.get("snow") == Level.LEVEL_1.text:
        sample = replace(sample, banks=NOTHING)
    if sample.boxes is None:
        return replace(sample, boxes=guide.boxes(scene.path, sample.size))
    if lights_labelled:
        return sample
    found = guide.boxes(scene.path, sample.size)
    lights = found[found[:, 5] == ObjectClass.TRAFFIC_LIGHT]
    return replace(sample, boxes=np.vstack([sample.boxes, lights]))


def _box_chance(sample: TrainingSample) -> float:
    """Favour crowded images, and those whose boxes are no teacher's."""
    if sample.boxes is None:
        return 0.0
    scores = sample.boxes[:, 4]
    return float(np.sqrt(np.sum(scores > DOUBTFUL)) * (2.5 if np.any(scores == 1) else 1))
