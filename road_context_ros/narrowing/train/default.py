"""The `cues` method, which makes the default."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from tqdm import tqdm

from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import softmax
from road_context_ros.core.results import Lane, Level, NarrowingLevel, RoadType
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.manifests import read_manifest
from road_context_ros.inference.backbone_head import HEAD, BackboneHead
from road_context_ros.inference.model_folder import (
    BACKBONE,
    SURFACE,
    ModelCard,
    ModelFolder,
    save_model,
)
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.image_files import list_images, read_image
from road_context_ros.narrowing.corridor import FREE_ROAD
from road_context_ros.narrowing.cues import APPEARANCE, CUES, look
from road_context_ros.narrowing.fusion import vote
from road_context_ros.narrowing.model import Features
from road_context_ros.narrowing.settings import NarrowingSettings
from road_context_ros.narrowing.train.cue_heads import CueDataset, CueEnsemble, CueHead
from road_context_ros.narrowing.train.free_road import (
    MAX_SAMPLES,
    WIDE,
    MaskSample,
    drawn_mask,
    fit_free_road,
    labelled_masks,
)
from road_context_ros.scenery.road import sample_kinds, stage_road
from road_context_ros.scenery.snow_scenes import winter_scene
from road_context_ros.task import Training
from road_context_ros.training.linear_head import (
    LinearHead,
    balanced_weights,
    fit_prototypes,
    fit_weights,
)
from road_context_ros.training.provenance import describe_training
from road_context_ros.training.standardiser import Standardiser

L2 = 0.1
DRAWN, RENDERED = 100, 450
WEIGHTS = {"snow_free": 0.02, "rendered": 0.1, "drawn": 0.25}
"""What an image of each kind counts for, where a labelled one counts for 1."""
PROTOTYPES, WINTER_PROTOTYPES = 96, 32
TEMPERATURES = (0.4, 5)


class ExtraData(NamedTuple):
    """Images whose level is known without a label. They are learned from, and never scored."""

    features: Mapping[str, Sequence[Array]]
    y_true: list[int]
    kinds: list[str]
    masks: Mapping[str, list[MaskSample]]


def train(request: Training, settings: NarrowingSettings) -> Json:
    examples = read_manifest(request.manifest, Level.texts())
    source = ModelFolder.load(Lane.task)  # The surface head is trained with the lane's.
    surface = BackboneHead(source, Runtime(), SURFACE)
    data = CueDataset.of(surface, examples)
    masks = list(labelled_masks(surface, request.manifest))
    snow_free = [file for folder in request.unlabelled for file in list_images(folder, nested=True)]
    extra = gather_extra(surface, snow_free, request)
    blank = {cue: blank_head(extra.features[cue], data.features[cue], request.seed) for cue in CUES}
    data.embedded(APPEARANCE, blank[APPEARANCE]).warn_of_flaws()
    roads = ModelFolder.load(RoadType.task)  # It knows what a road looks like to the backbone.
    prototypes = LinearHead.from_onnx(roads.network(HEAD)).prototypes
    ood_threshold = roads.card.calibration["strangeness_limit"]

    def fit(rows: Array) -> CueEnsemble:
        heads = {cue: fit_cue(cue, blank[cue], data, rows, extra, request.seed) for cue in CUES}
        return CueEnsemble(
            heads, np.vstack([prototypes, data.prototypes(rows, request.seed)]), ood_threshold
        )

    folds = data.fit_folds(fit, request.seed)
    votes = vote(data.predict(folds, data.features)[0])
    model = [
        (calibrated(ensemble, np.delete(votes, rows, axis=0), np.delete(data.y_true, rows)), rows)
        for ensemble, rows in folds
    ]
    ensemble = calibrated(fit(data.all_rows), votes, data.y_true)
    free_road = fit_free_road(request, source.network(SURFACE), [masks, *extra.masks.values()])
    count = extra.kinds.count
    card = ModelCard(
        task=NarrowingLevel.task,
        method="cues",
        labels=list(Level.texts()),
        preprocessing=source.card.preprocessing,
        calibration={
            "temperature": ensemble.temperature,
            "strangeness_limit": ood_threshold,
            "offsets": ensemble.offsets,
        },
        scores=data.scores(model),
        training=describe_training(request, len(examples))
        | {"drawn": count("drawn"), "snow_free": count("snow_free"), "rendered": count("rendered")},
    )
    networks = {name: source.network(name) for name in (BACKBONE, SURFACE)}
    networks |= ensemble.networks() | {FREE_ROAD: free_road.to_onnx()}
    save_model(request.out, card, networks, overwrite=request.overwrite)
    return card.scores


def gather_extra(surface: BackboneHead, snow_free: Sequence[Path], request: Training) -> ExtraData:
    rows: list[tuple[Features, int, str]] = []
    masks: dict[str, list[MaskSample]] = {"drawn": [], "rendered": []}
    images = _extra_images(surface, snow_free, request)
    for kind, level, image, free in tqdm(images, "embedding", unit="image", leave=False, delay=1):
        rows.append((look(surface, image), level - 1, kind))
        if free is not None and level > Level.LEVEL_1 and len(masks[kind]) < MAX_SAMPLES:
            masks[kind].append(MaskSample.of(surface, image, free))
    features = {cue: [row[0][cue] for row in rows] for cue in CUES}
    return ExtraData(features, [row[1] for row in rows], [row[2] for row in rows], masks)


def _extra_images(
    surface: BackboneHead, snow_free: Sequence[Path], request: Training
) -> Iterator[tuple[str, Level, CameraImage, Array | None]]:
    """Any drawings, the snow-free images, and winters rendered into them, with the free road."""
    for scene in sample_kinds(DRAWN if request.drawings else 0):
        stage = stage_road(scene, 37.3 * scene.seed, WIDE)
        free = drawn_mask(scene, stage) if scene.winter else None
        yield "drawn", scene.snow, CameraImage.of(stage.pixels), free
    rendered = 0
    for index in np.random.default_rng(request.seed).permutation(len(snow_free)).tolist():
        yield "snow_free", Level.LEVEL_1, (image := read_image(snow_free[index])), None
        if rendered < RENDERED:
            level, road = Level(1 + rendered % 3), surface.run(image)[SURFACE][0, 0]
            if made := winter_scene(image, road, level, request.seed * len(snow_free) + index):
                rendered += 1
                yield "rendered", level, CameraImage.of(made.snowed.pixels), made.snowed.free


def blank_head(extra: Sequence[Array], labelled: Array, seed: int) -> CueHead:
    """What needs no label: the cue's standardiser, and the prototypes of the extra images."""
    standardise, width = Standardiser.fit(np.vstack([*extra, labelled]), floor=1), labelled.shape[1]
    prototypes = np.empty((0, width))
    if extra:
        prototypes = fit_prototypes(standardise(np.array(extra)), PROTOTYPES, seed)
    return CueHead(standardise, LinearHead(np.zeros((width + 1, len(Level.texts()))), prototypes))


def fit_cue(
    cue: str, blank: CueHead, data: CueDataset, rows: Array, extra: ExtraData, seed: int
) -> CueHead:
    vectors, targets, sample_weights = data.embedded(cue, blank).sample(rows)
    weights = fit_weights(
        np.vstack([vectors, *(blank.standardise(row) for row in extra.features[cue])]),
        np.vstack([targets, np.eye(targets.shape[1])[extra.y_true]]),
        l2=L2,
        sample_weights=np.concatenate([sample_weights, [WEIGHTS[kind] for kind in extra.kinds]]),
    )
    winter = fit_prototypes(vectors, WINTER_PROTOTYPES, seed)
    return replace(blank, head=LinearHead(weights, np.vstack([blank.head.prototypes, winter])))


def calibrated(ensemble: CueEnsemble, votes: Array, y_true: Array) -> CueEnsemble:
    """Temperature scaling, with logit offsets that balance the levels: heads shun rare ones."""
    weights = balanced_weights(y_true)

    def loss(values: Array) -> float:
        probabilities = softmax((votes + values[1:]) / values[0])[np.arange(len(y_true)), y_true]
        return float(values[1:] @ values[1:] - weights @ np.log(probabilities))

    best = minimize(loss, [1, 0, 0, 0], bounds=[TEMPERATURES, *[(-2, 2)] * 3]).x.round(3).tolist()
    return replace(ensemble, temperature=best[0], offsets=best[1:])
