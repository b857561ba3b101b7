"""The vehicles task's parameters."""

from dataclasses import dataclass

from road_context_ros.camera.extrinsics import CameraParameters
from road_context_ros.camera.monitor import CameraSettings
from road_context_ros.core.parameters import parameter
from road_context_ros.io.radar_targets import RadarOptions
from road_context_ros.vehicles.external import class_map


@dataclass(frozen=True, kw_only=True)
class VehiclesSettings(CameraSettings, CameraParameters, RadarOptions):
    rate: float = parameter(1000.0, "Most frames judged a second, in Hz.", limits=(0.1, 1000))
    min_score: float = parameter(0.4, "The score that starts a track.", limits=(0.05, 1))
    memory: float = parameter(1.0, "Seconds that a hidden object keeps its id.", limits=(0, 10))
    detector: str = parameter(
        "auto",
        "Whose boxes: the model's, camera/front/detections', or (auto) ours until those come.",
        choices=("auto", "model", "topic"),
    )
    detection_classes: str = parameter(
        "", "The detections' class names, where they are not the usual ones: 15=person,train=none."
    )
    use_radar: bool = parameter(True, "Take range and closing speed from the radar, if it comes.")

    def __post_init__(self) -> None:
        super().__post_init__()
        class_map(self.detection_classes)
