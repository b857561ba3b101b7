import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from road_context_ros.camera.calibration_files import read_calibration
from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.camera.projection import Camera, angles_towards
from road_context_ros.core.errors import InputError
from road_context_ros.core.samples import Calibration
from road_context_ros.core.streams import FRONT_INFO

PINHOLE = Intrinsics((1280, 720), (1000.0, 990.0), (650.0, 350.0), calibrated=True)
LENSES = [
    PINHOLE,
    replace(PINHOLE, distortion=(-0.2, 0.03, 0.001, -0.001, 0.0)),
    replace(PINHOLE, distortion=(0.3, 0.02, 0.0, 0.0, 0.0, 0.5, 0.05, 0.0)),
    replace(PINHOLE, distortion=(-0.02, 0.01, 0.0, 0.0), fisheye=True),
]
MATRIX = np.array([[1000.0, 0, 650], [0, 990, 350], [0, 0, 1]])
YAML = """image_width: 1280
image_height: 720
camera_matrix: {rows: 3, cols: 3, data: [1000, 0, 650, 0, 990, 350, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [-0.2, 0.03, 1e-3, -0.001, 0]}
projection_matrix: {rows: 3, cols: 4, data: [900, 0, 640, 0, 0, 900, 360, 0, 0, 0, 1, 0]}
"""
small = st.floats(-0.12, 0.12)


def calibration(**changes):
    given = {"window": (0, 0, 1280, 720), "matrix": MATRIX, "projection": MATRIX} | changes
    return Calibration(stream=FRONT_INFO, stamp=None, **given)


def test_a_level_camera_sees_the_road_by_similar_triangles():
    camera = Camera(PINHOLE, 1.5, x=2.0, y=0.3)
    pixel = [650 - 1000 * 2 / 20, 350 + 990 * 1.5 / 20]
    assert camera.to_road(np.array([pixel]))[0] == pytest.approx([22, 2.3])
    assert np.isnan(camera.to_road(np.array([[650.0, 350.0], [650, 100]]))).all()
    assert np.isnan(camera.to_pixels(np.array([[1.0, 0.0]]))).all()


def test_angles_have_the_signs_of_rep_103():
    far = np.array([[1e6, 0.0], [1e6, -1e5]])
    assert Camera(PINHOLE, 1.5, pitch=0.1).to_pixels(far)[0, 1] < 350  # Down lifts the horizon.
    assert Camera(PINHOLE, 1.5, yaw=0.1).to_pixels(far)[0, 0] > 650  # Left moves the road right.
    assert Camera(PINHOLE, 1.5, roll=0.1).to_pixels(far)[1, 1] < 350  # Clockwise lifts the right.


@given(st.sampled_from(LENSES), small, small, small, st.floats(10, 80), st.floats(-3, 3))
def test_a_point_comes_back_from_the_image(intrinsics, pitch, yaw, roll, x, y):
    camera = Camera(intrinsics, 1.6, pitch, yaw, roll, 1.2, -0.2)
    back = camera.to_road(camera.to_pixels(np.array([[x, y]])))[0]
    assert back == pytest.approx([x, y], rel=2e-3, abs=0.01)


@given(st.sampled_from(LENSES), small, small, small)
def test_the_vanishing_point_gives_the_pitch_and_yaw(intrinsics, pitch, yaw, roll):
    vanishing = Camera(intrinsics, 1.6, pitch, yaw, roll).to_pixels(np.array([[1e9, 0.0]]))[0]
    assert angles_towards(intrinsics, vanishing, roll) == pytest.approx((pitch, yaw), abs=1e-4)


def test_a_point_far_to_the_side_does_not_fold_back_into_the_image():
    barrel = replace(PINHOLE, distortion=(-0.2, 0.0, 0.0, 0.0, 0.0))
    assert np.isnan(barrel.pixels(np.array([[2.2, 0.0]]))).all()


def test_a_binned_window_of_the_sensor_sees_the_same_rays():
    whole = Intrinsics.of(calibration())
    part = Intrinsics.of(calibration(window=(200, 100, 800, 400))).resized((400, 200))
    seen = part.rays(np.array([[50.0, 30.0]]))
    assert seen == pytest.approx(whole.rays(np.array([[300.0, 160.0]])))
    assert whole.resized((640, 480)) is None


def test_zeros_mean_an_uncalibrated_camera():
    assert Intrinsics.of(calibration(matrix=np.zeros((3, 3)), window=(0, 0, 0, 0))) is None


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model": "kannala", "distortion": (0.1,)}, "kannala"),
        ({"model": "equidistant", "distortion": (0.1,) * 8}, "8 coefficients"),
        ({"matrix": MATRIX * math.nan}, "focal length"),
        ({"window": (0, 0, 0, 0)}, "size"),
    ],
)
def test_a_calibration_that_cannot_be_used_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        Intrinsics.of(calibration(**changes))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_calibration_file_gives_the_raw_and_the_rectified_lens(tmp_path, encoding):
    (tmp_path / "front.yaml").write_text(YAML, encoding, newline="\r\n")
    stored = read_calibration(tmp_path / "front.yaml")
    assert Intrinsics.of(stored) == LENSES[1]
    assert Intrinsics.of(stored, rectified=True) == Intrinsics(
        (1280, 720), (900, 900), (640, 360), (), False, True
    )


@pytest.mark.parametrize("text", ["", "- 1", "a: [", YAML.replace("camera_matrix", "m"), YAML[:60]])
def test_another_file_is_refused_by_name(tmp_path, text):
    (tmp_path / "front.yaml").write_text(text)
    with pytest.raises(InputError, match=r"front\.yaml"):
        read_calibration(tmp_path / "front.yaml")
