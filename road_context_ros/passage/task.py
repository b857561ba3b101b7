"""The passage task, as the nodes and the command line see it."""

from collections.abc import Callable
from itertools import chain
from pathlib import Path

from road_context_ros.core import streams
from road_context_ros.core.results import Passage
from road_context_ros.core.stamps import SECOND, seconds
from road_context_ros.core.types import Json
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.signal_logs import read_gate_signals
from road_context_ros.passage.estimator import PassageEstimator, find_passages
from road_context_ros.passage.evaluate import evaluate
from road_context_ros.passage.methods import METHODS
from road_context_ros.passage.model import PassageModel
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.task import Task, Training

EARLIEST_DATE = 10**8 * SECOND
"""A log that starts later is timed by the calendar, and its frames count from its first row."""


def _estimator(settings: PassageSettings, runtime: Runtime) -> PassageEstimator:
    return PassageEstimator(PassageModel.load(settings.model, runtime), settings)


def _predictor(settings: PassageSettings, runtime: Runtime) -> Callable[[Path], Json]:
    model, rate = PassageModel.load(settings.model, runtime), settings.log_frame_rate

    def predict(path: Path) -> Json:
        samples = read_gate_signals(path, settings)
        first = next(samples)
        passages = find_passages(model, settings, chain([first], samples))
        passages.sort(key=lambda passage: passage.start)
        origin = first.time if first.time >= EARLIEST_DATE else 0
        frames = [
            [round(seconds(stamp - origin) * rate) for stamp in (passage.start, passage.end)]
            for passage in passages
        ]
        line: Json = {"passages": [[start, max(start, stop - 1)] for start, stop in frames]}
        if first.lane:
            line["lanes"] = [passage.lane_id for passage in passages]
        return line

    return predict


def _train(request: Training) -> Json:
    from road_context_ros.passage.train.train import train

    return train(request)


TASK = Task(
    result=Passage,
    settings=PassageSettings,
    streams=(
        streams.GATE,
        streams.GATE_LOOP,
        streams.GATE_SHIELD,
        streams.GATE_CORRELATION,
        streams.GATE_COUPLER,
        streams.GATE_INDUCTANCE,
        streams.GATE_CAMERA,
    ),
    estimator=_estimator,
    predictor=_predictor,
    evaluate=evaluate,
    train=_train,
    methods=METHODS,
)
