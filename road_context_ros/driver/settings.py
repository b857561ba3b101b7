"""The driver task's parameters."""

from dataclasses import dataclass

from road_context_ros.camera.monitor import CameraSettings
from road_context_ros.core.errors import InputError
from road_context_ros.core.parameters import Parameters, parameter
from road_context_ros.core.results import Activity, AlertCause


def _duration(default: float, description: str) -> float:
    return parameter(default, description, limits=(0.1, 600))


def _weight(default: float, activity: str) -> float:
    return parameter(default, f"Weighted seconds for each second of {activity}.", limits=(0, 10))


@dataclass(frozen=True, kw_only=True)
class AlertSettings(Parameters):
    # openpilot's three levels.
    long_notice: float = _duration(3.0, "Weighted seconds of one distraction for a notice.")
    long_warning: float = _duration(5.0, "The same, for a warning.")
    long_critical: float = _duration(11.0, "The same, for a critical alert.")
    # Euro NCAP: 10 s within 30 s. The higher levels are ours.
    repeated_window: float = _duration(30.0, "Seconds over which short distractions add up.")
    repeated_notice: float = _duration(10.0, "Weighted seconds in that window for a notice.")
    repeated_warning: float = _duration(15.0, "The same, for a warning.")
    repeated_critical: float = _duration(20.0, "The same, for a critical alert.")
    # Euro NCAP: 2 s past the state, from 20 km/h, and a bad camera reported within 10 s.
    hold: float = _duration(2.0, "Seconds of attention seen before an alert clears.")
    min_speed: float = parameter(
        5.5, "Known speed, in m/s, below which no alert is given.", limits=(0, 100)
    )
    unusable_after: float = _duration(
        8.0, "Seconds with neither face nor activity before the camera is unusable."
    )
    # Euro NCAP: a microsleep is 1 to 2 s, and sleep 3 s.
    closed_warning: float = _duration(1.0, "Seconds with the eyes shut for a warning.")
    closed_critical: float = _duration(3.0, "The same, for a critical alert.")
    # Blinking alone closes the eyes for under a tenth of the time.
    perclos_notice: float = parameter(
        0.2, "Share of the last minute with closed eyes for a notice.", limits=(0.01, 1)
    )
    perclos_warning: float = parameter(0.35, "The same, for a warning.", limits=(0.01, 1))
    away_yaw_degrees: float = parameter(
        35.0, "Turn of the head from its usual pose that is looking away.", limits=(5, 180)
    )
    away_pitch_degrees: float = parameter(22.0, "The same, for looking down.", limits=(5, 180))
    junction_speed: float = parameter(
        8.0, "Known speed, in m/s, below which a look to the side counts half.", limits=(0, 100)
    )

    weight_looking_away: float = _weight(1.0, "looking away")
    weight_texting: float = _weight(1.0, "texting")
    weight_phone: float = _weight(0.75, "a hand-held call, or a phone near the face")
    weight_radio: float = _weight(0.5, "working the radio")
    weight_drinking: float = _weight(0.5, "drinking")
    weight_reaching_behind: float = _weight(1.0, "reaching behind")
    weight_hair_makeup: float = _weight(0.5, "hair or make-up")
    # From the side, talking looks so like safe driving that any weight raises false alerts.
    weight_talking: float = _weight(0.0, "talking to a passenger")

    def __post_init__(self) -> None:
        super().__post_init__()
        rising = {
            "long_notice, _warning and _critical": self.levels(AlertCause.LONG),
            "repeated_notice, _warning and _critical": self.levels(AlertCause.REPEATED),
            "closed_warning and _critical": [self.closed_warning, self.closed_critical],
            "perclos_notice and _warning": [self.perclos_notice, self.perclos_warning],
        }
        for names, levels in rising.items():
            if levels != sorted(levels):
                raise InputError(f"{names} must rise, not {levels}")

    def levels(self, cause: AlertCause) -> list[float]:
        if cause is AlertCause.LONG:
            return [self.long_notice, self.long_warning, self.long_critical]
        return [self.repeated_notice, self.repeated_warning, self.repeated_critical]

    def weight(self, activity: Activity) -> float:
        if activity in {Activity.UNKNOWN, Activity.SAFE}:
            return 0.0
        either_hand = activity.text.removesuffix("_left").removesuffix("_right")
        return float(getattr(self, f"weight_{either_hand}"))


@dataclass(frozen=True, kw_only=True)
class DriverSettings(AlertSettings, CameraSettings):
    rate: float = parameter(30.0, "Most frames judged a second, in Hz.", limits=(1, 1000))
    smoothing: float = parameter(
        0.3, "Time constant that steadies the activity, in seconds.", limits=(0, 10)
    )
    right_hand_drive: bool = parameter(False, "The wheel is on the right of the car.")
