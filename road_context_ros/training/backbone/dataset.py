"""The backbone's data set: labelled scenes, with teachers' labels for what they leave out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from tqdm import tqdm

from road_context_ros.camera.boxes import Boxes
from road_context_ros.core.results import Level, ObjectClass
from road_context_ros.core.types import Array
from road_context_ros.datasets.scenes import LabelledImage
from road_context_ros.task import Training
from road_context_ros.training.augmentation import IGNORED
from road_context_ros.training.backbone import embedding_targets
from road_context_ros.training.backbone.embedding_targets import OOD_CLASS
from road_context_ros.training.backbone.simulated import simulated_cabins, simulated_samples
from road_context_ros.training.devices import find_device
from road_context_ros.training.samples import TrainingSample
from road_context_ros.training.teachers import siglip
from road_context_ros.training.teachers.detr import DetrTeacher

MAX_DRAWINGS = 240
EMPTY_MAP = np.zeros((1, 1), np.uint8)


@dataclass(frozen=True)
class BackboneDataset:
    """The arrays have a row for each sample. The user's scenes come before any drawings."""

    samples: Sequence[TrainingSample]
    labels: Array
    """The road type, OOD_CLASS, or nothing."""
    embeddings: Array
    classes: Sequence[Array]
    """Soft targets for the road type and the snow level. A row of zeros is no target."""
    sample_weights: Array
    mosaic_weights: Array
    drawn: Array
    """Which samples are drawings."""

    def arrays(self) -> Iterator[Array]:
        """Its content, for a Trainer to tell one data set from another."""
        yield from (self.embeddings, *self.classes, self.sample_weights, self.mosaic_weights)
        for sample in self.samples:
            yield from sample.arrays()


def build_dataset(
    scenes: Sequence[LabelledImage], held_out: Array, request: Training
) -> BackboneDataset:
    """The `held_out` scenes get targets to calibrate on, and a sample weight of zero."""
    device = find_device(request.device)
    labels = [scene.cells.get("label", "") for scene in scenes]
    levels = [scene.cells.get("snow", "") for scene in scenes]
    boxed = [scene.boxes.classes for scene in scenes if scene.boxes is not None]
    lights_labelled = any(ObjectClass.TRAFFIC_LIGHT in kinds for kinds in boxed)
    label = partial(_with_teacher_labels, DetrTeacher(device), lights_labelled)
    samples = list(map(label, tqdm(scenes, "labelling", unit="image", leave=False)))
    drawn = min(MAX_DRAWINGS, len(scenes) // 10) if request.drawings else 0
    for scene, sample in simulated_samples(drawn):
        samples.append(sample)
        labels.append(scene.road.text)
        levels.append(scene.snow.text)
    for sample in simulated_cabins(drawn // 4):
        samples.append(_no_road(sample))
        labels.append(OOD_CLASS)
        levels.append("")

    teacher, named = siglip.SiglipTeacher(device), np.array(labels)
    embeddings = teacher.embed_images(sample.image().resized(siglip.SIZE) for sample in samples)
    road_types = embedding_targets.road_types(teacher, embeddings, named)
    snow = (np.array(levels)[:, np.newaxis] == Level.texts()).astype(np.float32)
    source_weights = np.concatenate([~held_out, np.full(len(samples) - len(scenes), 0.6)])
    lanes = [1.0 if sample.vanishing is None else 1.8 for sample in samples]
    return BackboneDataset(
        samples,
        named,
        embedding_targets.compress(embeddings, named != OOD_CLASS),
        [road_types, snow],
        embedding_targets.sample_weights(road_types, named) * lanes * source_weights,
        np.array([_mosaic_weight(sample) for sample in samples]) * source_weights,
        np.arange(len(samples)) >= len(scenes),
    )


def _no_road(sample: TrainingSample) -> TrainingSample:
    return replace(sample, lines=EMPTY_MAP, road=EMPTY_MAP, banks=EMPTY_MAP)


def _with_teacher_labels(
    teacher: DetrTeacher, lights_labelled: bool, scene: LabelledImage
) -> TrainingSample:
    sample = TrainingSample.of(scene)
    if scene.cells.get("label") == OOD_CLASS:
        return _no_road(sample)
    if sample.banks is not None:
        return sample  # Rendered snow may bury a car.
    if scene.cells.get("snow") == Level.LEVEL_1.text:
        sample = replace(sample, banks=EMPTY_MAP)
    if sample.boxes is None:
        return replace(sample, boxes=teacher.road_users(scene.image()))
    if lights_labelled:
        return sample
    found = teacher.road_users(scene.image())
    lights = found[found.classes == ObjectClass.TRAFFIC_LIGHT]
    return replace(sample, boxes=Boxes.join([sample.boxes, lights]))


def _mosaic_weight(sample: TrainingSample) -> float:
    """Favour crowded images, and those whose boxes are no teacher's."""
    if sample.boxes is None:
        return 0.0
    scores = sample.boxes.scores
    return float(np.sqrt(np.sum(scores > IGNORED)) * (2.5 if np.any(scores == 1) else 1))
