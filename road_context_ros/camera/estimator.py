"""An estimator whose answers all come from one camera."""

from abc import abstractmethod
from collections.abc import Sequence

from road_context_ros.camera.classifier import Classifier
from road_context_ros.camera.monitor import CameraSettings, ClassifierMonitor
from road_context_ros.core.estimator import Estimator
from road_context_ros.core.predictions import Classification
from road_context_ros.core.results import Result
from road_context_ros.core.samples import Frame, Sample
from road_context_ros.core.stamps import Stamp


class CameraEstimator(Estimator):
    def __init__(self, classifier: Classifier, settings: CameraSettings) -> None:
        self.classifier = classifier
        self._camera_settings = settings
        self.reset()

    @abstractmethod
    def answer(self, stamp: Stamp, frame_id: str, prediction: Classification) -> Result:
        """Turn one frame's verdict, or the lack of a frame, into the task's result."""

    @abstractmethod
    def observe(self, sample: Sample) -> None:
        """Take side information, such as speed or position."""

    def reset(self) -> None:
        self._camera = ClassifierMonitor(self.classifier, self._camera_settings)

    def step(self, sample: Sample) -> Sequence[Result]:
        if not isinstance(sample, Frame):
            self.observe(sample)
            return ()
        prediction = self._camera.step(sample)
        return [self.answer(sample.time, sample.frame_id, prediction)] if prediction else ()

    def advance(self, stamp: Stamp) -> Sequence[Result]:
        if (due := self._camera.limiter.overdue(stamp)) is None:
            return ()
        return [
            self.answer(due, self._camera.frame_id, Classification.stale(self.classifier.classes))
        ]

    def notices(self) -> Sequence[str]:
        return self._camera.notices()
