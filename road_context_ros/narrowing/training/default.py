"""The `cues` method, which makes the default."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from road_context_ros.core.chain import Chain
from road_context_ros.core.model import BACKBONE, Card, Model, save_model
from road_context_ros.core.picture import Array, Picture
from road_context_ros.core.results import Lane, Level, NarrowingLevel
from road_context_ros.core.runtime import Runtime
from road_context_ros.core.task import Json, Training
from road_context_ros.io.image_files import list_images, read_image
from road_context_ros.io.manifests import read_manifest
from road_context_ros.learning.adapting import warn_of_flaws
from road_context_ros.learning.heads import (
    Head,
    fit_prototypes,
    fit_temperature,
    fit_weights,
    strangeness_of,
)
from road_context_ros.learning.provenance import describe_training
from road_context_ros.narrowing.cue_classifier import Features
from road_context_ros.narrowing.cues import APPEARANCE, CUES, SURFACE
from road_context_ros.narrowing.fusion import vote
from road_context_ros.narrowing.training.cue_heads import (
    CueHead,
    Heads,
    Labelled,
    look_at,
    networks_of,
)
from road_context_ros.scenery.road import sample_scenes
from road_context_ros.scenery.snow_scenes import winter_scene

PULL = 0.1
DRAWN, RENDERED = 100, 450
WEIGHTS = {"snow_free": 0.1, "rendered": 0.1, "drawn": 0.25}
"""What a picture of each kind counts for, where a labelled one counts for 1."""
PROTOTYPES, WINTER_PROTOTYPES = 96, 32
FAMILIAR_SHARE, MARGIN = 0.99, 1.15


class Extra(NamedTuple):
    """Pictures whose level is known without a label. They are learned from, and never scored."""

    features: Features
    truth: Array
    kinds: Array


def train(request: Training) -> Json:
    examples = read_manifest(request.manifest, Level.texts())
    source = Model.load(Lane.task)  # The surface head is trained with the lane's.
    surface = Chain(source, Runtime(), SURFACE)
    data = Labelled.of(surface, examples)
    bare = [file for folder in request.unlabelled for file in list_images(folder, nested=True)]
    extra = gather_extra(surface, bare, request.seed)
    blank = {cue: blank_head(extra.features[cue], data.features[cue], request.seed) for cue in CUES}
    warn_of_flaws(data.embedded(APPEARANCE, blank[APPEARANCE]))

    def fit(chosen: Array) -> Heads:
        return {cue: fit_cue(cue, blank[cue], data, chosen, extra, request.seed) for cue in CUES}

    judges = data.fit_folds(fit, request.seed)
    temperature = fit_temperature(vote(data.opinions(judges, data.features)), data.truth)
    heads = fit(data.everything)
    card = Card(
        task=NarrowingLevel.task,
        method="cues",
        labels=list(Level.texts()),
        preprocessing=source.card.preprocessing,
        calibration={
            "temperature": temperature,
            "cue_limits": {cue: head.limit for cue, head in heads.items()},
        },
        scores=data.scores(judges, temperature),
        training=describe_training(request, len(examples))
        | {kind: int(np.sum(extra.kinds == kind)) for kind in WEIGHTS},
    )
    shared = {name: source.network(name) for name in (BACKBONE, SURFACE)}
    save_model(request.out, card, shared | networks_of(heads), overwrite=request.overwrite)
    return card.scores


def gather_extra(surface: Chain, bare: Sequence[Path], seed: int) -> Extra:
    """The snow-free pictures, winters rendered into them, and the demo's drawn roads."""
    told: list[tuple[str, int]] = []

    def pictures() -> Iterator[Picture]:
        for scene, bgr in sample_scenes(DRAWN):
            told.append(("drawn", scene.snow - 1))
            yield Picture.of(bgr)
        rendered = 0
        for index in np.random.default_rng(seed).permutation(len(bare)).tolist():
            told.append(("snow_free", 0))
            yield (picture := read_image(bare[index]))
            if rendered < RENDERED:
                level, road = Level(1 + rendered % 3), surface.run(picture)[SURFACE][0, 0]
                if made := winter_scene(picture, road, level, seed * len(bare) + index):
                    rendered += 1
                    told.append(("rendered", level - 1))
                    yield Picture.of(made.snowed.pixels)

    views = look_at(surface, pictures(), mirrored=False)
    kinds, truth = map(np.array, zip(*told, strict=True))
    return Extra({cue: vectors[:, 0] for cue, vectors in views.items()}, truth, kinds)


def blank_head(extra: Array, labelled: Array, seed: int) -> CueHead:
    """What needs no label: the cue's scale, and the extra pictures that are familiar to it."""
    both = np.vstack([extra, labelled])
    centre, spread = both.mean(axis=0), both.std(axis=0)
    spread += spread.mean() + 1e-6  # Or what seldom varies would count the most.
    standard = (extra - centre) / spread
    prototypes = fit_prototypes(standard[::2], PROTOTYPES, seed)
    head = Head(np.zeros((len(centre) + 1, len(Level.texts()))), prototypes)
    return CueHead(centre, spread, head, _limit(prototypes, standard[1::2]))


def fit_cue(
    cue: str, blank: CueHead, data: Labelled, chosen: Array, extra: Extra, seed: int
) -> CueHead:
    vectors, targets, emphasis = data.embedded(cue, blank).lesson(chosen)
    weights = fit_weights(
        np.vstack([vectors, blank.standardised(extra.features[cue])]),
        np.vstack([targets, np.eye(targets.shape[1])[extra.truth]]),
        pull=PULL,
        emphasis=np.concatenate([emphasis, [WEIGHTS[kind] for kind in extra.kinds]]),
    )
    # Half of the pictures stand in for unseen ones, to set the limit by.
    first, second = np.array_split(np.random.default_rng(seed).permutation(vectors[::2]), 2)
    trial, whole = (
        np.vstack([blank.head.prototypes, fit_prototypes(part, WINTER_PROTOTYPES, seed)])
        for part in (first, vectors)
    )
    limit = max(blank.limit, _limit(trial, second))
    return replace(blank, head=Head(weights, whole), limit=limit)


def _limit(prototypes: Array, unseen: Array) -> float:
    strangeness = np.append(strangeness_of(prototypes, unseen), 0)
    return round(MARGIN * float(np.quantile(strangeness, FAMILIAR_SHARE)), 4)
