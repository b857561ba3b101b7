"""A recording through the real nodes gives what `process` gives."""

import os
import re
import shutil
import signal
import sys

import pytest

from road_context_ros.demo.simulated import CAMERA_HEIGHT
from road_context_ros.io.bags.reader import Bag
from road_context_ros.io.messages.results import result_json
from road_context_ros.passage.logs import simulate_log
from road_context_ros.registry import TASKS, declarations, find_task

# With deep queues and patience, the nodes keep up however busy this computer is.
PATIENT = {name: 60 for name in declarations() if name.endswith(".stale_after")}


def follow(bench, tasks):
    from road_context_ros.nodes.topics import follow_results

    heard = []
    for task in tasks:
        follow_results(bench.node, find_task(task).result, lambda r: heard.append(result_json(r)))
    return heard


@pytest.fixture
def assert_same(leaves):
    def compare(live, offline, tasks):
        for task in tasks:
            sides = ([line for line in side if line["task"] == task] for side in (live, offline))
            for ours, theirs in zip(*sides, strict=True):
                keys = ours.keys() - {"run_id", "lane_id"}
                heard, expected = (leaves({k: line[k] for k in keys}) for line in (ours, theirs))
                for key in [key for key in expected if "time_to_collision" in key]:
                    # One of hours is not right to 1e-4 in a message's float32, but its inverse is.
                    heard[key], expected[key] = (n and 1 / n for n in (heard[key], expected[key]))
                assert heard == pytest.approx(expected, abs=1e-4)

    return compare


def test_a_bag_gives_the_same_live_as_offline(bench, cli, drive_bag, assert_same):
    chosen = PATIENT | {"camera_height": CAMERA_HEIGHT}
    settings = (f"--set={name}={value}" for name, value in chosen.items())
    offline = cli("process", drive_bag, "--json", *settings).lines
    live = follow(bench, TASKS)
    for name, camera in (("front_camera", "front"), ("driver", "cabin"), ("passage", "")):
        topic = f"{bench.namespace}/camera/{camera}/image_raw/compressed"
        depth = f"qos_overrides.{topic}.subscription.depth"
        bench.start(name, chosen | {"use_sim_time": True} | ({depth: 1000} if camera else {}))
    bench.wait(lambda: all(bench.node.count_publishers(find_task(t).result.topic) for t in TASKS))
    player = bench.start("player", {"bag": drive_bag, "speed": 3})
    bench.wait(lambda: player.poll() == 0 and len(live) >= len(offline))
    assert {line["task"] for line in live} == set(TASKS)
    assert not next(line for line in live if line["task"] == "lane")["approximate"]
    assert_same(live, offline, TASKS)


def test_a_video_gives_the_same_live_as_offline(bench, cli, highway_video, assert_same):
    offline = cli("process", highway_video, "--json", "--tasks", "road_type").lines
    live = follow(bench, ["road_type"])
    depth = f"qos_overrides.{bench.namespace}/camera/front/image_raw.subscription.depth"
    bench.start("road_type", PATIENT | {"use_sim_time": True, depth: 100})
    player = bench.start("player", {"bag": highway_video})
    bench.wait(lambda: player.poll() == 0 and len(live) >= len(offline))
    assert_same(live, offline, ["road_type"])


def test_a_looping_log_resets_and_counts_on(bench, cli, tmp_path):
    simulate_log(40, 3).save(tmp_path / "lane.csv")
    once = cli("process", tmp_path / "lane.csv", "--json").lines
    live = follow(bench, ["passage"])
    bench.start("passage", {"use_sim_time": True})
    bench.start("player", {"bag": tmp_path / "lane.csv", "speed": 30, "loop": True})
    bench.wait(lambda: len(live) >= 2 * len(once))
    twice = live[: 2 * len(once)]
    assert [p["start"] for p in twice] == pytest.approx([p["start"] for p in once] * 2)
    assert [p["sequence"] for p in twice] == list(range(1, len(twice) + 1))
    assert twice[0]["lane_id"] == bench.namespace.strip("/")


def test_the_demo_saves_a_bag_and_a_video(bench, highway_video, tmp_path):
    demo = bench.spawn(
        sys.executable, "-m", "road_context_ros.demo", highway_video, "--out", tmp_path / "out"
    )
    bench.wait(lambda: demo.poll() is not None)
    assert demo.returncode == 0, demo.output()
    assert "Highway" in demo.output()
    assert "/road_context/road_type" in Bag(tmp_path / "out/results").topics
    assert str(tmp_path / "out/annotated.mp4") in demo.output()


def test_the_player_names_a_missing_file(bench):
    player = bench.start("player", {"bag": "gone.mp4"})
    bench.wait(lambda: player.poll() is not None)
    assert (player.returncode, player.output()) == (
        1,
        "player: gone.mp4: No such file or directory\n",
    )


class TestLaunch:
    @pytest.fixture
    def launch(self, bench):
        pytest.importorskip("launch_ros", reason="launch_ros is not installed")
        if not shutil.which("ros2"):
            pytest.skip("the ros2 command is not installed")
        command = ("ros2", "launch", "road_context_ros")
        return lambda *words: bench.spawn(*command, *words, f"namespace:={bench.namespace}")

    def test_replay_plays_and_ends(self, bench, launch, highway_video):
        live = follow(bench, ["road_type"])
        process = launch("replay.launch.py", f"bag:={highway_video}")
        bench.wait(lambda: process.poll() is not None)
        assert process.returncode == 0
        assert "died" not in process.output()
        assert live[0]["label"] == "highway"

    def test_vehicle_follows_its_arguments(self, bench, launch):
        find = bench.diagnostics()
        launch("vehicle.launch.py", "front_topic:=/dashcam", "transport:=compressed")
        assert bench.wait(
            lambda: find("front_camera: front input: no input on /dashcam/compressed")
        )
        assert bench.wait(
            lambda: find(f"no input on {bench.namespace}/camera/cabin/image_raw/compressed")
        )

    def test_the_file_wins_over_defaults_and_loses_to_arguments(self, bench, launch, tmp_path):
        from rcl_interfaces.srv import GetParameters

        (tmp_path / "robot.yaml").write_text(
            "/**: {ros__parameters: {autostart: false, use_sim_time: true}}\n"
            "/**/front_camera: {ros__parameters: {base_frame: chassis, transport: raw}}"
        )
        launch(
            "vehicle.launch.py",
            f"params_file:={tmp_path / 'robot.yaml'}",
            "driver:=false",
            "transport:=compressed",
        )
        names = ["autostart", "use_sim_time", "base_frame", "transport"]
        find = bench.diagnostics()
        bench.wait(lambda: find("front_camera: state: not active"))
        values = bench.call(GetParameters, "front_camera/get_parameters", names=names).values
        assert [v.string_value or v.bool_value for v in values] == [
            False,
            True,
            "chassis",
            "compressed",
        ]

    @pytest.mark.parametrize(
        ("arguments", "topic"),
        [((), "/zed/left/camera_info"), (("camera_info_topic:=/lens",), "/lens")],
    )
    def test_camera_info_is_beside_the_camera_unless_named(self, bench, launch, arguments, topic):
        launch("vehicle.launch.py", "front_topic:=/zed/left/image", "driver:=false", *arguments)
        assert bench.wait(lambda: bench.node.count_subscribers(topic))

    def test_gate_respawns_a_killed_node(self, bench, launch):
        find = bench.diagnostics()
        process = launch("gate.launch.py")
        bench.wait(lambda: find("passage: signals input"))
        started = r"\[passage-\d\]: process started with pid \[(\d+)\]"
        os.kill(int(re.search(started, process.output())[1]), signal.SIGKILL)
        assert bench.wait(lambda: len(re.findall(started, process.output())) == 2)
        again = bench.diagnostics()
        assert bench.wait(lambda: again("passage: signals input"))
