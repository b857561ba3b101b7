"""The default model's recipe: an LSTM that answers a little late, for any set of sensors."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import Random

from road_context_ros.core.signal_frames import SignalFrames
from road_context_ros.core.types import Json
from road_context_ros.inference.model_folder import DataSource, ModelFolder
from road_context_ros.passage.features import Features
from road_context_ros.passage.model import NETWORK
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.passage.train import fitting
from road_context_ros.passage.train.detector import TrainedDetector
from road_context_ros.passage.train.mixture import EPOCH_FRAMES, draw_mixture
from road_context_ros.passage.train.network import Architecture, RecurrentNetwork
from road_context_ros.passage.train.run import Fold, run
from road_context_ros.passage.train.tuning import choose_post_processing
from road_context_ros.task import Training
from road_context_ros.training.loop import Trainer

ARCHITECTURE = Architecture("lstm", 64, dense=(32,))
FEATURES = Features(window=3)
DELAY = 15
EPOCHS = 2000
"""Each is a fresh draw of traffic."""
OWN_FRACTION = 0.1
SIMULATOR = DataSource(name="the lane simulator of road_context_ros", terms="Apache-2.0")

fit_streaming = partial(
    fitting.fit_network,
    lane_frames=EPOCH_FRAMES,
    features=FEATURES,
    delay=DELAY,
    loss=fitting.passage_loss,
)


def train(request: Training, settings: PassageSettings) -> Json:
    return run(request, settings, _build, fold_count=4, other_data=[SIMULATOR])


def default_network() -> RecurrentNetwork:
    network = RecurrentNetwork(FEATURES.size, ARCHITECTURE)
    network.load_onnx(ModelFolder.load("passage").network(NETWORK))
    return network.eval()


def _build(trainer: Trainer, folds: Sequence[Fold]) -> TrainedDetector:
    network = RecurrentNetwork(FEATURES.size, ARCHITECTURE)
    epochs, random = trainer.request.epochs or EPOCHS, Random(trainer.request.seed)
    mixture = partial(draw_mixture, folds[0].train, OWN_FRACTION)
    fit_streaming(trainer, network, mixture, learning_rate=0.008, epochs=epochs)
    detector = TrainedDetector.of(network, FEATURES, DELAY)
    # The threshold and filter must suit other sites too, so these logs are only half of the lane.
    lane = SignalFrames.join(
        [draw_mixture(folds[0].validation, 0.5, random) for _ in range(min(epochs, 10))]
    )
    probabilities = detector.model().probabilities(lane.states)
    _, best = choose_post_processing(probabilities, lane, closings=(0, 1), openings=(0, 1))
    return replace(detector, post_processing=best)
