"""`road-context bench` runs, and reports what it measured. No time is asserted."""

import json
import subprocess
import sys

import numpy as np
import pytest

from road_context_ros.bench import parts
from road_context_ros.bench.feeds import camera_feed
from road_context_ros.bench.figures import Comparison
from road_context_ros.bench.peer import open_peer
from road_context_ros.bench.tables import tables
from road_context_ros.core.errors import InputError
from road_context_ros.core.streams import FRONT
from road_context_ros.io.messages.samples import read_sample
from road_context_ros.io.messages.serialization import peek_stamp

BRIEFLY = ("--repeats", "1", "--seconds", "0.2", "--sizes", "480p")
FLOAT, UINT8, FLOAT16 = 1, 2, 10  # onnx.TensorProto


def measured(names, *arguments):
    """In a process of its own, as it chooses its own ROS domain."""
    if not all(map(parts.can_run, names)):
        pytest.skip("needs ROS, and this package built with colcon")
    command = ["-m", "road_context_ros", "bench", "--json", "--parts", ",".join(names), *BRIEFLY]
    return json.loads(subprocess.check_output([sys.executable, *command, *arguments]))


def test_the_costs_of_a_users_video(highway_video):
    found = measured(["api", "process"], highway_video, "--tasks", "lane,passage")
    assert found["road"] == str(highway_video)
    assert [(cost["way"], cost["task"], cost["input"]) for cost in found["costs"]] == [
        (way, *cell)
        for way in ("api", "process")
        for cell in (("lane", "480p raw"), ("lane", "480p JPEG"), ("passage", "signals"))
    ]
    assert all(len(cost["milliseconds"]) == 1 for cost in found["costs"])


def peer_file(path, shape, kind):
    onnx = pytest.importorskip("onnx")
    ports = [[onnx.helper.make_tensor_value_info(name, kind, shape)] for name in ("in", "out")]
    graph = onnx.helper.make_graph([onnx.helper.make_node("Identity", ["in"], ["out"])], "", *ports)
    opsets = [onnx.helper.make_opsetid("", 17)]
    onnx.save(onnx.helper.make_model(graph, ir_version=8, opset_imports=opsets), path)
    return path


@pytest.mark.parametrize(
    ("shape", "kind", "given", "brightest"),
    [
        ([1, 3, 32, 48], FLOAT, (1, 3, 32, 48), 1),
        (["n", 3, "h", "w"], FLOAT16, (1, 3, 640, 640), 1),
        ([1, 32, 48, 3], UINT8, (1, 32, 48, 3), 255),
    ],
)
def test_a_peer_gets_images_as_it_takes_them(tmp_path, shape, kind, given, brightest):
    peer = open_peer(peer_file(tmp_path / "peer.onnx", shape, kind))
    batch = peer(np.full((90, 160, 3), 255, np.uint8))["out"]
    assert (batch.shape, batch.max()) == (given, pytest.approx(brightest))


def test_the_front_tasks_are_timed_beside_a_peer(cli, tmp_path, highway_video):
    peer = peer_file(tmp_path / "peer.onnx", [1, 3, 32, 32], FLOAT)
    outcome = cli("bench", highway_video, "--parts", "front", "--peer", peer, "--json", *BRIEFLY)
    [row] = json.loads(outcome.out)["comparisons"]
    assert (row["beside"], len(row["ours"]), len(row["theirs"])) == ("peer.onnx", 1, 1)


def test_a_peer_that_takes_no_image_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"peer\.onnx: must take one batch of colour images"):
        open_peer(peer_file(tmp_path / "peer.onnx", [1, 8], FLOAT))


def test_the_live_nodes_answer_and_are_timed():
    found = measured(["live"])
    assert len(found["comparisons"]) == 4
    assert all(None not in row["outcome"] for row in found["comparisons"])


def test_a_part_says_what_it_lacks(cli, monkeypatch):
    monkeypatch.setattr(parts, "ROS_MODULES", ("no_such_module",))
    assert "Not measured: one-core needs ROS" in cli("bench", "--parts", "One-Core").out


def test_an_unreadable_video_is_named(cli, tmp_path):
    (path := tmp_path / "drive.mp4").write_text("not a video")
    outcome = cli("bench", path)
    assert (outcome.code, outcome.out) == (1, "")
    assert "drive.mp4" in outcome.err


def test_an_outcome_is_the_median_of_the_ratios():
    common = {"what": "It", "unit": "ms", "ours": [1, 2, 4], "beside": "That", "theirs": [4, 4, 4]}
    rows = [Comparison(**common), Comparison(**common, saving=False)]
    assert next(tables(rows, [])).splitlines()[2:] == [
        "| It | 2 ms | That: 4 ms | 2x less (1 to 4) |",
        "| It | 2 ms | That: 4 ms | 0.5x (0.25 to 1) |",
    ]


@pytest.mark.parametrize("compressed", [False, True])
def test_a_feed_plays_to_and_fro_with_new_stamps(road, compressed):
    feed = camera_feed(FRONT, [road()] * 3, "480p", compressed=compressed)
    assert [feed.place(index) for index in range(6)] == [0, 1, 2, 1, 0, 1]
    serialized = feed.serialized(4, stamp := 1_700_000_000_123_456_789)
    frame = read_sample(FRONT, serialized)
    assert (frame.stamp, peek_stamp(serialized.data), frame.image.size) == (
        stamp,
        stamp,
        (640, 480),
    )
