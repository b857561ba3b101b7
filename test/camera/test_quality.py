import cv2
import numpy as np
import pytest

from road_context_ros.camera.monitor import CameraMonitor, CameraSettings
from road_context_ros.camera.quality import image_fault
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import Level, Road
from road_context_ros.core.samples import Frame
from road_context_ros.core.status import Status
from road_context_ros.core.streams import FRONT


def noise(shape, spread):
    return np.random.default_rng(0).normal(0, spread, shape)


SPOILERS = {
    "black": (lambda bgr: 0 * bgr, Status.DARK),
    "lens cap": (lambda bgr: 6 + noise(bgr.shape, 5), Status.DARK),
    "white": (lambda bgr: 0 * bgr + 255, Status.OVEREXPOSED),
    "blown out": (lambda bgr: bgr + 215.0, Status.OVEREXPOSED),
    "static": (lambda bgr: 128 + noise(bgr.shape, 70), Status.NOISY),
    "coarse static": (
        lambda _: cv2.resize(128 + noise((90, 160, 3), 70), (1280, 720)),
        Status.NOISY,
    ),
    "heavy grain": (lambda bgr: bgr + noise(bgr.shape, 60), Status.NOISY),
    "grey cloth": (lambda bgr: 120 + noise(bgr.shape, 2), Status.SMEARED),
    "grease": (lambda bgr: cv2.GaussianBlur(bgr, (0, 0), 10), Status.SMEARED),
    "streaks": (lambda bgr: cv2.blur(bgr, (80, 1)), Status.SMEARED),
    "lost tail": (lambda bgr: np.vstack([bgr[:220], 0 * bgr[220:] + 128]), Status.SMEARED),
    "dusk": (lambda bgr: bgr * 0.25, Status.OK),
    "haze": (lambda bgr: bgr * 0.3 + 150, Status.OK),
    "light grain": (lambda bgr: bgr + noise(bgr.shape, 8), Status.OK),
}


@pytest.mark.parametrize("name", SPOILERS)
def test_each_fault_is_named(road, name):
    spoil, status = SPOILERS[name]
    spoiled = np.clip(spoil(road(Road.CITY)), 0, 255).astype(np.uint8)
    assert image_fault(CameraImage.of(spoiled)) is status


def test_snow_is_not_overexposure(road):
    assert image_fault(CameraImage.of(road(Road.MAJOR, snow=Level.LEVEL_3))) is Status.OK


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (500, 1), (2, 2)])
def test_a_speck_is_unusable(shape):
    assert image_fault(CameraImage.of(np.full(shape, 90, np.uint8))) is Status.SMEARED


def test_real_images_pass(real_data):
    files = sorted(real_data.glob("*/*/*.jpg"))[::10]
    faults = [image_fault(CameraImage.of(cv2.imread(str(file)))) for file in files]
    assert np.count_nonzero(faults) < 0.01 * len(files)


def with_clock(bgr, second, row):
    text = f"2024/03/05 14:22:{second:02}  087 KM/H  N52.1234 E004.5678"
    return CameraImage.of(cv2.putText(bgr.copy(), text, (20, row), 0, 1, (255, 255, 255), 2))


@pytest.mark.parametrize("row", [45, 700])
@pytest.mark.parametrize("name", ["black", "lens cap", "grey cloth", "grease", "dusk"])
def test_a_printed_clock_hides_no_fault(road, name, row):
    spoil, status = SPOILERS[name]
    spoiled = np.clip(spoil(cv2.resize(road(Road.CITY), (1280, 720))), 0, 255).astype(np.uint8)
    assert image_fault(with_clock(spoiled, 0, row)) is status


def test_a_printed_clock_does_not_hide_a_frozen_picture(road):
    monitor, bgr = CameraMonitor(CameraSettings()), cv2.resize(road(), (1280, 720))
    frames = (Frame(stream=FRONT, stamp=n * 10**9, image=with_clock(bgr, n, 700)) for n in (1, 2))
    assert list(map(monitor.look, frames)) == [Status.OK, Status.FROZEN]


def test_sensor_noise_is_life_and_an_encoders_retouching_is_not(road):
    bgr = cv2.resize(road(), (1280, 720))
    retouched = bgr.copy()
    retouched[320:336, 640:656] ^= 3
    alive = np.clip(bgr + noise(bgr.shape, 0.7), 0, 255).round().astype(np.uint8)
    for later, status in ((retouched, Status.FROZEN), (alive, Status.OK)):
        monitor = CameraMonitor(CameraSettings())
        monitor.look(Frame(stream=FRONT, stamp=10**9, image=CameraImage.of(bgr)))
        frame = Frame(stream=FRONT, stamp=2 * 10**9, image=CameraImage.of(later))
        assert monitor.look(frame) is status
