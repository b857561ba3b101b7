"""Adapting every cue of the default to a user's camera and criteria."""

from dataclasses import replace

import numpy as np

from road_context_ros.core.chain import HEAD
from road_context_ros.core.model import Model, save_model
from road_context_ros.core.picture import Array
from road_context_ros.core.results import Level, NarrowingLevel
from road_context_ros.core.runtime import Runtime
from road_context_ros.core.task import Json, Training
from road_context_ros.io.manifests import read_manifest
from road_context_ros.learning.adapting import adapted_card, adapted_head, warn_of_flaws
from road_context_ros.learning.heads import Head
from road_context_ros.narrowing.cues import APPEARANCE
from road_context_ros.narrowing.fusion import FusedClassifier
from road_context_ros.narrowing.training.cue_heads import CueHead, Jury, Labelled


def train(request: Training) -> Json:
    model = Model.load(NarrowingLevel.task)
    default = FusedClassifier(model, Runtime())
    data = Labelled.of(default.surface, read_manifest(request.manifest, Level.texts()))
    old = {cue: CueHead.from_onnx(model.network(cue)) for cue in default.cues}
    lessons = {cue: data.embedded(cue, head) for cue, head in old.items()}
    warn_of_flaws(lessons[APPEARANCE])

    familiar = Head.from_onnx(model.network(HEAD)).prototypes
    known = model.card.calibration
    jury = Jury(old, familiar, known["strangeness_limit"], known["temperature"], known["offsets"])

    def fit(chosen: Array) -> Jury:
        heads = {
            cue: replace(each, head=adapted_head(each.head, lessons[cue], request.seed, chosen))
            for cue, each in old.items()
        }
        more = data.prototypes(chosen, request.seed)
        return replace(jury, heads=heads, familiar=np.vstack([familiar, more]))

    before = data.scores([(jury, data.everything)])
    after = data.scores(data.fit_folds(fit, request.seed))
    card = adapted_card(model.card, request, before, after)
    networks = model.networks() | fit(data.everything).networks()
    save_model(request.out, card, networks, overwrite=request.overwrite)
    return {"before": before, "after": after}
