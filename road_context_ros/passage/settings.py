"""The passage task's parameters."""

from dataclasses import dataclass

from road_context_ros.core.errors import InputError
from road_context_ros.core.parameters import Settings, parameter
from road_context_ros.io.signal_logs import LogOptions


@dataclass(frozen=True, kw_only=True)
class PassageSettings(LogOptions, Settings):
    """One lane's sensors, counts and journal."""

    lane_id: str = parameter("", "The lane's name in each Passage and LaneCounts.")
    interval: float = parameter(
        900.0, "Seconds in each interval of the counts.", limits=(1, 86_400)
    )
    journal: str = parameter(
        "",
        "The SQLite file in which the node keeps the lane's passages. Empty for none;"
        " gate.launch.py sets it.",
    )
    journal_size: int = parameter(
        256, "Megabytes past which the journal drops its oldest passages.", limits=(1, 1_000_000)
    )
    heartbeat: float = parameter(
        0.0,
        "Seconds without a message after which a sensor is left out. 0 for sensors that send"
        " only on change.",
        limits=(0, 86_400),
    )
    check_sensors: bool = parameter(True, "Leave out a sensor that the others keep contradicting.")
    inductance_threshold: float = parameter(
        0.002,
        "The least change of a raw inductance that is a vehicle, as a share of its baseline.",
        limits=(1e-5, 0.5),
    )
    inductance_falls: bool = parameter(
        True, "A vehicle lowers the raw value. False for a frequency, which it raises."
    )
    camera_region: str = parameter(
        "0.4,0.4,0.6,0.6",
        "The part of the gate camera's picture that a vehicle covers: left, top, right and"
        " bottom, as shares of its size.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.region()

    def region(self) -> tuple[float, float, float, float]:
        try:
            left, top, right, bottom = map(float, self.camera_region.split(","))
            if 0 <= left < right <= 1 and 0 <= top < bottom <= 1:
                return left, top, right, bottom
        except ValueError:
            pass
        raise InputError(
            "camera_region must be left,top,right,bottom, each from 0 to 1,"
            f" not {self.camera_region!r}"
        )
