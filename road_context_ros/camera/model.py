"""What every camera task's model has in common."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Generic, TypeVar

from road_context_ros.camera.framing import Framer, in_source
from road_context_ros.camera.quality import image_fault
from road_context_ros.core.image import CameraImage
from road_context_ros.core.predictions import Prediction
from road_context_ros.core.status import Status
from road_context_ros.io.image_files import read_image

P_co = TypeVar("P_co", bound=Prediction, covariant=True)


class CameraModel(ABC, Generic[P_co]):
    """Predicts from one image on its own. An unusable image gives its fault as the status."""

    def predict(self, image: CameraImage) -> P_co:
        scene = (framer := Framer()).frame(image)
        fault = image_fault(scene)
        return in_source(self.reject(scene, fault) if fault else self.infer(scene), framer.viewport)

    def predict_file(self, path: Path) -> P_co:
        return self.predict(read_image(path))

    @abstractmethod
    def infer(self, image: CameraImage) -> P_co:
        """The prediction for an image that has passed the checks."""

    @abstractmethod
    def unknown(self, status: Status) -> P_co:
        """The prediction that says nothing, and why."""

    def reject(self, image: CameraImage, fault: Status) -> P_co:
        """The prediction for an image that has failed the checks."""
        return self.unknown(fault)
