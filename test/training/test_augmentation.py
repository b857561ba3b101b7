from dataclasses import replace

import numpy as np
import pytest

from road_context_ros.camera.boxes import Boxes
from road_context_ros.core.image import CameraImage
from road_context_ros.training.augmentation import IGNORED, mosaic_view, random_view


@pytest.mark.parametrize("seed", range(12))
def test_boxes_move_with_the_image(samples, seed):
    bgr = np.zeros((432, 768, 3), np.uint8)
    bgr[200:260, 330:420] = 255
    lit = bgr[..., 0]
    boxes = Boxes.from_rows(np.array([[330, 200, 420, 260, 1, 1.0]]))
    sample = replace(samples[0][1], image=lambda: CameraImage.of(bgr), boxes=boxes, road=lit)
    random = np.random.default_rng(seed)
    for view in (
        random_view(sample, (640, 352), random),
        mosaic_view([sample] * 2, (640, 352), random),
    ):
        for box in [] if view.boxes is None else view.boxes.xyxy[view.boxes.scores > IGNORED]:
            left, top, right, bottom = (box / 4).round().astype(int)
            assert view.maps[1, top:bottom, left:right].mean() > 0.85
