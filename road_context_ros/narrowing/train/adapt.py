"""Adapting every cue of the default to a user's camera and criteria."""

from dataclasses import replace

import numpy as np

from road_context_ros.core.results import Level, NarrowingLevel
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.manifests import read_manifest
from road_context_ros.inference.backbone_head import HEAD
from road_context_ros.inference.model_folder import ModelFolder, save_model
from road_context_ros.inference.runtime import Runtime
from road_context_ros.narrowing.cues import APPEARANCE
from road_context_ros.narrowing.fusion import FusedClassifier
from road_context_ros.narrowing.settings import NarrowingSettings
from road_context_ros.narrowing.train.cue_heads import CueDataset, CueEnsemble, CueHead
from road_context_ros.task import Training
from road_context_ros.training.adapt import adapted_card, adapted_head, compare_scores
from road_context_ros.training.linear_head import LinearHead


def train(request: Training, settings: NarrowingSettings) -> Json:
    model = ModelFolder.load(NarrowingLevel.task)
    default = FusedClassifier(model, Runtime())
    data = CueDataset.of(default.surface, read_manifest(request.manifest, Level.texts()))
    old = {cue: CueHead.from_onnx(model.network(cue)) for cue in default.cues}
    samples = {cue: data.embedded(cue, head) for cue, head in old.items()}
    samples[APPEARANCE].warn_of_flaws()

    prototypes = LinearHead.from_onnx(model.network(HEAD)).prototypes
    calibration = model.card.calibration
    ensemble = CueEnsemble(
        old,
        prototypes,
        calibration["strangeness_limit"],
        calibration["temperature"],
        calibration["offsets"],
    )

    def fit(rows: Array) -> CueEnsemble:
        heads = {
            cue: replace(each, head=adapted_head(each.head, samples[cue], request.seed, rows))
            for cue, each in old.items()
        }
        more = data.prototypes(rows, request.seed)
        return replace(ensemble, heads=heads, prototypes=np.vstack([prototypes, more]))

    before = data.scores([(ensemble, data.all_rows)])
    after = data.scores(data.fit_folds(fit, request.seed))
    card = replace(adapted_card(model.card, request, len(data.y_true)), scores=after)
    networks = model.networks() | fit(data.all_rows).networks()
    save_model(request.out, card, networks, overwrite=request.overwrite)
    return compare_scores(before, after)
