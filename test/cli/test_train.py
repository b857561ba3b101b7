import json

import pytest

from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.passage.logs import simulate_log

pytest.importorskip("torch", reason="needs the training extras")


def test_an_unknown_method_lists_the_known(cli, tmp_path):
    outcome = cli("train", "road_type", tmp_path, "--out", tmp_path / "m", "--method", "magic")
    assert (outcome.code, outcome.err.count("choose from radar")) == (1, 1)


def test_a_missing_gpu_is_named_before_any_data_is_read(cli, tmp_path):
    outcome = cli("train", "driver", "no.csv", "--out", tmp_path / "m", "--device", "cuda:99")
    assert (outcome.code, "use --device cpu" in outcome.err) == (1, True)


def test_a_broken_run_resumes_and_then_leaves_only_its_model(
    cli, labelled_roads, tmp_path, interrupted_at
):
    def train(name, *more):
        return cli("train", "lane", labelled_roads, "--out", tmp_path / name, "--epochs", 2, *more)

    train("unbroken")
    with interrupted_at(2):
        train("model")
    assert "pass --resume" in train("model").err
    assert "seed; repeat" in train("model", "--resume", "--seed", 5).err
    assert "resuming after step 2" in train("model", "--resume").err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "unbroken"]
    resumed, unbroken = (ModelFolder.load("lane", tmp_path / n) for n in ("model", "unbroken"))
    assert resumed.hashes == unbroken.hashes


def test_the_logs_frame_rate_and_dates_reach_training(cli, tmp_path):
    lanes = [simulate_log(30, seed).lane() for seed in range(6)]

    def train(name, column, time_of, *settings):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        for number, lane in enumerate(lanes):
            rows = [
                f"{time_of(frame)},{int(lane.states[frame, 0] == 2)},{int(lane.reference[frame])}"
                for frame in range(len(lane))
            ]
            (folder / f"{number}.csv").write_text("\n".join([f"{column},loop,reference", *rows]))
        (folder / "logs.csv").write_text("path\n" + "".join(f"{n}.csv\n" for n in range(6)))
        flags = "--out", folder / "model", "--overwrite", "--method", "logistic-window", *settings
        return cli("train", "passage", folder / "logs.csv", *flags)

    def network(name):
        return ModelFolder.load("passage", tmp_path / name / "model").hashes

    def dated(frame):
        return f"03/04/2024 10:{frame // 1500:02}:{frame % 1500 / 25:06.3f}"

    usual = json.loads(train("usual", "frame", int).out)
    (params := tmp_path / "params.yaml").write_text(
        "/**:\n  ros__parameters:\n    passage.log_frame_rate: 100.0"
    )
    assert json.loads(train("fast", "frame", lambda f: 4 * f, "--params-file", params).out) == usual
    assert network("fast") == network("usual")
    assert "log_dates" in train("dated", "time", dated).err
    assert train("dated", "time", dated, "--set", "passage.log_dates=day_first").code == 0
