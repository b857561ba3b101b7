import cv2
import numpy as np
import pytest

from road_context_ros.core.image import CameraImage
from road_context_ros.vehicles.expansion import ExpansionMeter

IDS, BOXES = np.array([7]), np.array([[200.0, 100, 280, 160]])


def rate(before, after, elapsed=0.1):
    meter = ExpansionMeter()
    meter.step(0, CameraImage.of(before), IDS, BOXES)
    return meter.step(elapsed, CameraImage.of(after), IDS, BOXES)[0][0]


@pytest.mark.parametrize("growth", [-0.03, 0, 0.05])
def test_growth_is_measured_from_the_texture_although_the_box_stays(growth):
    texture = cv2.resize(np.random.default_rng(0).integers(0, 255, (54, 96), np.uint8), (480, 270))
    grown = cv2.warpAffine(texture, cv2.getRotationMatrix2D((230, 120), 0, 1 + growth), (480, 270))
    assert rate(texture, grown) == pytest.approx(growth / 0.1, abs=0.03)
    assert np.isnan(rate(texture, grown, elapsed=1))


def test_a_blank_box_tells_nothing():
    assert np.isnan(rate(*np.full((2, 270, 480), 90, np.uint8)))
