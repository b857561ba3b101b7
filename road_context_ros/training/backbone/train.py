"""`road-context train backbone`: the backbone, and the road type, vehicles and lane heads."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from sklearn.model_selection import GroupShuffleSplit
from tqdm import tqdm

from road_context_ros.core.atomic import check_free, staged
from road_context_ros.core.errors import InputError
from road_context_ros.core.predictions import softmax
from road_context_ros.core.results import Lane, ObjectClass, RoadType, Vehicles
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.scenes import LabelledImage, read_scenes
from road_context_ros.inference.backbone import fitted_size
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import (
    BACKBONE,
    RADAR,
    SURFACE,
    ModelCard,
    ModelFolder,
    save_model,
)
from road_context_ros.inference.network import Network
from road_context_ros.io.image_files import list_images
from road_context_ros.task import Training
from road_context_ros.training import linear_head
from road_context_ros.training.backbone.dataset import BackboneDataset, build_dataset
from road_context_ros.training.backbone.embedding_targets import LABELS, OOD_CLASS, ood_threshold
from road_context_ros.training.backbone.export import export_backbone
from road_context_ros.training.backbone.fitting import WHOLE, MultiTaskNetwork, fit
from road_context_ros.training.backbone.network import PIXELS, PRETRAINED
from road_context_ros.training.provenance import describe_training
from road_context_ros.training.samples import TrainingSample
from road_context_ros.training.teachers import detr, siglip

EPOCHS = 20
PROTOTYPES, DRAWN_PROTOTYPES = 128, 10
DRAWN_LIKENESS = 0.62
"""All drawings look alike, so an image must be much closer to a drawn road to be familiar."""
PLAIN_SHARE = 0.98
PULL, TRUE_LABEL_WEIGHT = 0.05, 4
RANGE_IMAGES = 96
WITHHELD = 0.04
MARKER = f"{Lane.task}/{SURFACE}.onnx"


def train(request: Training) -> Json:
    if request.method:
        raise InputError("the backbone has no methods")
    check_free(request.out, overwrite=request.overwrite, marker=MARKER)
    torch.manual_seed(request.seed)
    scenes = read_scenes(request.manifest)
    for folder in request.unlabelled:
        scenes += [LabelledImage(file, str(file)) for file in list_images(folder, nested=True)]
    withheld = withhold(scenes, request.seed)
    dataset = build_dataset(scenes, withheld)
    learner = MultiTaskNetwork([targets.shape[1] for targets in dataset.classes])
    steps = (request.epochs or EPOCHS) * math.ceil(len(scenes) / WHOLE)
    progress = tqdm(fit(learner, dataset, steps, request.seed), "training", steps, unit="step")
    for losses in progress:
        progress.set_postfix(losses, refresh=False)
    save_models(learner, dataset, request)
    return {"steps": steps, "models": [RoadType.task, Vehicles.task, Lane.task]}


def withhold(scenes: Sequence[LabelledImage], seed: int) -> Array:
    """A few groups of roads, to calibrate on. Those with boxes are too dear to leave out."""
    labels = [scene.cells.get("label", "") for scene in scenes]
    if is_ood := set(labels) - {*LABELS, OOD_CLASS, ""}:
        raise InputError(f"the label {min(is_ood)!r} is not {', '.join(LABELS)} or {OOD_CLASS}")
    groups = np.array([scene.group for scene in scenes])
    dear = [s.group for s in scenes if s.boxes is not None or s.cells.get("label") == OOD_CLASS]
    names, sizes = np.unique(groups, return_counts=True)
    spare = names[~np.isin(names, dear) & (sizes <= max(WITHHELD * len(scenes) / 4, 1))]
    if len(spare) < 2 or not set(labels) & set(LABELS):
        raise InputError("the backbone needs road type labels, and small groups without boxes")
    wanted = WITHHELD * len(scenes) / np.isin(groups, spare).sum()
    splitter = GroupShuffleSplit(1, test_size=min(wanted, 0.5), random_state=seed)
    return np.isin(groups, spare[next(splitter.split(spare, groups=spare))[1]])


def save_models(learner: MultiTaskNetwork, dataset: BackboneDataset, request: Training) -> None:
    random = np.random.default_rng(request.seed)
    rows = random.choice(
        len(dataset.samples), RANGE_IMAGES, p=dataset.chances / dataset.chances.sum()
    )
    backbone = export_backbone(learner.backbone, (_shown(dataset.samples[row]) for row in rows))
    training = describe_training(request, len(dataset.samples)) | {
        "start": PRETRAINED,
        "teachers": [siglip.NAME, detr.NAME],
    }
    card = ModelCard(
        task="", method=BACKBONE, labels=[], preprocessing={"pixels": PIXELS}, training=training
    )
    models = [
        _road_type(card, backbone, learner, dataset, request.seed),
        (
            replace(card, task=Vehicles.task, labels=list(ObjectClass.texts())),
            {HEAD: learner.boxes.to_onnx()},
        ),
        (
            replace(card, task=Lane.task),
            {HEAD: learner.lines.to_onnx(), SURFACE: learner.surface.to_onnx()},
        ),
    ]
    with staged(request.out, overwrite=request.overwrite, marker=MARKER) as draft:
        draft.mkdir()
        for card, networks in models:
            save_model(Path(draft, card.task), card, {BACKBONE: backbone, **networks})


def _shown(sample: TrainingSample) -> Array:
    return sample.image().resized(fitted_size(sample.size, PIXELS))


def _road_type(
    card: ModelCard, backbone: bytes, learner: MultiTaskNetwork, dataset: BackboneDataset, seed: int
) -> tuple[ModelCard, dict[str, bytes]]:
    """Calibrated on what the int8 file gives. The radar network needs no camera, and is kept."""
    network = Network(backbone)
    shown = tqdm(map(_shown, dataset.samples), "calibrating", len(dataset.samples), leave=False)
    seen = np.vstack([network.run({"picture": p[np.newaxis]})["embedding"] for p in shown])
    road, withheld = dataset.labels != OOD_CLASS, dataset.chances == 0
    learned, start = road & ~withheld, learner.class_weights(0)
    weights = linear_head.fit_weights(
        seen[learned],
        dataset.classes[0][learned, :-1],
        pull=PULL,
        start=start[:, :-1],
        sample_weights=np.where(dataset.labels[learned] == "", 1, TRUE_LABEL_WEIGHT),
    )
    head = linear_head.LinearHead(
        weights, _prototypes(seen[learned], dataset.drawn[learned], start, seed)
    )
    logits, ood_score = head.predict(seen)
    truth = dataset.classes[0][withheld].argmax(axis=1)
    default = ModelFolder.load(RoadType.task)
    calibration = default.card.calibration | {
        "temperature": linear_head.fit_temperature(logits[withheld], truth),
        "strangeness_limit": ood_threshold(ood_score[withheld], ood_score[~road]),
    }
    card = replace(
        card,
        task=RoadType.task,
        labels=list(LABELS),
        calibration=calibration,
        scores={RADAR: default.card.scores[RADAR]},
        training=card.training | {RADAR: default.card.training[RADAR]},
    )
    return card, {HEAD: head.to_onnx(), RADAR: default.network(RADAR)}


def _prototypes(roads: Array, drawn: Array, weights: Array, seed: int) -> Array:
    # A few road images look like no road, and would make all such images familiar.
    no_road = softmax(linear_head.logits_of(weights, roads[~drawn]))[:, -1]
    plain = roads[~drawn][no_road <= np.quantile(no_road, PLAIN_SHARE)]
    real = linear_head.fit_prototypes(plain, PROTOTYPES, seed)
    if not drawn.any():
        return real
    return np.vstack(
        [real, DRAWN_LIKENESS * linear_head.fit_prototypes(roads[drawn], DRAWN_PROTOTYPES, seed)]
    )
