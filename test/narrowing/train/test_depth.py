import json

import cv2
import numpy as np

from road_context_ros.core.image import CameraImage
from road_context_ros.inference.network import Network
from road_context_ros.io.videos import video_writer
from road_context_ros.narrowing.depth import DepthEstimator
from road_context_ros.narrowing.train.depth_networks import SIZE


def test_depth_is_learned_from_parallax(cli, tmp_path):
    """A tunnel's ceiling is near, where the network's built-in ground plane says far."""
    texture = np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8)
    texture = cv2.resize(texture, (512, 512), interpolation=cv2.INTER_CUBIC)
    x, y = np.meshgrid(np.linspace(-0.6, 0.6, 256), np.linspace(-0.36, 0.36, 192))
    depth = 0.18 / np.abs(y).clip(0.03)

    def frame(index):
        across, along = (200 * side.astype("f") for side in (x * depth, depth + 0.06 * index))
        grey = cv2.remap(texture, across, along, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)

    with video_writer(tmp_path / "tunnel.mp4") as write:
        for index in range(18):
            write(index * 10**8, frame(index))
    (manifest := tmp_path / "clips.csv").write_text("path\ntunnel.mp4\n")
    out = tmp_path / "depth"
    outcome = cli("train", "narrowing", manifest, "--out", out, "--method", "depth", "--epochs", 15)
    first, last = json.loads(outcome.out)["loss"]
    assert last < 0.9 * first
    network = DepthEstimator(Network((out / "depth.onnx").read_bytes()), SIZE)
    disparity = network.disparity(CameraImage.of(frame(40)))
    ceiling, horizon = disparity[:12].mean(), disparity[21:27].mean()
    assert ceiling > 1.2 * horizon


def test_stills_are_refused(cli, tmp_path):
    cv2.imwrite(str(tmp_path / "still.png"), np.zeros((9, 16), np.uint8))
    (manifest := tmp_path / "clips.csv").write_text("path\nstill.png\n")
    outcome = cli("train", "narrowing", manifest, "--out", tmp_path / "m", "--method", "depth")
    assert "learned from videos or bags" in outcome.err
