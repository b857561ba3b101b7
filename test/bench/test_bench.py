"""`road-context bench` runs, and reports what it measured. No time is asserted."""

import json
import subprocess
import sys

import pytest

from road_context_ros.bench import parts
from road_context_ros.bench.feeds import camera_feed
from road_context_ros.bench.figures import Comparison
from road_context_ros.bench.tables import tables
from road_context_ros.core.streams import FRONT
from road_context_ros.io.messages.samples import read_sample
from road_context_ros.io.messages.serialization import peek_stamp

BRIEFLY = ("--repeats", "1", "--seconds", "0.2", "--sizes", "480p")


def measured(names, *arguments):
    """In a process of its own, as it chooses its own ROS domain."""
    if lacked := {need for name in names for need in parts.PARTS[name].lacks()}:
        pytest.skip(f"needs {' and '.join(lacked)}")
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


def test_the_comparisons_with_other_ways():
    found = measured(["front", "models", "hog-svm", "passage"])
    assert found["road"] == "simulated"
    assert [row["target"] for row in found["comparisons"]] == [5, *[3] * 5, 30, 20]
    for row in found["comparisons"]:
        assert row["outcome"] == [row["theirs"][0] / row["ours"][0]]


def test_the_live_nodes_answer_and_are_timed():
    found = measured(["live"])
    assert len(found["comparisons"]) == 5
    assert all(None not in row["outcome"] for row in found["comparisons"])


def test_a_part_says_what_it_lacks(cli, monkeypatch):
    monkeypatch.setitem(parts.MODULES, parts.ROS, ("no_such_module",))
    assert "Not measured: one-core needs ROS" in cli("bench", "--parts", "One-Core").out


def test_an_unreadable_video_is_named(cli, tmp_path):
    (path := tmp_path / "drive.mp4").write_text("not a video")
    outcome = cli("bench", path)
    assert (outcome.code, outcome.out) == (1, "")
    assert "drive.mp4" in outcome.err


def test_a_target_is_judged_by_the_median_of_the_ratios():
    common = {"what": "It", "unit": "ms", "ours": [1, 2, 4], "beside": "That", "theirs": [4, 4, 4]}
    rows = [Comparison(**common, target=3), Comparison(**common, target=0.5, saving=False)]
    assert next(tables(rows, [])).splitlines()[2:] == [
        "| It | 2 ms | That: 4 ms | 2x less (1 to 4) | at least 3x | **no** |",
        "| It | 2 ms | That: 4 ms | 0.5x (0.25 to 1) | at most 0.5x | yes |",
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
