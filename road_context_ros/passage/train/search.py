"""Automatic construction: Optuna searches the network, then CMA-ES tunes it for PQ."""

import logging
from copy import deepcopy
from dataclasses import dataclass, replace
from random import Random

import optuna
from tqdm import tqdm

from road_context_ros.core.signal_frames import SignalFrames
from road_context_ros.passage.train.candidate import TrainedDetector
from road_context_ros.passage.train.default import DELAY, FEATURES, default_network, fit_on_mixture
from road_context_ros.passage.train.fitting import for_seconds
from road_context_ros.passage.train.folds import Fold
from road_context_ros.passage.train.network import CELLS, Architecture, RecurrentNetwork
from road_context_ros.passage.train.tuning import (
    LATEST_ANSWER,
    MAX_TUNING_FRAMES,
    OPENINGS,
    choose_decision,
    quality,
    tune_last_layer,
)

logger = logging.getLogger(__name__)

TRIALS = 7
SEARCH_SHARE, TRAINING_SHARE, TUNING_SHARE = 0.32, 0.47, 0.08
FINAL_LEARNING_RATE = 0.002
"""Of the time budget. The rest is left for scoring."""
FIRST_TRIALS = (
    {"start": "default", "own_share": 0.5, "learning_rate": 0.001},
    {"start": "default", "own_share": 0.9, "learning_rate": 0.002},
    {"start": "lstm", "own_share": 0.9},
    {"start": "gru", "own_share": 0.9},
)


@dataclass(frozen=True)
class _Entry:
    name: str
    network: RecurrentNetwork
    candidate: TrainedDetector
    quality: float


def _enter(name: str, network: RecurrentNetwork, lane: SignalFrames) -> _Entry:
    """Give a network its best threshold and filter."""
    candidate = TrainedDetector.of(network, FEATURES, DELAY)
    found, decision = choose_decision(
        candidate.model().probabilities(lane.states),
        lane,
        closings=range(LATEST_ANSWER - DELAY + 1),
        openings=OPENINGS,
    )
    logger.info("%-50s validation PQ %.3f", name, found)
    notes = candidate.notes | {"chosen": name}
    return _Entry(name, network, replace(candidate, decision=decision, notes=notes), found)


def search(fold: Fold, *, seconds: float, seed: int) -> TrainedDetector:
    validation, random = SignalFrames.join(fold.unseen)[:MAX_TUNING_FRAMES], Random(seed)
    entries = [_enter("the default, as it is", default_network(), validation)]

    def attempt(trial: optuna.Trial) -> float:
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
        own_share = trial.suggest_float("own_share", 0.2, 0.9)
        fit_on_mixture(
            network,
            fold.seen,
            own_share=own_share,
            learning_rate=learning_rate,
            schedule=for_seconds(0.85 * SEARCH_SHARE * seconds / TRIALS),
            random=random,
        )
        entries.append(_enter(f"{name}, on {own_share:.0%} site logs", network, validation))
        return entries[-1].quality

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(n_startup_trials=len(FIRST_TRIALS), seed=seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for parameters in FIRST_TRIALS:
        study.enqueue_trial(parameters)
    study.optimize(attempt, n_trials=TRIALS, timeout=SEARCH_SHARE * seconds)

    # A trial is too short to do more than rank the starts, so the winner gets the larger share.
    leader = entries[study.best_trial.number + 1]
    winner = deepcopy(leader.network)
    fit_on_mixture(
        winner,
        fold.seen,
        own_share=study.best_params["own_share"],
        learning_rate=FINAL_LEARNING_RATE,
        schedule=tqdm(for_seconds(TRAINING_SHARE * seconds), "training", leave=False, delay=1),
        random=random,
    )
    entries.append(_enter(f"{leader.name}, for longer", winner, validation))

    best = max(entries, key=lambda entry: entry.quality)
    network, decision = deepcopy(best.network), best.candidate.decision
    tune_last_layer(
        network,
        SignalFrames.join(fold.seen),
        features=FEATURES,
        delay=DELAY,
        decision=decision,
        schedule=tqdm(for_seconds(TUNING_SHARE * seconds), "tuning", leave=False, delay=1),
        seed=seed,
    )
    tuned = replace(best.candidate, graph=network.to_onnx())
    found = quality(decision, tuned.model().probabilities(validation.states), validation)
    kept = found >= best.quality
    prediction = "kept" if kept else "not kept"
    logger.info(
        "%-50s validation PQ %.3f, %s", "the best, last layer tuned on PQ", found, prediction
    )
    chosen = tuned if kept else best.candidate
    return replace(chosen, notes=chosen.notes | {"last_layer_tuned": kept})
