"""The base of every estimator that answers from a camera."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from road_context_ros.camera.model import CameraModel
from road_context_ros.camera.monitor import CameraMonitor, CameraSettings
from road_context_ros.core.estimator import Estimator
from road_context_ros.core.predictions import Prediction
from road_context_ros.core.results import Result
from road_context_ros.core.samples import Frame, Sample
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.status import Status

P = TypeVar("P", bound=Prediction)


class CameraEstimator(Estimator, Generic[P]):
    """Limits the rate, checks each frame, runs the model, and reports a camera that stops."""

    def __init__(self, model: CameraModel[P], settings: CameraSettings) -> None:
        self.model = model
        self._camera_settings = settings
        self.reset()

    @abstractmethod
    def answer(self, stamp: Stamp, prediction: P, frame: Frame | None = None) -> Sequence[Result]:
        """The task's results for one prediction. There is no frame once the camera has stopped."""

    def predict(self, frame: Frame) -> P:
        """The prediction for a frame that has passed the checks."""
        return self.model.infer(frame.image)

    def observe(self, sample: Sample) -> Sequence[Result]:
        """Take a sample that is no frame, such as speed or position."""
        return ()

    def reset(self) -> None:
        self.monitor = CameraMonitor(self._camera_settings)
        self._unfamiliar_to = ""

    def step(self, sample: Sample) -> Sequence[Result]:
        if not isinstance(sample, Frame):
            return self.observe(sample)
        if (fault := self.monitor.look(sample)) is None:
            return ()
        prediction = self.model.reject(sample.image, fault) if fault else self.predict(sample)
        results = self.answer(sample.time, prediction, sample)
        self._unfamiliar_to = results[0].task if prediction.status is Status.UNFAMILIAR else ""
        return results

    def advance(self, stamp: Stamp) -> Sequence[Result]:
        due = self.monitor.limiter.overdue(stamp)
        return () if due is None else self.answer(due, self.model.unknown(Status.STALE))

    def notices(self) -> Sequence[str]:
        if self._unfamiliar_to and self.monitor.limiter.flowing:
            advice = f"adapt with `road-context train {self._unfamiliar_to}`"
            return [f"{Status.UNFAMILIAR.reason}: if this is the right camera, {advice}"]
        return self.monitor.notices()
