"""The default model's recipe: an LSTM that answers a little late, for any set of sensors."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random

from tqdm import tqdm

from road_context_ros.core.signal_frames import SignalFrames
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.passage.features import Features
from road_context_ros.passage.model import NETWORK
from road_context_ros.passage.train import fitting
from road_context_ros.passage.train.candidate import TrainedDetector
from road_context_ros.passage.train.folds import Fold
from road_context_ros.passage.train.mixture import ROUND_FRAMES, draw_mixture
from road_context_ros.passage.train.network import Architecture, RecurrentNetwork
from road_context_ros.passage.train.tuning import choose_decision

ARCHITECTURE = Architecture("lstm", 64, dense=(32,))
FEATURES = Features(window=3)
DELAY = 15
EPOCHS = 2000
"""Each is a fresh draw of traffic."""
OWN_SHARE = 0.1


def default_network() -> RecurrentNetwork:
    network = RecurrentNetwork(FEATURES.size, ARCHITECTURE)
    network.load_onnx(ModelFolder.load("passage").network(NETWORK))
    return network.eval()


def fit_on_mixture(
    network: RecurrentNetwork,
    own: Sequence[SignalFrames],
    *,
    own_share: float,
    learning_rate: float,
    schedule: Iterable[float],
    random: Random,
) -> None:
    fitting.fit_network(
        network,
        lambda: draw_mixture(own, own_share, random),
        features=FEATURES,
        delay=DELAY,
        loss=fitting.passage_loss,
        learning_rate=learning_rate,
        schedule=schedule,
    )


def build_streaming(fold: Fold, *, epochs: int | None, seed: int) -> TrainedDetector:
    network, random = RecurrentNetwork(FEATURES.size, ARCHITECTURE), Random(seed)
    rounds = epochs or EPOCHS
    steps = rounds * ROUND_FRAMES // (fitting.ROWS * fitting.STRETCH)
    schedule = tqdm(fitting.for_steps(steps), "fitting", steps, leave=False, delay=1, unit="step")
    fit_on_mixture(
        network,
        fold.seen,
        own_share=OWN_SHARE,
        learning_rate=0.008,
        schedule=schedule,
        random=random,
    )
    candidate = TrainedDetector.of(network, FEATURES, DELAY)
    # The decision must suit other sites too, so these logs have only a part in it.
    lane = SignalFrames.join(
        [draw_mixture(fold.unseen, 0.5, random) for _ in range(min(rounds, 10))]
    )
    probabilities = candidate.model().probabilities(lane.states)
    _, decision = choose_decision(probabilities, lane, closings=(0, 1), openings=(0, 1))
    return replace(candidate, decision=decision)
