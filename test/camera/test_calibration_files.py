import json

import cv2
import numpy as np
import pytest

from road_context_ros.camera.calibration_files import read_calibration
from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.core.errors import InputError

MATRIX = np.array([[1156.0, 0, 671], [0, 1151, 389], [0, 0, 1]])
DISTORTION = (-0.24, -0.02, 1e-05, 0.002, 0.0)
LENS = Intrinsics((1280, 720), (1156, 1151), (671, 389), DISTORTION, calibrated=True)
KALIBR = """cam0:
  camera_model: pinhole
  distortion_model: radtan
  distortion_coeffs: [-0.24, -0.02, 1e-05, 0.002]
  intrinsics: [1156, 1151, 671, 389]
  resolution: [1280, 720]
"""
TEXTS = {
    "ost.txt": "# oST version 5.0 parameters\n\n[image]\n\nwidth\n1280\n\nheight\n720\n\n[left]\n\n"
    "camera matrix\n1156 0 671\n0 1151 389\n0 0 1\n\ndistortion\n-0.24 -0.02 1e-05 0.002 0\n\n"
    "rectification\n1 0 0\n0 1 0\n0 0 1\n\nprojection\n900 0 640 0\n0 900 360 0\n0 0 1 0\n",
    "camchain.yaml": KALIBR,
    "echo.yaml": "header: {frame_id: lens}\nheight: 720\nwidth: 1280\ndistortion_model: plumb_bob\n"
    f"d: {list(DISTORTION)}\nk: {MATRIX.ravel().tolist()}\n---\n",
    "script.json": json.dumps(
        {"mtx": MATRIX.tolist(), "dist": [DISTORTION], "image_size": [1280, 720]}
    ),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", TEXTS)
def test_each_tool_gives_the_same_lens(tmp_path, name, newline):
    (tmp_path / name).write_text(TEXTS[name], "utf-8-sig", newline=newline)
    assert Intrinsics.of(read_calibration(tmp_path / name)) == LENS


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
@pytest.mark.parametrize("count", [4, 5, 8, 12, 14])
def test_opencv_files_project_as_opencv_does(tmp_path, suffix, count):
    distortion = np.linspace(-0.02, 0.01, count)
    stored = cv2.FileStorage(str(path := tmp_path / f"camera.{suffix}"), cv2.FILE_STORAGE_WRITE)
    stored.write("image_width", 1280)
    stored.write("image_height", 720)
    stored.write("camera_matrix", MATRIX)
    stored.write("distortion_coefficients", distortion[np.newaxis])
    stored.release()
    ahead, still = np.array([[0.3, -0.2, 1.0]]), np.zeros(3)
    expected = cv2.projectPoints(ahead, still, still, MATRIX, distortion)[0][0]
    assert Intrinsics.of(read_calibration(path)).pixels(ahead[:, :2]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("pinhole", "omni", "'omni'"), ("resolution", "other", "size"), ("radtan", "fov", "'fov'")],
)
def test_what_cannot_be_used_is_named(tmp_path, old, new, cause):
    (tmp_path / "camchain.yaml").write_text(KALIBR.replace(old, new))
    with pytest.raises(InputError, match=cause):
        Intrinsics.of(read_calibration(tmp_path / "camchain.yaml"))
