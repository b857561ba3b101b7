"""The tasks from Python, on NumPy frames and with no ROS. docs/python-api.md has examples."""

import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from road_context_ros.camera.boxes import Boxes
from road_context_ros.camera.detector import Detections
from road_context_ros.camera.model import CameraModel
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import CameraImage
from road_context_ros.core.parameters import Value
from road_context_ros.core.predictions import Classification, Prediction
from road_context_ros.core.results import (
    Activity,
    Alert,
    AlertCause,
    Classified,
    DriverState,
    Lane,
    LaneEdge,
    Level,
    NarrowingLevel,
    ObjectClass,
    Passage,
    Point,
    Result,
    Road,
    RoadType,
    Side,
    Vehicle,
    Vehicles,
)
from road_context_ros.core.samples import (
    Calibration,
    Fix,
    Frame,
    GateSignals,
    Odometry,
    Sample,
    Scan,
    Signal,
)
from road_context_ros.core.stamps import SECOND, Stamp, nanoseconds
from road_context_ros.core.status import Status
from road_context_ros.core.streams import FRONT, FRONT_INFO, GATE, GPS, ODOM, RADAR
from road_context_ros.core.types import Array, Size
from road_context_ros.io.recording import Recording
from road_context_ros.io.signal_logs import LogOptions
from road_context_ros.io.sources import ReadOptions, open_recording
from road_context_ros.lane.model import LaneEdges
from road_context_ros.pipeline import Pipeline
from road_context_ros.registry import TASKS, Configuration, fed_by, streams_of

__all__ = [
    "Activity",
    "Alert",
    "AlertCause",
    "Boxes",
    "Classification",
    "Classified",
    "Detections",
    "DriverState",
    "InputError",
    "Lane",
    "LaneEdge",
    "LaneEdges",
    "Level",
    "NarrowingLevel",
    "ObjectClass",
    "Passage",
    "Point",
    "Prediction",
    "Predictor",
    "Result",
    "Road",
    "RoadContext",
    "RoadType",
    "Side",
    "Status",
    "Vehicle",
    "Vehicles",
    "draw",
    "process",
]


class Predictor:
    """Predicts from each image on its own, as `road-context predict` does."""

    def __init__(self, task: str, parameters: Mapping[str, Value] | None = None) -> None:
        self._model = Configuration(parameters or {}).model(task)
        if not isinstance(self._model, CameraModel):
            raise InputError(f"this {task} model does not classify pictures")

    def __call__(self, bgr: Array) -> Any:
        """A Classification, Detections or LaneEdges, as the task has it."""
        return self._model.predict(_image(bgr))


class RoadContext:
    """Runs tasks over time, as the nodes do. Each call gives the results that it brought about.

    Times are in seconds from any start.
    """

    def __init__(
        self, tasks: str | Iterable[str], parameters: Mapping[str, Value] | None = None
    ) -> None:
        self._pipeline = Pipeline(_listed(tasks), Configuration(parameters or {}))
        self._cameras = {s.name: s for s in streams_of(self._pipeline.runners) if s.is_camera}

    def frame(self, time: float, bgr: Array, camera: str = "") -> list[Result]:
        """Take a uint8 image. `camera` may be left out where the tasks have only one."""
        if not camera and len(self._cameras) == 1:
            (camera,) = self._cameras
        if camera not in self._cameras:
            raise InputError(f"camera must be one of {', '.join(self._cameras)}, not {camera!r}")
        stream = self._cameras[camera]
        return self.feed(Frame(stream=stream, stamp=_stamp(time), image=_image(bgr)))

    def calibrate(
        self, size: Size, matrix: ArrayLike, distortion: ArrayLike = (), model: str = "plumb_bob"
    ) -> None:
        """Take the front camera's width and height, 3x3 matrix and distortion, as in CameraInfo."""
        with error_context("the calibration", TypeError, ValueError):
            (width, height), intrinsics = map(int, size), np.array(matrix, float).reshape(3, 3)
            coefficients = tuple(np.array(distortion, float).ravel().tolist())
        self.feed(
            Calibration(
                stream=FRONT_INFO,
                stamp=None,
                window=(0, 0, width, height),
                matrix=intrinsics,
                projection=intrinsics,
                model=model,
                distortion=coefficients,
            )
        )

    def radar(self, time: float, targets: Mapping[str, Array]) -> list[Result]:
        """Take a scan, as columns such as `x`, `y`, `vr` and `rcs`."""
        return self.feed(Scan(stream=RADAR, stamp=_stamp(time), columns=targets))

    def signals(
        self,
        time: float,
        *,
        loop: bool | None = None,
        shield: bool | None = None,
        correlation: bool | None = None,
        coupler: bool | None = None,
    ) -> list[Result]:
        """Take a lane's sensors: True for occupied, and None for one that it does not have."""
        return self.feed(
            GateSignals(
                stream=GATE,
                stamp=_stamp(time),
                loop=_signal(loop),
                shield=_signal(shield),
                correlation=_signal(correlation),
                coupler=_signal(coupler),
            )
        )

    def speed(
        self, time: float, metres_a_second: float, yaw_rate: float = math.nan
    ) -> list[Result]:
        """Take the vehicle's speed, negative in reverse, and its yaw rate in rad/s to the left."""
        if not math.isfinite(metres_a_second):
            raise InputError(f"speed must be a number, not {metres_a_second}")
        return self.feed(
            Odometry(
                stream=ODOM,
                stamp=_stamp(time),
                value=abs(metres_a_second),
                reversing=metres_a_second < 0,
                yaw_rate=yaw_rate,
            )
        )

    def position(self, time: float, latitude: float, longitude: float) -> list[Result]:
        return self.feed(
            Fix(stream=GPS, stamp=_stamp(time), latitude=latitude, longitude=longitude)
        )

    def feed(self, sample: Sample) -> list[Result]:
        """Take any of the samples in `core.samples`."""
        return main_results(self._pipeline.feed(sample, _clock(sample.time)))

    def advance(self, time: float) -> list[Result]:
        """Say that `time` has come with no input, so that a camera that stopped is noticed."""
        return main_results(self._pipeline.tick(_clock(_stamp(time))))

    def finish(self) -> list[Result]:
        """Give what is still held back, and be ready for another recording."""
        return main_results(self._pipeline.restart())


def process(
    path: str | Path,
    tasks: str | Iterable[str] = TASKS,
    parameters: Mapping[str, Value] | None = None,
    *,
    topics: Mapping[str, str] | None = None,
    fps: float = 0.0,
) -> Iterator[Result]:
    """Run those of `tasks` that a bag, video, image folder or signal log can feed."""
    configuration = Configuration(parameters or {})
    recording, pipeline = prepare(Path(path), _listed(tasks), configuration, topics or {}, fps)
    for _, _, results in pipeline.replay(recording):
        yield from main_results(results)
    check_fed(recording, pipeline)


def draw(bgr: Array, results: Iterable[Result]) -> Array:
    """A front image with its results on it, as the visualizer shows it."""
    from road_context_ros.viz.dashboard import Dashboard  # Only drawing needs Pillow.

    dashboard = Dashboard()
    dashboard.take(Frame(stream=FRONT, stamp=None, image=_image(bgr)), results)
    return dashboard.overlay(FRONT)


def _listed(tasks: str | Iterable[str]) -> list[str]:
    return [tasks] if isinstance(tasks, str) else list(tasks)


def _image(bgr: object) -> CameraImage:
    # OpenCV gives None for a file or camera that it cannot read.
    if not isinstance(bgr, np.ndarray):
        raise InputError(f"expected a NumPy array, got {type(bgr).__name__}")
    return CameraImage.of(bgr)


def _stamp(time: float) -> Stamp:
    if not 0 <= time < math.inf:
        raise InputError(f"time must be 0 or more seconds, not {time!r}")
    return nanoseconds(float(time))


def _clock(stamp: Stamp) -> Stamp:
    """A runner takes a clock that reads zero for one that has not started."""
    return stamp + SECOND


def _signal(occupied: bool | None) -> Signal:
    if occupied is None:
        return Signal.ABSENT
    return Signal.OCCUPIED if occupied else Signal.CLEAR


# Shared with the command line.


def main_results(results: Iterable[Result]) -> list[Result]:
    return [result for result in results if not result.secondary]


def prepare(
    path: Path,
    tasks: list[str],
    configuration: Configuration,
    topics: Mapping[str, str],
    fps: float,
) -> tuple[Recording, Pipeline]:
    """Open a recording, and start the tasks that it can feed."""
    log = configuration.settings("passage")
    assert isinstance(log, LogOptions)
    how = ReadOptions(wanted=streams_of(tasks), topics=topics, fps=fps, log=log)
    recording = open_recording(path, how)
    return recording, Pipeline(fed_by(recording.streams, tasks), configuration)


def check_fed(recording: Recording, pipeline: Pipeline) -> None:
    """Never end in silence with nothing."""
    if not any(runner.fed for runner in pipeline.runners.values()):
        causes = recording.skipped.most_common(1)
        with error_context(recording.name):
            raise InputError(causes[0][0] if causes else "holds no frames")
