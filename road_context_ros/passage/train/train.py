"""`road-context train passage`."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations
from time import monotonic

import torch
from threadpoolctl import threadpool_limits

from road_context_ros.core.errors import InputError
from road_context_ros.core.signal_frames import SignalFrames
from road_context_ros.core.types import Json
from road_context_ros.inference.model_folder import ModelCard, ModelFolder, save_model
from road_context_ros.passage.evaluate import detect, score
from road_context_ros.passage.logs import LabelledLog, read_labelled_logs
from road_context_ros.passage.model import NETWORK
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.passage.train.candidate import TrainedDetector
from road_context_ros.passage.train.default import build_streaming
from road_context_ros.passage.train.folds import Fold, lane_folds, split_logs
from road_context_ros.passage.train.paper import PAPER_METHODS
from road_context_ros.passage.train.search import search
from road_context_ros.task import Training

logger = logging.getLogger(__name__)

MINUTES = 3.0
MIN_GROUPS = 5
SIMULATOR = {"name": "the lane simulator of road_context_ros", "terms": "Apache-2.0"}


def train(request: Training, settings: PassageSettings) -> Json:
    deadline = monotonic() + 60 * (request.minutes or MINUTES)
    method, seed = request.method or "auto", request.seed
    logs = read_labelled_logs(request.manifest)
    if (groups := len({log.group for log in logs})) < MIN_GROUPS:
        raise InputError(
            f"{request.manifest}: has {groups} groups of logs; fitting, choosing and scoring"
            f" apart take at least {MIN_GROUPS}"
        )
    building, held_out = ([logs[at] for at in side] for side in split_logs(logs, 5, seed)[0])
    folds = lane_folds(building, 3 if method in PAPER_METHODS else 4, seed)
    if not all(SignalFrames.join(fold.seen).reference.any() for fold in folds):
        raise InputError(f"{request.manifest}: too few logs have a passage in their reference")

    torch.manual_seed(seed)
    torch.set_num_threads(1)  # The networks are too small to gain from more.
    with threadpool_limits(1):
        if method == "auto":
            candidate = search(folds[0], seconds=max(deadline - monotonic(), 1), seed=seed)
        elif method == "streaming":
            candidate = build_streaming(folds[0], epochs=request.epochs, seed=seed)
        else:
            candidate = PAPER_METHODS[method].build(folds, epochs=request.epochs, seed=seed)
    scores = _report(candidate, folds, held_out, subsets=method not in PAPER_METHODS)

    name = f"{request.manifest.resolve().parent.name}, {len(logs)} logs"
    data = [{"name": name, "terms": request.terms}]
    if method not in PAPER_METHODS:
        also = (
            [SIMULATOR]
            if method == "streaming"
            else ModelFolder.load("passage").card.training["data"]
        )
        data += [source for source in also if source not in data]
    card = ModelCard(
        task="passage",
        method=method,
        labels=["clear", "occupied"],
        preprocessing={
            "features": asdict(candidate.features),
            "delay": candidate.delay,
            "memory_shape": candidate.memory_shape,
        },
        calibration=asdict(candidate.decision),
        scores=scores,
        training={"data": data, "seed": seed, "epochs": request.epochs, **candidate.notes},
    )
    save_model(request.out, card, {NETWORK: candidate.graph}, overwrite=request.overwrite)
    return scores


def _report(
    candidate: TrainedDetector, folds: Sequence[Fold], logs: Sequence[LabelledLog], *, subsets: bool
) -> Json:
    """Score on logs that nothing was fitted or chosen on, beside voting tuned for each subset."""
    present = SignalFrames.join(folds[0].seen).sensors
    sizes = range(len(present), 0, -1) if subsets else (len(present),)
    table = {}
    logger.info("On %d held-out logs:\n%-34s %-22s %s", len(logs), "sensors", "PQ (95%)", "voting")
    for sensors in (subset for size in sizes for subset in combinations(present, size)):
        if sensors == ("coupler",):
            continue
        fewer = [log.with_sensors(sensors) for log in logs]
        tuning = SignalFrames.join([*folds[0].seen, *folds[0].unseen]).with_sensors(sensors)
        voting = PAPER_METHODS["voting"].build([Fold([], [tuning])], seed=0)
        ours, theirs = (
            score(fewer, detect(each.model(), PassageSettings(), fewer))
            for each in (candidate, voting)
        )
        table[name := "+".join(sensors)] = ours | {"voting_pq": theirs["pq"]}
        logger.info(
            "%-34s %.3f (%.3f to %.3f) %.3f", name, ours["pq"], *ours["pq_interval"], theirs["pq"]
        )
    kept = ("pq", "pq_interval", "voting_pq")
    by_subset = {name: {key: row[key] for key in kept} for name, row in table.items()}
    return table["+".join(present)] | {"sensor_subsets": by_subset}
