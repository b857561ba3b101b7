"""Adapting to a site: Optuna searches the network, then CMA-ES tunes its last layer for PQ."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import NamedTuple

import optuna

from road_context_ros.core.results import Passage
from road_context_ros.core.signal_frames import SignalFrames
from road_context_ros.core.types import Json
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.passage.train.default import DELAY, FEATURES, default_network, fit_streaming
from road_context_ros.passage.train.detector import TrainedDetector
from road_context_ros.passage.train.mixture import draw_mixture
from road_context_ros.passage.train.network import CELLS, Architecture, RecurrentNetwork
from road_context_ros.passage.train.run import Fold, run
from road_context_ros.passage.train.tuning import (
    LATEST_ANSWER,
    MAX_TUNING_FRAMES,
    OPENINGS,
    choose_post_processing,
    quality,
    tune_last_layer,
)
from road_context_ros.task import Training
from road_context_ros.training.loop import Trainer

log = logging.getLogger(__name__)

MINUTES = 3.0
SEARCH_FRACTION, TRAINING_FRACTION, TUNING_FRACTION = 0.32, 0.47, 0.08
"""Of the time budget. The rest is left for scoring."""
TRIALS = 7
FINAL_LEARNING_RATE = 0.002
FIRST_TRIALS = (
    {"start": "default", "own_fraction": 0.5, "learning_rate": 0.001},
    {"start": "default", "own_fraction": 0.9, "learning_rate": 0.002},
    {"start": "lstm", "own_fraction": 0.9},
    {"start": "gru", "own_fraction": 0.9},
)


class _Candidate(NamedTuple):
    name: str
    network: RecurrentNetwork
    detector: TrainedDetector
    quality: float


def _validated(name: str, network: RecurrentNetwork, lane: SignalFrames) -> _Candidate:
    """Give a network its best threshold and filter."""
    detector = TrainedDetector.of(network, FEATURES, DELAY)
    found, post_processing = choose_post_processing(
        detector.model().probabilities(lane.states),
        lane,
        closings=range(LATEST_ANSWER - DELAY + 1),
        openings=OPENINGS,
    )
    log.info("%-50s validation PQ %.3f", name, found)
    notes = detector.notes | {"chosen": name}
    return _Candidate(
        name, network, replace(detector, post_processing=post_processing, notes=notes), found
    )


def train(request: Training, settings: PassageSettings) -> Json:
    search = partial(_search, monotonic() + 60 * (request.minutes or MINUTES))
    inherited = ModelFolder.load(Passage.task).card.training["data"]
    return run(request, settings, search, fold_count=4, other_data=inherited)


def _search(deadline: float, trainer: Trainer, folds: Sequence[Fold]) -> TrainedDetector:
    seconds, seed, own = max(deadline - monotonic(), 1), trainer.request.seed, folds[0].train
    validation = SignalFrames.join(folds[0].validation)[:MAX_TUNING_FRAMES]
    candidates = [_validated("the default, as it is", default_network(), validation)]

    def objective(trial: optuna.Trial) -> float:
        if (start := trial.suggest_categorical("start", ["default", *CELLS])) == "default":
            name, network = "the default", default_network()
            learning_rate = trial.suggest_float("learning_rate", 2e-4, 4e-3, log=True)
        else:
            units, layers = (
                trial.suggest_int("units", 16, 64, step=8),
                trial.suggest_int("dense", 0, 2),
            )
            architecture = Architecture(start, units, (units // 2,) * layers)
            name = f"{start} of {units} units, {layers} dense"
            network = RecurrentNetwork(FEATURES.size, architecture)
            learning_rate = trial.suggest_float("first_learning_rate", 2e-3, 1e-2, log=True)
        own_fraction = trial.suggest_float("own_fraction", 0.2, 0.9)
        fit_streaming(
            trainer,
            network,
            partial(draw_mixture, own, own_fraction),
            learning_rate=learning_rate,
            seconds=0.85 * SEARCH_FRACTION * seconds / TRIALS,
            name=f"trial {trial.number}",
        )
        candidates.append(
            _validated(f"{name}, on {own_fraction:.0%} site logs", network, validation)
        )
        return candidates[-1].quality

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(n_startup_trials=len(FIRST_TRIALS), seed=seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for parameters in FIRST_TRIALS:
        study.enqueue_trial(parameters)
    study.optimize(objective, n_trials=TRIALS, timeout=SEARCH_FRACTION * seconds)

    # A trial is too short to do more than rank the starts, so the winner gets most of the time.
    leader = candidates[study.best_trial.number + 1]
    winner = deepcopy(leader.network)
    fit_streaming(
        trainer,
        winner,
        partial(draw_mixture, own, study.best_params["own_fraction"]),
        learning_rate=FINAL_LEARNING_RATE,
        seconds=TRAINING_FRACTION * seconds,
        name=f"trial {study.best_trial.number} continued",
    )
    candidates.append(_validated(f"{leader.name}, for longer", winner, validation))

    best = max(candidates, key=lambda candidate: candidate.quality)
    network, post_processing = deepcopy(best.network), best.detector.post_processing
    tune_last_layer(
        network,
        SignalFrames.join(own),
        features=FEATURES,
        delay=DELAY,
        post_processing=post_processing,
        seconds=TUNING_FRACTION * seconds,
        seed=seed,
    )
    tuned = replace(best.detector, graph=network.to_onnx())
    found = quality(post_processing, tuned.model().probabilities(validation.states), validation)
    kept = found >= best.quality
    outcome = "kept" if kept else "not kept"
    log.info("%-50s validation PQ %.3f, %s", "the best, last layer tuned on PQ", found, outcome)
    chosen = tuned if kept else best.detector
    return replace(chosen, notes=chosen.notes | {"last_layer_tuned": kept})
