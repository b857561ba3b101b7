import json

import cv2
import numpy as np
import pytest

from road_context_ros.io.videos import video_writer
from road_context_ros.scenery.face import render_driver

pytest.importorskip("sklearn")


def write_labelled(folder, drawn):
    for label, how in drawn.items():
        for number in range(12):
            file = folder / label / f"driver{number % 3}" / f"{number}.png"
            file.parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(file), render_driver(number, **how))
    return folder


def test_adapting_learns_what_the_default_misses_and_keeps_no_picture(cli, tmp_path):
    # To the default, a turned head is no yawn.
    data = write_labelled(tmp_path / "data", {"neutral": {}, "yawning": {"yaw": 0.6}})
    assert cli("train", "attention", data, "--out", tmp_path / "model").code == 0
    yawn, neutral = (next((data / label).rglob("*.png")) for label in ("yawning", "neutral"))
    [before] = cli("predict", "attention", yawn).lines
    after = cli("predict", "attention", yawn, neutral, "--model", tmp_path / "model").lines
    assert max(before["yawning"], after[1]["yawning"]) < 0.5 < after[0]["yawning"]
    assert after[0]["eyes_closed"] == before["eyes_closed"]
    assert {file.suffix for file in (tmp_path / "model").iterdir()} == {".json", ".onnx"}


def test_adapting_needs_something_to_tell_apart(cli, tmp_path):
    data = write_labelled(tmp_path / "data", {"neutral": {}, "phone": {"driver": False}})
    outcome = cli("train", "attention", data, "--out", tmp_path / "model")
    assert outcome.code
    assert "5 pictures with a face" in outcome.err
    assert not (tmp_path / "model").exists()


def test_sample_sorts_frames_that_evaluate_then_scores(cli, tmp_path):
    with video_writer(tmp_path / "cabin.mp4") as write:
        for second, eyes in enumerate(["open", "closed"] * 2):
            write(second * 10**9, np.dstack([render_driver(second, eyes=eyes)] * 3))
    assert (
        cli("sample", "attention", tmp_path / "cabin.mp4", "--out", tmp_path / "picked").code == 0
    )
    assert any((tmp_path / "picked" / "eyes_closed").iterdir())
    scores = json.loads(
        cli("evaluate", "attention", tmp_path / "picked", "--report", tmp_path / "r.html").out
    )
    assert (scores["face_found"], scores["cues"]["eyes_closed"]["auc"]) == (1, 1)
