"""Adapting every cue of the default to a user's camera and criteria."""

from dataclasses import replace

from road_context_ros.core.model import Model, save_model
from road_context_ros.core.picture import Array
from road_context_ros.core.results import Level, NarrowingLevel
from road_context_ros.core.runtime import Runtime
from road_context_ros.core.task import Json, Training
from road_context_ros.io.manifests import read_manifest
from road_context_ros.learning.adapting import adapted_card, adapted_head, warn_of_flaws
from road_context_ros.narrowing.cues import APPEARANCE
from road_context_ros.narrowing.fusion import FusedClassifier, network_of
from road_context_ros.narrowing.training.cue_heads import CueHead, Heads, Labelled, networks_of


def train(request: Training) -> Json:
    model = Model.load(NarrowingLevel.task)
    default = FusedClassifier(model, Runtime())
    data = Labelled.of(default.surface, read_manifest(request.manifest, Level.texts()))
    old = {
        cue: CueHead.from_onnx(model.network(network_of(cue)), limit)
        for cue, limit in default.limits.items()
    }
    lessons = {cue: data.embedded(cue, head) for cue, head in old.items()}
    warn_of_flaws(lessons[APPEARANCE])

    def fit(chosen: Array) -> Heads:
        return {
            cue: replace(each, head=adapted_head(each.head, lessons[cue], request.seed, chosen))
            for cue, each in old.items()
        }

    temperature = model.card.calibration["temperature"]
    before = data.scores([(old, data.everything)], temperature)
    after = data.scores(data.fit_folds(fit, request.seed), temperature)
    card = adapted_card(model.card, request, before, after)
    networks = model.networks() | networks_of(fit(data.everything))
    save_model(request.out, card, networks, overwrite=request.overwrite)
    return {"before": before, "after": after}
