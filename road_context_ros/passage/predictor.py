"""The passages of a whole log at once, as `predict` gives them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from road_context_ros.core.predictions import Prediction
from road_context_ros.core.samples import GateSignals
from road_context_ros.core.stamps import EARLIEST_DATE, seconds
from road_context_ros.core.status import Status
from road_context_ros.core.types import Json
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.signal_logs import read_gate_signals
from road_context_ros.passage.estimator import find_passages
from road_context_ros.passage.model import PassageModel
from road_context_ros.passage.settings import PassageSettings


@dataclass(frozen=True, eq=False)
class PassageFrames(Prediction):
    """Each passage's first and last frame, and its lane where the log has several."""

    frames: list[list[int]]
    lanes: list[str] | None

    def to_json(self) -> Json:
        return {"passages": self.frames} | ({} if self.lanes is None else {"lanes": self.lanes})


class LogPredictor:
    """Runs the live estimator over a log."""

    def __init__(self, folder: ModelFolder, settings: PassageSettings, runtime: Runtime) -> None:
        self.model, self._settings = PassageModel.of(folder, runtime), settings

    def predict(self, samples: Iterable[GateSignals]) -> PassageFrames:
        first = next(samples := iter(samples))
        passages = find_passages(self.model, self._settings, chain([first], samples))
        passages.sort(key=lambda passage: passage.start)
        origin = first.time if first.time >= EARLIEST_DATE else 0
        rate = self._settings.log_frame_rate
        spans = [[round(seconds(t - origin) * rate) for t in (p.start, p.end)] for p in passages]
        return PassageFrames(
            Status.OK,
            [[start, max(start, stop - 1)] for start, stop in spans],
            [passage.lane_id for passage in passages] if first.lane else None,
        )

    def predict_file(self, path: Path) -> PassageFrames:
        return self.predict(read_gate_signals(path, self._settings))
