"""What every passage method does: split the logs, score a detector beside voting, and save it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import torch
from onnx.helper import make_node
from threadpoolctl import threadpool_limits

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Passage
from road_context_ros.core.signal_frames import SignalFrames
from road_context_ros.core.types import Json
from road_context_ros.inference.model_folder import DataSource, ModelCard, save_model
from road_context_ros.passage.evaluate import detect, score
from road_context_ros.passage.features import Features
from road_context_ros.passage.logs import LabelledLog, read_labelled_logs
from road_context_ros.passage.model import NETWORK
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.passage.train.detector import TrainedDetector
from road_context_ros.passage.train.tuning import LATEST_ANSWER, OPENINGS, choose_post_processing
from road_context_ros.task import Training
from road_context_ros.training.loop import Trainer
from road_context_ros.training.onnx_graphs import build_graph
from road_context_ros.training.splits import group_folds

log = logging.getLogger(__name__)

MIN_GROUPS = 5


class Fold(NamedTuple):
    """Logs to fit on, and logs of other groups to choose on."""

    train: list[SignalFrames]
    validation: list[SignalFrames]


def run(
    request: Training,
    settings: PassageSettings,
    build: Callable[[Trainer, Sequence[Fold]], TrainedDetector],
    *,
    fold_count: int,
    other_data: Sequence[DataSource] = (),
) -> Json:
    """A method with `other_data` has learned every subset of sensors, and is scored on each."""
    logs = read_labelled_logs(request.manifest, settings)
    if (groups := len({each.group for each in logs})) < MIN_GROUPS:
        raise InputError(
            f"{request.manifest}: has {groups} groups of logs; fitting, choosing and scoring"
            f" apart take at least {MIN_GROUPS}"
        )
    building, test = _split(logs, MIN_GROUPS, request.seed)[0]
    folds = [
        Fold(*([each.lane() for each in side] for side in sides))
        for sides in _split(building, fold_count, request.seed)
    ]
    if not all(SignalFrames.join(fold.train).reference.any() for fold in folds):
        raise InputError(f"{request.manifest}: too few logs have a passage in their reference")

    lane = SignalFrames.join([*folds[0].train, *folds[0].validation])
    torch.set_num_threads(1)  # The networks are too small to gain from more.
    with threadpool_limits(1):
        detector = build(Trainer(request, [lane.states, lane.reference]), folds)
    scores = _report(detector, lane, test, settings, subsets=bool(other_data))

    name = f"{request.manifest.resolve().parent.name}, {len(logs)} logs"
    own = DataSource(name=name, terms=request.terms)
    data = [own, *(source for source in other_data if source != own)]
    card = ModelCard(
        task=Passage.task,
        method=request.method or "auto",
        labels=["clear", "occupied"],
        preprocessing={
            "features": asdict(detector.features),
            "delay": detector.delay,
            "memory_shape": detector.memory_shape,
        },
        calibration=asdict(detector.post_processing),
        scores=scores,
        training={"data": data, "seed": request.seed, "epochs": request.epochs, **detector.notes},
    )
    save_model(request.out, card, {NETWORK: detector.graph}, overwrite=request.overwrite)
    return scores


def tuned_voting(lane: SignalFrames) -> TrainedDetector:
    """The output is the fraction of sensors that say occupied, so the threshold is the quorum."""
    weights = {
        "votes": np.array([[0.5, 0.5, 0.5, 0, 0.5, 0.5, 0.5, 0]], np.float32).T,
        "voters": np.array([[0, 0, 0, 0, 1, 1, 1, 0]], np.float32).T,
        "one": np.ones(1, np.float32),
    }
    nodes = [
        make_node("MatMul", ["features", "votes"], ["occupied"]),
        make_node("MatMul", ["features", "voters"], ["present"]),
        make_node("Max", ["present", "one"], ["divisor"]),
        make_node("Div", ["occupied", "divisor"], ["probabilities"]),
    ]
    shapes: dict[str, Sequence[int | str]] = {"features": ("frames", Features().size)}
    voting = TrainedDetector(build_graph(nodes, shapes, ["probabilities"], weights), Features())
    _, post_processing = choose_post_processing(
        voting.model().probabilities(lane.states),
        lane,
        thresholds=(0.4, 0.6),
        closings=range(LATEST_ANSWER + 1),
        openings=OPENINGS,
    )
    return replace(voting, post_processing=post_processing)


def _split(logs: Sequence[LabelledLog], count: int, seed: int) -> list[list[list[LabelledLog]]]:
    folds = group_folds(np.zeros(len(logs)), [each.group for each in logs], count=count, seed=seed)
    return [[[logs[row] for row in side] for side in fold] for fold in folds]


def _report(
    detector: TrainedDetector,
    tuning: SignalFrames,
    test: Sequence[LabelledLog],
    settings: PassageSettings,
    *,
    subsets: bool,
) -> Json:
    """Score on logs that nothing was fitted or chosen on, beside voting tuned for each subset."""
    present, table = tuning.sensors, {}
    sizes = range(len(present), 0, -1) if subsets else (len(present),)
    log.info("On %d held-out logs:\n%-34s %-22s %s", len(test), "sensors", "PQ (95%)", "voting")
    for sensors in (subset for size in sizes for subset in combinations(present, size)):
        if sensors == ("coupler",):
            continue
        fewer = [each.with_sensors(sensors) for each in test]
        ours, voting = (
            score(fewer, detect(each.model(), settings, fewer))
            for each in (detector, tuned_voting(tuning.with_sensors(sensors)))
        )
        table[name := "+".join(sensors)] = ours | {"voting_pq": voting["pq"]}
        log.info(
            "%-34s %.3f (%.3f to %.3f) %.3f", name, ours["pq"], *ours["pq_interval"], voting["pq"]
        )
    kept = ("pq", "pq_interval", "voting_pq")
    by_subset = {name: {key: row[key] for key in kept} for name, row in table.items()}
    return table["+".join(present)] | {"sensor_subsets": by_subset}
