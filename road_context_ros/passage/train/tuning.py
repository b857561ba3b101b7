"""Tuning on passage quality (PQ) itself, which has no gradient."""

from collections.abc import Sequence
from itertools import product
from time import monotonic

import numpy as np
import torch
from cmaes import CMA

from road_context_ros.core.signal_frames import SignalFrames
from road_context_ros.core.types import Array
from road_context_ros.passage.features import Features
from road_context_ros.passage.intervals import close_gaps, drop_blips, find_intervals
from road_context_ros.passage.model import PostProcessing
from road_context_ros.passage.quality import match_passages
from road_context_ros.passage.train.network import RecurrentNetwork

THRESHOLDS = tuple(step / 20 for step in range(1, 20))
LATEST_ANSWER = 16
"""Frames of delay and closing together that still publish a passage within a second."""
OPENINGS = (0, 2, 4, 6, 8, 10)
MAX_TUNING_FRAMES = 400_000


def quality(post_processing: PostProcessing, probabilities: Array, lane: SignalFrames) -> float:
    return match_passages(
        find_intervals(lane.reference), post_processing.passages(probabilities)
    ).quality


def choose_post_processing(
    probabilities: Array,
    lane: SignalFrames,
    *,
    thresholds: Sequence[float] = THRESHOLDS,
    closings: Sequence[int] = (0,),
    openings: Sequence[int] = (0,),
) -> tuple[float, PostProcessing]:
    """Grid search for PQ. Of equals, the least filter and the most central threshold win."""
    true, scored = find_intervals(lane.reference), []
    for threshold in sorted(thresholds, key=lambda threshold: abs(threshold - 0.5)):
        occupied = find_intervals(probabilities > threshold)
        for closing, opening in product(closings, openings):
            matching = match_passages(true, drop_blips(close_gaps(occupied, closing), opening))
            scored.append((matching.quality, PostProcessing(threshold, closing, opening)))
    return max(scored, key=lambda pair: pair[0])


def tune_last_layer(
    network: RecurrentNetwork,
    lane: SignalFrames,
    *,
    features: Features,
    delay: int,
    post_processing: PostProcessing,
    seconds: float,
    seed: int,
) -> None:
    """Move the last layer's weights by CMA-ES, for at most `seconds`."""
    lane = lane[:MAX_TUNING_FRAMES]
    with torch.no_grad():
        parts, memory = [], network.start(1)
        for stretch in features.from_start(lane.states):
            part, memory = network.embed(torch.from_numpy(stretch)[:, None], memory)
            parts.append(part[:, 0])
        values = torch.nn.functional.pad(torch.cat(parts)[delay:], (0, 1), value=1)
        start = torch.cat((network.last.weight[0], network.last.bias))
    # A unit step in any direction moves the output about as much.
    scale = 1 / (values.square().mean(dim=0).sqrt() + 0.1)
    true = find_intervals(lane.reference)

    def weights(step: Array) -> torch.Tensor:
        return start + scale * torch.from_numpy(step).float()

    def error(step: Array) -> float:
        detected = post_processing.passages((values @ weights(step)).sigmoid().numpy())
        # PQ is flat almost everywhere, and without an L2 penalty the search would wander over it.
        return 1 - match_passages(true, detected).quality + 1e-4 * float(step @ step)

    search = CMA(np.zeros(len(start)), sigma=0.15, seed=seed)
    deadline = monotonic() + seconds
    while monotonic() < deadline and not search.should_stop():
        steps = [search.ask() for _ in range(search.population_size)]
        search.tell([(step, error(step)) for step in steps])
    tuned = weights(search.mean)
    network.last.load_state_dict({"weight": tuned[None, :-1], "bias": tuned[-1:]})
