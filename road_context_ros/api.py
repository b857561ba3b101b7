"""The tasks from Python, on NumPy frames and with no ROS. docs/python-api.md has examples."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from numbers import Real
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from road_context_ros.camera.boxes import Boxes
from road_context_ros.camera.detector import Detections
from road_context_ros.camera.model import CameraModel
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.image import CameraImage
from road_context_ros.core.notices import Notices
from road_context_ros.core.parameters import Value
from road_context_ros.core.predictions import Classification, Prediction
from road_context_ros.core.results import (
    Activity,
    Alert,
    AlertCause,
    Classified,
    CollisionLevel,
    CollisionWarning,
    DriverAttention,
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
    Tracks,
    Vehicle,
    Vehicles,
)
from road_context_ros.core.samples import (
    Calibration,
    DetectedBoxes,
    Fix,
    Frame,
    GateSignals,
    Odometry,
    Reading,
    Sample,
    Scan,
    Signal,
)
from road_context_ros.core.stamps import SECOND, Stamp, nanoseconds
from road_context_ros.core.status import Status
from road_context_ros.core.streams import (
    DETECTIONS,
    FRONT,
    FRONT_INFO,
    GATE,
    GPS,
    INDICATOR,
    ODOM,
    RADAR,
)
from road_context_ros.core.types import Array, Size
from road_context_ros.io.messages.radar import check_count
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
    "CollisionLevel",
    "CollisionWarning",
    "Detections",
    "DriverAttention",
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
    "Tracks",
    "Vehicle",
    "Vehicles",
    "draw",
    "process",
]


P = ParamSpec("P")
T = TypeVar("T")
MAX_TIME = 1e10
"""In seconds. A later time is in milliseconds or nanoseconds."""


def _raises_input_error(function: Callable[P, T]) -> Callable[P, T]:
    """An argument of the wrong kind can fail anywhere below, with any exception."""

    @wraps(function)
    def checked(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return function(*arguments, **options)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{function.__qualname__}: {type(error).__name__}: {error}") from error

    return checked


class Predictor:
    """Predicts from each image on its own, as `road-context predict` does."""

    @_raises_input_error
    def __init__(self, task: str, parameters: Mapping[str, Value] | None = None) -> None:
        self._model = _configure(parameters).model(task)
        if not isinstance(self._model, CameraModel):
            raise InputError(f"this {task} model does not classify pictures")

    @_raises_input_error
    def __call__(self, bgr: Array) -> Any:
        """A Classification, Detections or LaneEdges, as the task has it."""
        return self._model.predict(_image(bgr))


class RoadContext:
    """Runs tasks over time, as the nodes do. Each call gives the results that it brought about.

    Times are in seconds from any start.
    """

    @_raises_input_error
    def __init__(
        self, tasks: str | Iterable[str], parameters: Mapping[str, Value] | None = None
    ) -> None:
        self._pipeline = Pipeline(_listed(tasks), _configure(parameters))
        self._cameras = {s.name: s for s in streams_of(self._pipeline.runners) if s.is_camera}
        self._notices = Notices()
        self._notices.log_as(type(self).__name__)

    @_raises_input_error
    def frame(self, time: float, bgr: Array, camera: str = "") -> list[Result]:
        """Take a uint8 image. `camera` may be left out where the tasks have only one."""
        if not camera and len(self._cameras) == 1:
            (camera,) = self._cameras
        if camera not in self._cameras:
            raise InputError(f"camera must be one of {', '.join(self._cameras)}, not {camera!r}")
        stream = self._cameras[camera]
        return self.feed(Frame(stream=stream, stamp=_stamp(time), image=_image(bgr)))

    @_raises_input_error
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

    @_raises_input_error
    def radar(self, time: float, targets: Mapping[str, ArrayLike]) -> list[Result]:
        """Take a scan, as columns such as `x`, `y`, `vr` and `rcs`."""
        return self.feed(Scan(stream=RADAR, stamp=_stamp(time), columns=_columns(targets)))

    @_raises_input_error
    def detections(
        self, time: float, boxes: ArrayLike, scores: ArrayLike, classes: Iterable[str | int]
    ) -> list[Result]:
        """Take your own detector's boxes: Nx4 left, top, right and bottom, in pixels."""
        xyxy, scores, names = (
            np.array(boxes, float),
            np.array(scores, float),
            tuple(map(str, classes)),
        )
        xyxy = xyxy if xyxy.size else xyxy.reshape(0, 4)
        if xyxy.shape != (len(names), 4) or scores.shape != (len(names),):
            raise InputError(
                f"expected Nx4 boxes, N scores and N classes, not {xyxy.shape}, {scores.shape} "
                f"and {len(names)}"
            )
        if not (np.isfinite(xyxy).all() and np.isfinite(scores).all()):
            raise InputError("boxes and scores must be finite")
        return self.feed(
            DetectedBoxes(
                stream=DETECTIONS, stamp=_stamp(time), xyxy=xyxy, scores=scores, names=names
            )
        )

    @_raises_input_error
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

    @_raises_input_error
    def speed(
        self, time: float, metres_a_second: float, yaw_rate: float = math.nan
    ) -> list[Result]:
        """Take the vehicle's speed, negative in reverse, and its yaw rate in rad/s to the left."""
        if not math.isfinite(_number("speed", metres_a_second)):
            raise InputError(f"speed must be a number, not {metres_a_second}")
        return self.feed(
            Odometry(
                stream=ODOM,
                stamp=_stamp(time),
                value=abs(metres_a_second),
                reversing=metres_a_second < 0,
                yaw_rate=_number("yaw_rate", yaw_rate),
            )
        )

    @_raises_input_error
    def indicator(self, time: float, side: Side) -> list[Result]:
        """Take the direction indicator's state. `Side.NONE` is off."""
        return self.feed(Reading(stream=INDICATOR, stamp=_stamp(time), value=Side(side)))

    @_raises_input_error
    def position(self, time: float, latitude: float, longitude: float) -> list[Result]:
        """Take a GPS fix in degrees, or NaN for none."""
        latitude, longitude = _number("latitude", latitude), _number("longitude", longitude)
        return self.feed(
            Fix(stream=GPS, stamp=_stamp(time), latitude=latitude, longitude=longitude)
        )

    @_raises_input_error
    def feed(self, sample: Sample) -> list[Result]:
        """Take any of the samples in `core.samples`."""
        if not isinstance(sample, Sample):
            raise InputError(f"expected a Sample, got {type(sample).__name__}")
        results = self._pipeline.feed(sample, _clock(sample.time))
        self._pipeline.collect_notices(self._notices)
        return main_results(results)

    @_raises_input_error
    def advance(self, time: float) -> list[Result]:
        """Say that `time` has come with no input, so that a camera that stopped is noticed."""
        return main_results(self._pipeline.tick(_clock(_stamp(time))))

    @_raises_input_error
    def finish(self) -> list[Result]:
        """Give what is still held back, and be ready for another recording."""
        return main_results(self._pipeline.restart())

    def notices(self) -> list[str]:
        """What has been ignored or assumed so far, such as a calibration that does not fit."""
        return [*self._notices, *self._pipeline.losses()]


def process(
    path: str | Path,
    tasks: str | Iterable[str] = TASKS,
    parameters: Mapping[str, Value] | None = None,
    *,
    topics: Mapping[str, str] | None = None,
    fps: float = 0.0,
    notices: list[str] | None = None,
) -> Iterator[Result]:
    """Run those of `tasks` that a bag, video, image folder or signal log can feed.

    What is ignored or assumed is logged as a warning, and appended to `notices` at the end.
    """
    with error_context(path, Exception):
        if not 0 <= _number("fps", fps) < math.inf:
            raise InputError(f"fps must be 0 or more, not {fps}")
        asked = [] if tasks is TASKS else _listed(tasks)
        recording, pipeline = prepare(Path(path), asked, _configure(parameters), topics or {}, fps)
        for _, _, results in pipeline.replay(recording):
            yield from main_results(results)
        if notices is not None:
            notices += recording.notices


@_raises_input_error
def draw(bgr: Array, results: Iterable[Result]) -> Array:
    """A front image with its results on it, as the visualizer shows it."""
    from road_context_ros.viz.dashboard import Dashboard  # Only drawing needs Pillow.

    dashboard = Dashboard()
    dashboard.take(Frame(stream=FRONT, stamp=None, image=_image(bgr)), results)
    return dashboard.overlay(FRONT)


def _listed(tasks: str | Iterable[str]) -> list[str]:
    if not (names := [tasks] if isinstance(tasks, str) else list(tasks)):
        raise InputError(f"no task is given; choose from {', '.join(TASKS)}")
    return names


def _configure(parameters: Mapping[str, Value] | None) -> Configuration:
    def plain(value: Any) -> Any:
        if isinstance(value, Path):
            return str(value)
        return value.item() if isinstance(value, np.generic) else value

    return Configuration({name: plain(value) for name, value in dict(parameters or {}).items()})


def _number(name: str, value: object) -> float:
    if not isinstance(value, Real):
        raise InputError(f"{name} must be a number, not {value!r}")
    return float(value)


def _columns(targets: Mapping[str, ArrayLike]) -> dict[str, Array]:
    with error_context("the radar's targets must be columns of numbers", TypeError, ValueError):
        columns = {str(name): np.array(values, float) for name, values in dict(targets).items()}
    shapes = {name: values.shape for name, values in columns.items()}
    if len(set(shapes.values())) > 1 or any(len(shape) != 1 for shape in shapes.values()):
        raise InputError(f"the radar's columns must be flat and equally long, not {shapes}")
    check_count(max(map(len, columns.values()), default=0))
    return columns


def _image(bgr: object) -> CameraImage:
    # OpenCV gives None for a file or camera that it cannot read.
    if not isinstance(bgr, np.ndarray):
        raise InputError(f"expected a NumPy array, got {type(bgr).__name__}")
    return CameraImage.of(bgr)


def _stamp(time: float) -> Stamp:
    if not 0 <= _number("time", time) < MAX_TIME:
        raise InputError(f"time must be from 0 to {MAX_TIME:g} seconds, not {time!r}")
    return nanoseconds(float(time))


def _clock(stamp: Stamp) -> Stamp:
    """A runner takes a clock that reads zero for one that has not started."""
    return stamp + SECOND


def _signal(occupied: bool | None) -> Signal:
    if occupied is None:
        return Signal.ABSENT
    if occupied not in (True, False):
        raise InputError(f"a signal must be True, False or None, not {occupied!r}")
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
    """Open a recording, and start those of `tasks` that it can feed. With none, any will do."""
    log = configuration.settings("passage")
    assert isinstance(log, LogOptions)
    how = ReadOptions(wanted=streams_of(tasks or TASKS), topics=topics, fps=fps, log=log)
    recording = open_recording(path, how)
    fed = fed_by(recording.streams, tasks or TASKS)
    if starved := [task for task in tasks if task not in fed]:
        recording.notices.add(f"has no input for {', '.join(starved)}")
    values = dict(configuration.values)
    if DETECTIONS in recording.streams and values.get("vehicles.detector", "auto") == "auto":
        # A node must wait to see whether detections come. A recording says so at once.
        values["vehicles.detector"] = "topic"
        recording.notices.add("its detections are used; vehicles.detector=model would use ours")
    return recording, Pipeline(fed, Configuration(values))
