import numpy as np

from road_context_ros.core.image import CameraImage
from road_context_ros.core.samples import Frame
from road_context_ros.core.streams import GATE_CAMERA
from road_context_ros.inference.runtime import Runtime
from road_context_ros.passage.estimator import PassageEstimator
from road_context_ros.passage.model import PassageModel
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.viz.captions import GREEN, ORANGE
from road_context_ros.viz.dashboard import Dashboard


def test_the_region_is_drawn_in_the_colour_of_the_sensors_state():
    settings = PassageSettings(camera_region="0.5,0.25,0.75,0.5")
    estimator = PassageEstimator(PassageModel.load("", Runtime()), settings, counts=True)
    road = (
        np.random.default_rng(0).integers(60, 140, (9, 16, 3), np.uint8).repeat(20, 0).repeat(20, 1)
    )
    dashboard = Dashboard()
    for stamp, (pixels, colour) in enumerate(((road, GREEN), (0 * road, ORANGE))):
        frame = Frame(stream=GATE_CAMERA, stamp=stamp * 10**8, image=CameraImage.of(pixels))
        dashboard.take(frame, estimator.step(frame))
        drawn = (dashboard.overlay(GATE_CAMERA) == colour[::-1]).all(axis=2)
        assert drawn[135, 480:720].all()
        assert drawn[135:270, 720].all()
        assert drawn[-40:, :300].any(), "each sensor has a label"
    assert dashboard.captions(["passage"])["passage"].detail == "the picture is black"
