"""The alert on real video of attentive drivers, and on head turns pieced together from stills."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from road_context_ros.attention.estimator import AttentionEstimator
from road_context_ros.attention.model import AttentionModel
from road_context_ros.attention.settings import AttentionSettings
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Activity, AlertCause
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import nanoseconds
from road_context_ros.core.streams import CABIN
from road_context_ros.core.types import Array, Json
from road_context_ros.driver.alert import DistractionAlert
from road_context_ros.driver.settings import AlertSettings

VIDEO_RATE, STILL_RATE = 15, 5
ROAD_SECONDS, TURN_SECONDS = 30, 8


def _causes(model: AttentionModel, images: Iterable[Array], rate: int) -> Iterator[AlertCause]:
    estimator, alert = (
        AttentionEstimator(model, AttentionSettings()),
        DistractionAlert(AlertSettings()),
    )
    for number, pixels in enumerate(images):
        stamp = nanoseconds(number / rate)
        for face in estimator.step(Frame(stream=CABIN, stamp=stamp, image=CameraImage.of(pixels))):
            alert.step(stamp, Activity.UNKNOWN, None if face.status else face)
            yield alert.cause


def score_videos(model: AttentionModel, videos: Sequence[Path]) -> Json:
    """Each is played forwards and back, as it is hardly longer than learning the road takes."""
    scores = {}
    for video in videos:
        capture, images = cv2.VideoCapture(str(video)), []
        while (read := capture.read())[0]:
            images.append(read[1])
        images = images[:: round(capture.get(cv2.CAP_PROP_FPS) / VIDEO_RATE)]
        causes = enumerate(pairwise(_causes(model, images + images[::-1], VIDEO_RATE)))
        scores[video.name] = {
            "seconds": round(len(images) / VIDEO_RATE, 1),
            "alerts": [[round(n / VIDEO_RATE, 1), b.name] for n, (a, b) in causes if b and not a],
        }
    return scores


def score_turns(model: AttentionModel, stills: Sequence[Path]) -> Json:
    """Seconds from a turn of 60 degrees to the first alert, for each series of Pointing'04."""
    random, delays = np.random.default_rng(0), {}
    for ahead in (still for still in stills if still.stem.endswith("+0+0")):
        series = ahead.stem[: len("person011")]
        for pan in ("-60", "+60"):
            [turned] = (
                s for s in stills if s.stem.startswith(series) and s.stem.endswith("+0" + pan)
            )
            images = (
                cv2.add(pixels, random.integers(4, size=pixels.shape, dtype=np.uint8))
                for path, seconds in ((ahead, ROAD_SECONDS), (turned, TURN_SECONDS))
                for pixels in [np.asarray(cv2.imread(str(path)))] * (seconds * STILL_RATE)
            )
            raised = (n for n, cause in enumerate(_causes(model, images, STILL_RATE)) if cause)
            delays[series + pan] = next(
                (round(n / STILL_RATE - ROAD_SECONDS, 1) for n in raised), None
            )
    return delays
