"""`road-context train backbone`: the backbone, and the road type, vehicles and lane heads."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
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
from road_context_ros.training.backbone.fitting import WHOLE_VIEWS, MultiTaskNetwork, draw_rows, fit
from road_context_ros.training.backbone.network import PIXELS, PRETRAINED
from road_context_ros.training.loop import Trainer, steps_for
from road_context_ros.training.provenance import describe_training
from road_context_ros.training.samples import TrainingSample
from road_context_ros.training.teachers import detr, siglip

EPOCHS = 20
PROTOTYPES, DRAWN_PROTOTYPES = 128, 10
DRAWN_PROTOTYPE_LENGTH = 0.62
"""All drawings look alike, so their prototypes are shortened to need a closer match."""
INLIER_FRACTION = 0.98
L2, TRUE_LABEL_WEIGHT = 0.05, 4
CALIBRATION_IMAGES = 96
HELD_OUT_FRACTION = 0.04
MARKER = f"{Lane.task}/{SURFACE}.onnx"


def train(request: Training) -> Json:
    if request.method:
        raise InputError("the backbone has no methods")
    check_free(request.out, overwrite=request.overwrite, marker=MARKER)
    scenes = read_scenes(request.manifest)
    for folder in request.unlabelled:
        scenes += [LabelledImage(file, str(file)) for file in list_images(folder, nested=True)]
    held_out = hold_out(scenes, request.seed)
    dataset = build_dataset(scenes, held_out, request)
    trainer = Trainer(request, dataset.arrays())
    network = MultiTaskNetwork([targets.shape[1] for targets in dataset.classes])
    steps = steps_for(request.epochs or EPOCHS, len(scenes), WHOLE_VIEWS)
    fit(trainer, network, dataset, steps)
    save_models(network, dataset, request)
    return {"steps": steps, "models": [RoadType.task, Vehicles.task, Lane.task]}


def hold_out(scenes: Sequence[LabelledImage], seed: int) -> Array:
    """A few groups of roads, to calibrate on. Boxes are scarce, so all are trained on."""
    labels = [scene.cells.get("label", "") for scene in scenes]
    if unknown := set(labels) - {*LABELS, OOD_CLASS, ""}:
        raise InputError(f"the label {min(unknown)!r} is not {', '.join(LABELS)} or {OOD_CLASS}")
    groups = np.array([scene.group for scene in scenes])
    needed = [s.group for s in scenes if s.boxes is not None or s.cells.get("label") == OOD_CLASS]
    names, sizes = np.unique(groups, return_counts=True)
    spare = names[~np.isin(names, needed) & (sizes <= max(HELD_OUT_FRACTION * len(scenes) / 4, 1))]
    if len(spare) < 2 or not set(labels) & set(LABELS):
        raise InputError("the backbone needs road type labels, and small groups without boxes")
    wanted = HELD_OUT_FRACTION * len(scenes) / np.isin(groups, spare).sum()
    splitter = GroupShuffleSplit(1, test_size=min(wanted, 0.5), random_state=seed)
    return np.isin(groups, spare[next(splitter.split(spare, groups=spare))[1]])


def save_models(network: MultiTaskNetwork, dataset: BackboneDataset, request: Training) -> None:
    rows = draw_rows(
        dataset.sample_weights, CALIBRATION_IMAGES, np.random.default_rng(request.seed)
    )
    backbone = export_backbone(
        network.backbone, (_network_input(dataset.samples[row]) for row in rows)
    )
    training = describe_training(request, len(dataset.samples)) | {
        "drawn": int(dataset.drawn.sum()),
        "start": PRETRAINED,
        "teachers": [siglip.NAME, detr.NAME],
    }
    card = ModelCard(
        task="", method=BACKBONE, labels=[], preprocessing={"pixels": PIXELS}, training=training
    )
    models = [
        _road_type(card, backbone, network, dataset, request.seed),
        (
            replace(card, task=Vehicles.task, labels=list(ObjectClass.texts())),
            {HEAD: network.boxes.to_onnx()},
        ),
        (
            replace(card, task=Lane.task),
            {HEAD: network.lines.to_onnx(), SURFACE: network.surface.to_onnx()},
        ),
    ]
    with staged(request.out, overwrite=request.overwrite, marker=MARKER) as draft:
        draft.mkdir()
        for card, networks in models:
            save_model(Path(draft, card.task), card, {BACKBONE: backbone, **networks})


def _network_input(sample: TrainingSample) -> Array:
    return sample.image().resized(fitted_size(sample.size, PIXELS))


def _road_type(
    card: ModelCard, backbone: bytes, network: MultiTaskNetwork, dataset: BackboneDataset, seed: int
) -> tuple[ModelCard, dict[str, bytes]]:
    """Calibrated on what the int8 file gives. The radar network needs no camera, and is kept."""
    exported = Network(backbone)
    inputs = tqdm(
        map(_network_input, dataset.samples), "calibrating", len(dataset.samples), leave=False
    )
    embeddings = np.vstack([exported.run({"picture": p[np.newaxis]})["embedding"] for p in inputs])
    road, held_out = dataset.labels != OOD_CLASS, dataset.sample_weights == 0
    trained, start = road & ~held_out, network.class_weights(0)
    weights = linear_head.fit_weights(
        embeddings[trained],
        dataset.classes[0][trained, :-1],
        l2=L2,
        start=start[:, :-1],
        sample_weights=np.where(dataset.labels[trained] == "", 1, TRUE_LABEL_WEIGHT),
    )
    head = linear_head.LinearHead(
        weights, _prototypes(embeddings[trained], dataset.drawn[trained], start, seed)
    )
    logits, ood_score = head.predict(embeddings)
    y_true = dataset.classes[0][held_out].argmax(axis=1)
    default = ModelFolder.load(RoadType.task)
    calibration = default.card.calibration | {
        "temperature": linear_head.fit_temperature(logits[held_out], y_true),
        "strangeness_limit": ood_threshold(ood_score[held_out], ood_score[~road]),
    }
    card = replace(
        card,
        task=RoadType.task,
        labels=list(LABELS),
        calibration=calibration,
        scores={RADAR: default.card.scores[RADAR]},
        training=card.training | {"radar": default.card.training["radar"]},
    )
    return card, {HEAD: head.to_onnx(), RADAR: default.network(RADAR)}


def _prototypes(roads: Array, drawn: Array, weights: Array, seed: int) -> Array:
    # A few road images look like no road, and would bring all such images into the distribution.
    no_road = softmax(linear_head.logits_of(weights, roads[~drawn]))[:, -1]
    inliers = roads[~drawn][no_road <= np.quantile(no_road, INLIER_FRACTION)]
    real = linear_head.fit_prototypes(inliers, PROTOTYPES, seed)
    if not drawn.any():
        return real
    return np.vstack(
        [
            real,
            DRAWN_PROTOTYPE_LENGTH
            * linear_head.fit_prototypes(roads[drawn], DRAWN_PROTOTYPES, seed),
        ]
    )
