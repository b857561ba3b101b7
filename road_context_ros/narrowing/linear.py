"""The `linear` method, which makes the default narrowing head on the shared backbone."""

import numpy as np

from road_context_ros.core.chain import HEAD
from road_context_ros.core.classifier import Classifier
from road_context_ros.core.model import BACKBONE, Card, Model, save_model
from road_context_ros.core.picture import Array, Picture
from road_context_ros.core.results import Level, NarrowingLevel, Road, RoadType
from road_context_ros.core.runtime import Runtime
from road_context_ros.core.task import Json, Training
from road_context_ros.io.image_files import list_images, read_image
from road_context_ros.io.manifests import read_manifest
from road_context_ros.learning.adapting import Embedded, embed
from road_context_ros.learning.heads import Head, fit_weights
from road_context_ros.learning.provenance import describe_training
from road_context_ros.scenery.road import sample_scenes

PULL = 0.05
SIMULATED = 50
KNOWN_EMPHASIS = 0.25


def train(request: Training) -> Json:
    """Learn from the manifest, and from the `unlabelled` folders as roads with no snow."""
    # The road type default knows the backbone, and what a road looks like to it.
    roads = Model.load(RoadType.task)
    backbone = Classifier(roads, Road, Runtime())
    prototypes = Head.from_onnx(roads.network(HEAD)).prototypes
    limit = roads.card.calibration["strangeness_limit"]

    data = Embedded.of(backbone, read_manifest(request.manifest, Level.texts()), Level.texts())
    bare = [file for folder in request.unlabelled for file in list_images(folder, nested=True)]
    simulated = sample_scenes(SIMULATED)
    known = np.vstack(
        [
            *embed(backbone, (Picture.of(bgr) for _, bgr in simulated)),
            *embed(backbone, map(read_image, bare)),
        ]
    )
    levels = [scene.snow - 1 for scene, _ in simulated] + [0] * len(bare)
    known_targets = np.eye(len(data.labels))[np.repeat(levels, 2)]

    def fit(chosen: Array) -> Head:
        embeddings, targets, emphasis = data.lesson(chosen)
        weights = fit_weights(
            np.vstack([embeddings, known]),
            np.vstack([targets, known_targets]),
            pull=PULL,
            emphasis=np.concatenate([emphasis, np.full(len(known), KNOWN_EMPHASIS)]),
        )
        return Head(weights, prototypes)

    card = Card(
        task=NarrowingLevel.task,
        method="linear",
        labels=list(data.labels),
        preprocessing=roads.card.preprocessing,
        calibration={"temperature": 1.0, "strangeness_limit": limit},
        scores=data.scores(*data.out_of_fold(fit, request.seed), limit),
        training=describe_training(request, len(data.truth))
        | {"snow_free": len(bare), "simulated": SIMULATED},
    )
    networks = {BACKBONE: roads.network(BACKBONE), HEAD: fit(np.arange(len(data.truth))).to_onnx()}
    save_model(request.out, card, networks, overwrite=request.overwrite)
    return card.scores
