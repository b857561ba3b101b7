"""The `distil` method, which makes the shared backbone and the default road type head."""

import logging
from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from sklearn.decomposition import TruncatedSVD
from sklearn.model_selection import GroupShuffleSplit
from tqdm import tqdm

from road_context_ros.core.chain import HEAD
from road_context_ros.core.classifier import softmax
from road_context_ros.core.model import BACKBONE, Card
from road_context_ros.core.picture import Array, Picture
from road_context_ros.core.results import Level, Road
from road_context_ros.core.runtime import Network, Runtime
from road_context_ros.core.task import Json, Training
from road_context_ros.io.image_files import list_images
from road_context_ros.io.manifests import Example, read_manifest
from road_context_ros.learning import heads, teacher
from road_context_ros.learning.export import to_onnx
from road_context_ros.learning.provenance import describe_training
from road_context_ros.learning.splits import held_out
from road_context_ros.road_type import student
from road_context_ros.road_type.scoring import score_and_save
from road_context_ros.scenery.road import sample_scenes

log = logging.getLogger(__name__)

LABELS = Road.texts()
STRANGER = "unknown"
EPOCHS = 20
SIMULATED = 150
PROTOTYPES = 96
PROMPTS = {
    "highway": ("a multi-lane motorway", "a divided highway with a central barrier", "a freeway"),
    "major": ("a two-lane country road", "a rural road through fields", "a road through a forest"),
    "city": ("a city street with buildings", "a residential street", "a street in a town"),
}
PROMPT_SCALE = 110.0  # SigLIP2's own factor from cosine to logit.


def train(request: Training) -> Json:
    examples = [
        e for e in read_manifest(request.manifest, (*LABELS, "", STRANGER)) if e.has_picture
    ]
    for folder in request.unlabelled:
        examples += [Example(file, "", str(file)) for file in list_images(folder, nested=True)]
    fitted, calibrating, scored = _split(examples, request.seed)
    log.info("%d pictures train, %d calibrate, %d score", *map(len, (fitted, calibrating, scored)))

    simulated = sample_scenes(min(SIMULATED, len(fitted) // 10))
    labels = np.array([e.label for e in calibrating + fitted] + [s.road.text for s, _ in simulated])
    snow = np.zeros((len(labels), len(Level.texts())))
    for row, (scene, _) in enumerate(simulated, len(labels) - len(simulated)):
        snow[row, scene.snow - 1] = 1
    stored, small, for_teacher = [], [], []
    pictures = chain(
        (e.picture() for e in calibrating + fitted), (Picture.of(p) for _, p in simulated)
    )
    for picture in tqdm(pictures, "reading", len(labels), leave=False):
        stored.append(picture.resized(student.STORED_SIZE))
        small.append(picture.resized(student.SIZE))
        for_teacher.append(picture.resized(teacher.SIZE))

    held = np.arange(len(labels)) < len(calibrating)
    road = labels != STRANGER
    guide = teacher.Teacher()
    taught = guide.embed_pictures(for_teacher)
    targets = _targets(guide, taught, labels)
    network, weights = student.fit_student(
        stored,
        _compress(taught, road),
        [targets, snow],
        _chances(targets, labels) * ~held,
        epochs=request.epochs or EPOCHS,
        seed=request.seed,
    )
    example = torch.from_numpy(small[0][np.newaxis])
    backbone = to_onnx(network, {"picture": example}, ["embedding"], half_weights=True)
    exported = Network(backbone, Runtime())
    seen = np.vstack([exported.run({"picture": p[np.newaxis]})["embedding"] for p in small])

    prototypes = heads.fit_prototypes(seen[road & ~held], PROTOTYPES, request.seed)
    head = heads.Head(weights[:, : len(LABELS)], prototypes)
    strangeness = heads.strangeness_of(prototypes, seen)
    logits = heads.logits_of(head.weights, seen[road & held])
    card = Card(
        task="road_type",
        method="distil",
        labels=list(LABELS),
        preprocessing=dict(zip(("width", "height"), student.SIZE, strict=True)),
        calibration={
            "temperature": heads.fit_temperature(logits, targets[road & held].argmax(axis=1)),
            "strangeness_limit": _limit(strangeness[road & held], strangeness[~road]),
        },
        training=describe_training(request, len(fitted))
        | {"teacher": teacher.NAME, "start": student.PRETRAINED, "simulated": len(simulated)},
    )
    return score_and_save(request, card, {BACKBONE: backbone, HEAD: head.to_onnx()}, scored)


def _split(examples: Sequence[Example], seed: int) -> tuple[list[Example], ...]:
    """Set aside a fifth of the labelled groups to score, then a few more to calibrate."""
    _, scored = held_out([example for example in examples if example.label in LABELS], seed)
    closed = {example.group for example in scored}
    rest = [example for example in examples if example.group not in closed]
    roads = [example for example in rest if example.label != STRANGER]
    splitter = GroupShuffleSplit(1, test_size=0.07, random_state=seed)
    _, held = next(splitter.split(roads, groups=[example.group for example in roads]))
    calibrating = [roads[index] for index in held]
    closed = {example.group for example in calibrating}
    return [example for example in rest if example.group not in closed], calibrating, scored


def _targets(guide: teacher.Teacher, taught: Array, labels: Array) -> Array:
    """Each picture's label or, where it has none, the teacher's opinion."""
    texts = [[f"a dashcam photo of {place}" for place in PROMPTS[label]] for label in LABELS]
    directions = heads.unit(np.array([guide.embed_texts(t).mean(axis=0) for t in texts]))
    from_text = np.vstack([PROMPT_SCALE * directions.T, np.zeros(len(LABELS))])
    targets: Array = (labels[:, np.newaxis] == [*LABELS, STRANGER]).astype(np.float32)
    known = np.isin(labels, LABELS)
    weights = heads.fit_weights(taught[known], targets[known, :-1], pull=0.02, start=from_text)
    targets[labels == "", :-1] = softmax(heads.logits_of(weights, taught[labels == ""]))
    return targets


def _compress(taught: Array, road: Array) -> Array:
    """Keep the main directions, about a centre that makes being a road one of them."""
    halves = [taught[part].mean(axis=0) for part in (road, ~road) if part.any()]
    centred = taught - np.mean(halves, axis=0)
    kept = TruncatedSVD(min(student.DIMENSIONS, len(taught)), random_state=0).fit_transform(centred)
    return heads.unit(np.pad(kept, ((0, 0), (0, student.DIMENSIONS - kept.shape[1]))))


def _chances(targets: Array, labels: Array) -> Array:
    """Favour rare classes and true labels. Pictures that are no road are quickly learned."""
    rarity = targets @ targets.sum(axis=0).clip(1) ** -0.5
    return np.asarray(rarity * np.select([labels == "", labels == STRANGER], [1.0, 0.45], 1.6))


def _limit(roads: Array, strangers: Array) -> float:
    """Between held-out roads and pictures that are none, leaving most room for odd cameras."""
    least = float(np.quantile(roads, 0.99))
    most = float(np.quantile(strangers, 0.05)) if len(strangers) else 1.5 * least
    return round(max(least, (least + 3 * most) / 4), 4)
