"""Stamped inputs, the same from a live topic as from a file."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

from road_context_ros.core.image import CameraImage
from road_context_ros.core.mounting import Mounting
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.streams import Stream
from road_context_ros.core.types import Array


@dataclass(frozen=True, kw_only=True)
class Sample:
    """One message of a stream."""

    stream: Stream
    stamp: Stamp | None
    """None where the input has no stamp. Estimators never see that: use `time`."""
    frame_id: str = ""
    mounting: Mounting | None = None
    """Where its sensor is on the vehicle. The pipeline fills it in."""

    @property
    def time(self) -> Stamp:
        return self.stamp or 0


@dataclass(frozen=True, kw_only=True)
class Frame(Sample):
    """One camera image, decoded when a task first asks for its pixels."""

    image: CameraImage


@dataclass(frozen=True, kw_only=True)
class Calibration(Sample):
    """A CameraInfo, in pixels of the whole sensor after its binning."""

    window: tuple[int, int, int, int]
    """The left, top, width and height of what the images show."""
    matrix: Array
    projection: Array
    """The 3x3 matrix of the rectified image."""
    model: str = ""
    distortion: tuple[float, ...] = ()
    serialised: bytes = b""
    """The whole message, where it came as one, to be passed on."""


@dataclass(frozen=True, kw_only=True)
class DetectedBoxes(Sample):
    """Another detector's boxes in one front image, under its own class names."""

    xyxy: Array
    """Nx4: left, top, right and bottom, in pixels."""
    scores: Array
    names: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Transforms(Sample):
    """Static transforms: for each child frame, its parent and its 4x4 pose in that parent."""

    poses: Mapping[str, tuple[str, Array]]


@dataclass(frozen=True, kw_only=True)
class Scan(Sample):
    """A radar's targets, in columns under the driver's own names."""

    columns: Mapping[str, Array]


@dataclass(frozen=True, kw_only=True)
class Reading(Sample):
    """One number: a Bool as 0 or 1, an inductance, or a speed in m/s."""

    value: float


@dataclass(frozen=True, kw_only=True)
class Odometry(Reading):
    """The vehicle's own motion. `value` is its speed in m/s, which is never negative."""

    reversing: bool = False
    yaw_rate: float = math.nan
    """Radians a second, left positive. NaN where it is not measured."""

    @property
    def velocity(self) -> float:
        """Metres a second, forward positive."""
        return -self.value if self.reversing else self.value


@dataclass(frozen=True, kw_only=True)
class Fix(Sample):
    """Degrees, NaN while the receiver has no fix."""

    latitude: float
    longitude: float


class Signal(IntEnum):
    """A lane sensor's state."""

    ABSENT = 0
    CLEAR = 1
    OCCUPIED = 2


@dataclass(frozen=True, kw_only=True)
class GateSignals(Sample):
    """The states of a toll lane's sensors at one time."""

    loop: Signal = Signal.ABSENT
    shield: Signal = Signal.ABSENT
    correlation: Signal = Signal.ABSENT
    coupler: Signal = Signal.ABSENT
    lane: str = ""
    """Tells apart the channels of a controller's event log. Not in the message."""


GATE_SENSORS = ("loop", "shield", "correlation", "coupler")
