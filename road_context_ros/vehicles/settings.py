"""The vehicles task's parameters."""

from dataclasses import dataclass

from road_context_ros.camera.measuring import MeasuringSettings
from road_context_ros.core.parameters import parameter


@dataclass(frozen=True, kw_only=True)
class VehiclesSettings(MeasuringSettings):
    min_score: float = parameter(0.4, "The score that starts a track.", limits=(0.05, 1))
    memory: float = parameter(1.0, "Seconds that a hidden object keeps its id.", limits=(0, 10))
