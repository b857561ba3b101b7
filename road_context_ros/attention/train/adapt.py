"""Adapting to a camera: a linear correction of each cue's logit, on the networks' own features."""

import logging
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from tqdm import tqdm

from road_context_ros.attention.evaluate import predict_cues, score_cues
from road_context_ros.attention.labels import Cue
from road_context_ros.attention.model import CUES, AttentionModel, Evidence
from road_context_ros.attention.settings import AttentionSettings
from road_context_ros.camera.face_views import FEATURES
from road_context_ros.core.errors import InputError
from road_context_ros.core.types import Array, Json
from road_context_ros.datasets.manifests import read_manifest
from road_context_ros.inference.model_folder import ModelFolder, save_model
from road_context_ros.inference.runtime import Runtime
from road_context_ros.task import Training
from road_context_ros.training.provenance import describe_training
from road_context_ros.training.splits import held_out

log = logging.getLogger(__name__)

MIN_EXAMPLES = 5
WEIGHT_PENALTY, BIAS_PENALTY = 20.0, 0.5
"""Of the L2 penalty, which keeps a correction from few pictures small."""
Seen = list[tuple[str, dict[str, Evidence]]]


def fit_correction(positives: list[Evidence], negatives: list[Evidence]) -> tuple[Array, float]:
    """Class-balanced logistic regression, with the present logit as its offset."""
    logits, features = (np.array(column) for column in zip(*positives, *negatives, strict=True))
    counts = [len(positives), len(negatives)]
    signs, balance = np.repeat([1, -1], counts), np.repeat(min(counts) / np.array(counts), counts)
    mean = np.average(features, axis=0, weights=balance)
    inputs = np.c_[features - mean, np.ones(len(logits))]
    penalty = np.append(np.full(FEATURES, WEIGHT_PENALTY), BIAS_PENALTY)

    def loss(layer: Array) -> tuple[float, Array]:
        margins = signs * (logits + inputs @ layer)
        gradient = penalty * layer - inputs.T @ (balance * signs * expit(-margins))
        return penalty @ layer**2 / 2 - balance @ log_expit(margins), gradient

    layer = minimize(loss, np.zeros(FEATURES + 1), jac=True, method="L-BFGS-B").x
    return layer[:-1], float(layer[-1] - layer[:-1] @ mean)


def _corrections(model: AttentionModel, seen: Seen) -> Json:
    corrections = {}
    for cue in CUES:
        weights, bias = model.corrections.get(cue, (np.zeros(FEATURES), 0.0))
        positives, negatives = (
            [evidence[cue] for label, evidence in seen if label == wanted and cue in evidence]
            for wanted in (cue, Cue.NEUTRAL.text)
        )
        if min(len(positives), len(negatives)) >= MIN_EXAMPLES:
            more_weights, more_bias = fit_correction(positives, negatives)
            weights, bias = weights + more_weights, bias + more_bias
        if weights.any():
            corrections[cue] = {"weights": weights.round(5).tolist(), "bias": round(bias, 5)}
    return corrections


def adapt(request: Training, settings: AttentionSettings) -> Json:
    """Score on held-out groups, and then learn from them too."""
    base = ModelFolder.load("attention", settings.model)

    def corrected(calibration: Json) -> AttentionModel:
        folder = replace(base, card=replace(base.card, calibration=calibration))
        return AttentionModel(folder, Runtime(), settings.driver_side)

    model, examples = corrected(base.card.calibration), read_manifest(request.manifest, Cue.texts())
    shown = tqdm(examples, "reading", unit="picture", leave=False, delay=1, disable=None)
    seen = {e: (e.label, dict(model.predict(e.image()).evidence)) for e in shown}
    if faceless := sum(not evidence for _, evidence in seen.values()):
        log.warning(
            "no face is seen in %d of %d pictures, so they teach nothing", faceless, len(seen)
        )
    calibration = _corrections(model, list(seen.values()))
    unchanged = [cue for cue in CUES if calibration.get(cue) == base.card.calibration.get(cue)]
    advice = f"each needs {MIN_EXAMPLES} pictures with a face, and so does {Cue.NEUTRAL.text}"
    if len(unchanged) == len(CUES):
        raise InputError(f"{request.manifest}: has too little of {', '.join(CUES)}: {advice}")
    if unchanged:
        log.warning("not adapted: %s; %s", ", ".join(unchanged), advice)

    fitted, scored = held_out(examples, request.seed)
    trial = corrected(_corrections(model, [seen[example] for example in fitted]))
    scores = {
        "measured": "on held-out groups, before the model learned from those too",
        **score_cues(scored, predict_cues(trial, scored)),
        "before": score_cues(scored, predict_cues(model, scored)),
    }
    training = describe_training(request, len(examples))
    training["data"] = [*base.card.training.get("data", []), *training["data"]]
    card = replace(base.card, calibration=calibration, scores=scores, training=training)
    save_model(request.out, card, base.networks(), overwrite=request.overwrite)
    return scores
