"""What the tasks of one pipeline share."""

import json
import subprocess
import sys

import numpy as np
import pytest

from road_context_ros.api import InputError, Predictor, Road, RoadContext, Status
from road_context_ros.core.image import CameraImage
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import SECOND
from road_context_ros.core.streams import FRONT
from road_context_ros.inference.model_folder import ModelCard, save_model
from road_context_ros.inference.network import Network
from road_context_ros.pipeline import Pipeline
from road_context_ros.registry import FRONT_TASKS, Configuration
from road_context_ros.scenery.radar import simulate_scan
from road_context_ros.scenery.road import Scene, stage_road
from road_context_ros.scenery.stage import Pose


@pytest.fixture(scope="module")
def following():
    return stage_road(Scene(Road.HIGHWAY), 0, (960, 540), Pose(), 15).pixels


@pytest.fixture
def backbone_runs(monkeypatch):
    runs, run = [], Network.run

    def counted(network, inputs):
        runs.extend(name for name in network.outputs if name == "embedding")
        return run(network, inputs)

    monkeypatch.setattr(Network, "run", counted)
    return runs


def frame(pixels, seconds):
    return Frame(stream=FRONT, stamp=seconds * SECOND, image=CameraImage.of(pixels + seconds))


@pytest.mark.parametrize("change", [{}, {"lane.wheelbase": 3.0}, {"camera_height": 1.2}])
def test_the_backbone_runs_once_a_frame_whatever_is_reconfigured(following, backbone_runs, change):
    pipeline = Pipeline(FRONT_TASKS, Configuration())
    pipeline.feed(frame(following, 1), SECOND)
    pipeline.reconfigure(Configuration(change), SECOND)
    assert len(pipeline.feed(frame(following, 2), 2 * SECOND)) >= len(FRONT_TASKS)
    assert len(backbone_runs) == 2


def test_a_bad_model_leaves_the_running_tasks_as_they_are(following):
    pipeline = Pipeline(["lane"], Configuration())
    with pytest.raises(InputError, match="nowhere"):
        pipeline.reconfigure(Configuration({"lane.model": "nowhere"}), SECOND)
    assert pipeline.feed(frame(following, 1), SECOND)[0].status is Status.OK


def test_the_lane_model_gives_vehicles_their_pose(following, tmp_path):
    """A model that sees no paint leaves the camera at its usual height, and level."""
    blind = {"contrast": 255, "vanishing_x": 0.5, "vanishing_y": 0.5}
    save_model(
        tmp_path, ModelCard(task="lane", method="birds-eye", labels=[], calibration=blind), {}
    )

    def seen(parameters):
        configuration, image = Configuration(parameters), frame(following, 0)
        shared = configuration.shared()
        [car, *_] = configuration.runner("vehicles", shared).feed(image, SECOND)[0].vehicles
        camera = shared.front_camera.view(image).camera
        return camera.pitch, camera.height, car.position.x

    pitch, height, distance = seen({"lane.model": str(tmp_path)})
    assert (pitch, height) == (0, 1.4)
    default_pitch, _, default_distance = seen({})
    assert default_pitch == pytest.approx(-0.014, abs=0.007)
    assert default_distance != pytest.approx(distance, abs=0.05)


@pytest.mark.parametrize("task", ["narrowing", "vehicles"])
def test_a_missing_lane_model_is_named_by_each_task_that_measures(task):
    with pytest.raises(InputError, match="nowhere"):
        RoadContext(task, {"lane.model": "nowhere"})


def test_predictor_takes_vehicles_and_lane(following):
    detections, edges = Predictor("vehicles")(following), Predictor("lane")(following)
    assert detections.to_json()["classes"][0] == "car"
    assert detections.boxes.centres[0, 0] == pytest.approx(480, abs=10)
    assert edges.left.pixels[0, 0] < 480 < edges.right.pixels[0, 0]
    for task in ("vehicles", "lane"):
        assert Predictor(task)(0 * following).status is Status.DARK


@pytest.mark.parametrize("name", ["radar_yaw", "road_type.radar_yaw"])
def test_evaluate_turns_the_radar_as_predict_does(cli, tmp_path, name):
    random, rows = np.random.default_rng(0), ["path,radar,label"]
    for index, kind in enumerate([Road.HIGHWAY, Road.MAJOR, Road.CITY] * 4):
        scan = simulate_scan(kind, random, ideal=True)
        for folder, x, y in (("ahead", scan["x"], scan["y"]), ("turned", scan["y"], -scan["x"])):
            (tmp_path / folder).mkdir(exist_ok=True)
            table = np.column_stack([x, y, scan["vr"]])
            np.savetxt(
                tmp_path / folder / f"{index}.csv", table, "%.3f", ",", "\n", "x,y,vr", "", ""
            )
        rows.append(f",{index}.csv,{kind.text}")

    def log_loss(folder, *options):
        (manifest := tmp_path / folder / "manifest.csv").write_text("\n".join(rows))
        return json.loads(cli("evaluate", "road_type", manifest, *options).out)["log_loss"]

    ahead = pytest.approx(log_loss("ahead"), abs=0.01)
    assert log_loss("turned", "--set", f"{name}={np.pi / 2}") == ahead != log_loss("turned")


def test_running_every_task_imports_nothing_that_trains_or_scores():
    program = (
        "import sys; from road_context_ros.registry import TASKS, Configuration;"
        "from road_context_ros.pipeline import Pipeline; Pipeline(TASKS, Configuration());"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    unwanted = {"torch", "sklearn", "datasets", "evaluation", "training", "train", "scenery"}
    assert [name for name in loaded if unwanted & set(name.split("."))] == []
