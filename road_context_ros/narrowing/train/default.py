"""The `cues` method, which makes the default."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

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
from road_context_ros.narrowing.cues import APPEARANCE, CUES
from road_context_ros.narrowing.fusion import vote
from road_context_ros.narrowing.model import Features
from road_context_ros.narrowing.settings import NarrowingSettings
from road_context_ros.narrowing.train.cue_heads import CueDataset, CueEnsemble, CueHead, look_at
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
from road_context_ros.training.adapt import warn_of_flaws
from road_context_ros.training.linear_head import (
    LinearHead,
    balanced_weights,
    fit_prototypes,
    fit_weights,
)
from road_context_ros.training.provenance import describe_training

PULL = 0.1
DRAWN, RENDERED = 100, 450
WEIGHTS = {"snow_free": 0.02, "rendered": 0.1, "drawn": 0.25}
"""What an image of each kind counts for, where a labelled one counts for 1."""
PROTOTYPES, WINTER_PROTOTYPES = 96, 32
TEMPERATURES = (0.4, 5)


class Extra(NamedTuple):
    """Images whose level is known without a label. They are learned from, and never scored."""

    features: Features
    truth: Array
    kinds: Array
    masks: Mapping[str, list[MaskSample]]


def train(request: Training, settings: NarrowingSettings) -> Json:
    examples = read_manifest(request.manifest, Level.texts())
    source = ModelFolder.load(Lane.task)  # The surface head is trained with the lane's.
    surface = BackboneHead(source, Runtime(), SURFACE)
    data = CueDataset.of(surface, examples)
    masks = list(labelled_masks(surface, request.manifest))
    bare = [file for folder in request.unlabelled for file in list_images(folder, nested=True)]
    extra = gather_extra(surface, bare, request.seed)
    blank = {cue: blank_head(extra.features[cue], data.features[cue], request.seed) for cue in CUES}
    warn_of_flaws(data.embedded(APPEARANCE, blank[APPEARANCE]))
    roads = ModelFolder.load(RoadType.task)  # It knows what a road looks like to the backbone.
    familiar = LinearHead.from_onnx(roads.network(HEAD)).prototypes
    limit = roads.card.calibration["strangeness_limit"]

    def fit(chosen: Array) -> CueEnsemble:
        heads = {cue: fit_cue(cue, blank[cue], data, chosen, extra, request.seed) for cue in CUES}
        return CueEnsemble(
            heads, np.vstack([familiar, data.prototypes(chosen, request.seed)]), limit
        )

    folds = data.fit_folds(fit, request.seed)
    votes = vote(data.scored(folds, data.features)[0])
    model = [
        (calibrated(ensemble, np.delete(votes, rows, axis=0), np.delete(data.truth, rows)), rows)
        for ensemble, rows in folds
    ]
    ensemble = calibrated(fit(data.everything), votes, data.truth)
    free_road = fit_free_road(source.network(SURFACE), [masks, *extra.masks.values()], request.seed)
    card = ModelCard(
        task=NarrowingLevel.task,
        method="cues",
        labels=list(Level.texts()),
        preprocessing=source.card.preprocessing,
        calibration={
            "temperature": ensemble.temperature,
            "strangeness_limit": limit,
            "offsets": ensemble.offsets,
        },
        scores=data.scores(model),
        training=describe_training(request, len(examples))
        | {kind: int(np.sum(extra.kinds == kind)) for kind in WEIGHTS},
    )
    networks = {name: source.network(name) for name in (BACKBONE, SURFACE)}
    networks |= ensemble.networks() | {FREE_ROAD: free_road.to_onnx()}
    save_model(request.out, card, networks, overwrite=request.overwrite)
    return card.scores


def gather_extra(surface: BackboneHead, bare: Sequence[Path], seed: int) -> Extra:
    """The snow-free images, winters rendered into them, and the demo's drawn roads."""
    told: list[tuple[str, int]] = []
    masks: dict[str, list[MaskSample]] = {"drawn": [], "rendered": []}

    def noted(
        kind: str, level: Level, image: CameraImage, free: Array | None = None
    ) -> CameraImage:
        told.append((kind, level - 1))
        if free is not None and level > Level.LEVEL_1 and len(masks[kind]) < MAX_SAMPLES:
            masks[kind].append(MaskSample.of(surface, image, free))
        return image

    def images() -> Iterator[CameraImage]:
        for scene in sample_kinds(DRAWN):
            stage = stage_road(scene, 37.3 * scene.seed, WIDE)
            free = drawn_mask(scene, stage) if scene.winter else None
            yield noted("drawn", scene.snow, CameraImage.of(stage.pixels), free)
        rendered = 0
        for index in np.random.default_rng(seed).permutation(len(bare)).tolist():
            yield noted("snow_free", Level.LEVEL_1, image := read_image(bare[index]))
            if rendered == RENDERED:
                continue
            level, road = Level(1 + rendered % 3), surface.run(image)[SURFACE][0, 0]
            if made := winter_scene(image, road, level, seed * len(bare) + index):
                rendered += 1
                yield noted("rendered", level, CameraImage.of(made.snowed.pixels), made.snowed.free)

    views = look_at(surface, images(), mirrored=False)
    kinds, truth = map(np.array, zip(*told, strict=True))
    return Extra({cue: seen[:, 0] for cue, seen in views.items()}, truth, kinds, masks)


def blank_head(extra: Array, labelled: Array, seed: int) -> CueHead:
    """What needs no label: the cue's scale, and the extra images that are familiar to it."""
    both = np.vstack([extra, labelled])
    centre, spread = both.mean(axis=0), both.std(axis=0)
    spread += spread.mean() + 1e-6  # Or what seldom varies would count the most.
    prototypes = fit_prototypes((extra - centre) / spread, PROTOTYPES, seed)
    weights = np.zeros((len(centre) + 1, len(Level.texts())))
    return CueHead(centre, spread, LinearHead(weights, prototypes))


def fit_cue(
    cue: str, blank: CueHead, data: CueDataset, chosen: Array, extra: Extra, seed: int
) -> CueHead:
    vectors, targets, sample_weights = data.embedded(cue, blank).sample(chosen)
    weights = fit_weights(
        np.vstack([vectors, blank.standardised(extra.features[cue])]),
        np.vstack([targets, np.eye(targets.shape[1])[extra.truth]]),
        pull=PULL,
        sample_weights=np.concatenate([sample_weights, [WEIGHTS[kind] for kind in extra.kinds]]),
    )
    winter = fit_prototypes(vectors, WINTER_PROTOTYPES, seed)
    return replace(blank, head=LinearHead(weights, np.vstack([blank.head.prototypes, winter])))


def calibrated(ensemble: CueEnsemble, votes: Array, truth: Array) -> CueEnsemble:
    """Heads doubt the rare levels on unseen images. Offsets give every level an even chance."""
    weights = balanced_weights(truth)

    def loss(tried: Array) -> float:
        shares = softmax((votes + tried[1:]) / tried[0])[np.arange(len(truth)), truth]
        return float(tried[1:] @ tried[1:] - weights @ np.log(shares))

    best = minimize(loss, [1, 0, 0, 0], bounds=[TEMPERATURES, *[(-2, 2)] * 3]).x.round(3).tolist()
    return replace(ensemble, temperature=best[0], offsets=best[1:])
