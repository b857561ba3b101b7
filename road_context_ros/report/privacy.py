"""Which images an output may show. One that is not known to be a road may be of the cabin."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TypeAlias

import cv2
import numpy as np

from road_context_ros.camera.framing import Framer, quarter_turns
from road_context_ros.camera.quality import image_fault
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import RoadType
from road_context_ros.core.samples import Frame
from road_context_ros.registry import Configuration
from road_context_ros.road_type.model import CameraRadarModel

MayShow: TypeAlias = Callable[[CameraImage], bool]

MARGIN = 0.75
"""Of the OOD threshold. A very small or noisy image of a cabin can come just under the whole."""
WITHHELD = "not known to be a road; --show-cabin shows it"


def privacy_filter(configuration: Configuration, *, show_cabin: bool) -> MayShow:
    """It asks the road type model's out-of-distribution check, whichever tasks run."""

    @cache
    def model() -> CameraRadarModel:
        own: CameraRadarModel = configuration.model(RoadType.task)
        if own.camera and "strangeness_limit" in own.folder.card.calibration:
            return own
        default: CameraRadarModel = Configuration().model(RoadType.task, configuration.runtime)
        return default

    def may_show(image: CameraImage) -> bool:
        if show_cabin:
            return True
        image = Framer().frame(image, turns=quarter_turns(configuration.camera.camera_roll))
        if image_fault(image):
            return False
        limit: float = model().folder.card.calibration["strangeness_limit"]
        return bool(model().infer(image).outputs["strangeness"].item() < MARGIN * limit)

    return may_show


def blanked(frame: Frame) -> Frame:
    """The frame in its mean colour, which still tells a dark camera from a blinded one."""
    width, height = frame.image.size
    canvas = np.full((height, width, 3), frame.image.resized((1, 1))[0, 0], np.uint8)
    place, font = (width // 4, height // 2), cv2.FONT_HERSHEY_SIMPLEX
    ink = (0, 0, 0) if canvas[0, 0].mean() > 128 else (200, 200, 200)
    cv2.putText(canvas, WITHHELD, place, font, width / 1400, ink, 1 + width // 1400, cv2.LINE_AA)
    return replace(frame, image=CameraImage.of(canvas))
