import json

import numpy as np
from onnx.helper import make_node

from road_context_ros.api import RoadContext
from road_context_ros.core.results import Level, Road
from road_context_ros.io.videos import video_writer
from road_context_ros.training.onnx_graphs import build_graph

LEVELS = {level.text: (Road.MAJOR, level) for level in Level if level}


def depth_file(path, shape, axes=(1,)):
    """A stand-in for a user's network, which takes brightness for nearness."""
    mean = make_node("ReduceMean", ["pixel_values", "axes"], ["predicted_depth"], keepdims=0)
    weights = {"axes": np.array(axes)}
    path.write_bytes(build_graph([mean], {"pixel_values": shape}, ["predicted_depth"], weights))
    return path


def test_the_papers_method_learns_from_video_and_runs_live(cli, road, tmp_path):
    rows = ["path,label,start,end"]
    for drive in range(3):
        with video_writer(tmp_path / f"{drive}.mp4") as write:
            for index in range(24):
                write(
                    index * 5 * 10**8,
                    road(Road.MAJOR, 31.0 * (index % 2), Level(1 + index // 8), drive),
                )
        rows += [f"{drive}.mp4,{level},{4 * level - 1.5},{4 * level}" for level in (1, 2, 3)]
    (manifest := tmp_path / "ranges.csv").write_text("\n".join(rows))
    model = tmp_path / "model"
    trained = json.loads(
        cli("train", "narrowing", manifest, "--out", model, "--method", "cca-svm").out
    )
    assert trained["accuracy"] > 0.8
    assert len(trained["robustness"]["noise"]["accuracy_decline_by_cue"]) == 5
    assert (
        json.loads(cli("evaluate", "narrowing", manifest, "--model", model).out)["accuracy"] > 0.9
    )

    context = RoadContext("narrowing", {"narrowing.model": str(model), "narrowing.smoothing": 0.0})
    said = [
        context.frame(second, road(Road.MAJOR, 31.0 * (second % 2), Level(level)))[0]
        for second, level in enumerate([1, 1, 3, 3, 3])
    ]
    assert (said[1].level, said[4].level) == (1, 3)
    assert said[2].cue_confidences != said[4].cue_confidences, "the window still held level 1"
    assert np.isfinite(said[4].cue_confidences).sum() == len(said[4].cue_names) == 5


def test_another_depth_network_takes_the_defaults_place(cli, class_folders, tmp_path):
    labelled, model = class_folders(LEVELS, frames=1), tmp_path / "model"
    depth = depth_file(tmp_path / "mine.onnx", (1, 3, "height", "width"))
    cli("train", "narrowing", labelled, "--out", model, "--method", "early-elm", "--depth", depth)
    assert (model / "depth.onnx").read_bytes() == depth.read_bytes()
    (line,) = cli("predict", "narrowing", labelled / "3/drive0/0.jpg", "--model", model).lines
    assert (line["label"], set(line["cues"].values())) == ("3", {None})


def test_unusable_depth_networks_and_too_few_groups_are_named(cli, class_folders, tmp_path):
    labelled = class_folders(LEVELS, frames=1)

    def complaint(*more):
        outcome = cli("train", "narrowing", labelled, "--out", tmp_path / "m", *more)
        assert (outcome.code, (tmp_path / "m").exists()) == (1, False)
        return outcome.err

    paper, depth = ("--method", "cca-svm"), tmp_path / "depth.onnx"
    assert "1x3xHxW" in complaint(*paper, "--depth", depth_file(depth, (1, 64, 64, 3)))
    assert "one map" in complaint(*paper, "--depth", depth_file(depth, (1, 3, 8, 8), (2, 3)))
    assert "0.jpg" in complaint(*paper, "--depth", labelled / "1/drive0/0.jpg")
    assert "only the paper's methods" in complaint("--depth", depth)
    for image in labelled.glob("[12]/drive0/0.jpg"):
        image.unlink()
    assert "3 groups each" in complaint(*paper)
