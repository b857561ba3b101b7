import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from road_context_ros.passage.logs import simulate_log

INPUTS = ("a.csv", "bad.csv", "b.csv")


@pytest.fixture(scope="module")
def scheduler():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(params=["here", "processes", "dask"])
def workers(request):
    if request.param == "dask":
        return "--scheduler", request.getfixturevalue("scheduler")
    return "--jobs", 2 if request.param == "processes" else 1


@pytest.fixture
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulate_log(40, 1).save(Path("a.csv"))
    simulate_log(40, 2).save(Path("b.csv"))
    Path("bad.csv").write_text("nothing of use")


def passages(outcome):
    return [(Path(line["input"]).name, line["start"], line["end"]) for line in outcome.lines]


def test_a_bad_file_stops_no_other_and_a_rerun_does_only_what_is_missing(workers, cli, logs):
    command = ("process", *INPUTS, "--json", "--out", "out", "--csv", "out", *workers)
    first = cli(*command)
    assert passages(first) == passages(cli("process", "a.csv", "b.csv", "--json")) != []
    assert (first.code, first.err.count("bad.csv: no header line")) == (1, 1)
    assert "b.csv: " in first.err
    assert sorted(file.name for file in Path("out").glob("[!.]*")) == ["a", "a.csv", "b", "b.csv"]

    Path("bad.csv").write_bytes(Path("a.csv").read_bytes())
    Path("out/b.csv").unlink()
    bag = next(Path("out/b").glob("*.mcap"))
    before = bag.stat().st_ino
    again = cli(*command)
    assert (again.code, "skipping 1 done already" in again.err) == (0, True)
    assert {name for name, *_ in passages(again)} == {"bad.csv", "b.csv"}
    assert (Path("out/b.csv").exists(), bag.stat().st_ino) == (True, before)


@pytest.mark.parametrize("change", ["input", "parameter", "output"])
def test_a_rerun_neither_skips_nor_replaces_the_results_of_other_work(cli, logs, change):
    command = ["process", "a.csv", "b.csv", "--csv", "out"]
    cli(*command)
    if change == "input":
        simulate_log(40, 3).save(Path("a.csv"))
    elif change == "parameter":
        command += ["--set", "passage.lane_id=north"]
    else:
        cli("process", "b.csv", "--csv", "out/a.csv", "--overwrite")
    before, again = Path("out/a.csv").read_bytes(), cli(*command)
    assert (again.code, Path("out/a.csv").read_bytes()) == (1, before)
    assert "a.csv: already exists, from another input" in again.err
    assert cli(*command, "--overwrite").code == 0
    assert "skipping 2 done already" in cli(*command).err


def test_overwrite_does_it_all_again(cli, logs):
    command = ("process", "a.csv", "b.csv", "--json", "--csv", "out")
    first, skipped, again = cli(*command), cli(*command), cli(*command, "--overwrite")
    assert (passages(again), passages(skipped)) == (passages(first), [])


def test_workers_that_die_fail_only_their_own_files(cli, logs):
    for name in ("x.csv", "y.csv"):
        os.mkfifo(name)
    others = set(multiprocessing.active_children())

    def kill_the_readers():
        with Path("x.csv").open("w"), Path("y.csv").open("w"):
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()

    killer = threading.Thread(target=kill_the_readers, daemon=True)
    killer.start()
    outcome = cli("process", "x.csv", "y.csv", "a.csv", "--json", "--jobs", 2)
    assert outcome.err.count("BrokenProcessPool") == 2
    assert {name for name, *_ in passages(outcome)} == {"a.csv"}


def test_stopping_ends_the_workers_and_leaves_no_draft(logs):
    os.mkfifo("stuck.csv")
    command = [sys.executable, "-m", "road_context_ros", "process", "stuck.csv", "--csv", "out"]
    with subprocess.Popen([*command, "--jobs", "2"]) as process, Path("stuck.csv").open("w"):
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 130
    assert not any(Path("out").iterdir())


def test_workers_end_when_their_parent_is_killed(logs):
    os.mkfifo("stuck.csv")
    command = [sys.executable, "-m", "road_context_ros", "process", "stuck.csv", "--csv", "out"]
    process = subprocess.Popen([*command, "--jobs", "2"], stdout=subprocess.PIPE)
    with process, Path("stuck.csv").open("w"):
        process.kill()
        process.communicate(timeout=60)  # The pipe closes when the last worker has gone.
    assert not any(Path("out").iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.csv", "b.csv", "--csv", "."], "a.csv: is an input"),
        (["a.csv", "x/a.mp4", "--csv", "out"], "two inputs are named a"),
        (["a.csv", "--csv", "out", "--report", "out"], "two outputs have the same name"),
        (["a.csv", "--scheduler", "nonsense://127.0.0.1:1"], "nonsense"),
    ],
)
def test_a_clash_or_a_bad_address_gets_one_line(cli, logs, arguments, cause):
    if "--scheduler" in arguments:
        pytest.importorskip("distributed")
    outcome = cli("process", *arguments)
    assert (outcome.code, outcome.err.count("\n"), cause in outcome.err) == (1, 1, True)


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "road_context_ros", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "sample" in done.stdout
    assert not [name for name in ("cv2", "onnxruntime", "rosbags", "jinja2") if name in done.stderr]
