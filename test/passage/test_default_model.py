from pathlib import Path

import cv2
import pytest

from road_context_ros.core.samples import GATE_SENSORS
from road_context_ros.evaluation.request import Evaluation
from road_context_ros.inference.runtime import Runtime
from road_context_ros.passage.evaluate import detect, score
from road_context_ros.passage.logs import LabelledLog, read_labelled_logs, simulate_log
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.passage.task import MODELS
from road_context_ros.scenery.toll_lane import Site

TOLL_PLAZA = Path(__file__).parents[3] / "shared/data/passage/toll_plaza/manifest.csv"
DEFAULTS = PassageSettings()


def quality(model, logs):
    return score(logs, detect(model, DEFAULTS, logs))["pq"]


@pytest.mark.parametrize(
    ("sensors", "least"),
    [(GATE_SENSORS[:3], 0.96), (("shield", "correlation"), 0.93), (("loop",), 0.75)],
)
def test_one_model_serves_any_sensors(model, sensors, least):
    assert quality(model, [simulate_log(3000, 0, sensors=sensors)]) > least


def test_the_coupler_keeps_trailers_with_their_vehicles(model):
    site = Site(trailers=0.5, thin_drawbars=0.8)
    log = simulate_log(2000, 0, site=site, sensors=GATE_SENSORS)
    assert quality(model, [log]) > quality(model, [log.with_sensors(GATE_SENSORS[:3])]) + 0.03


@pytest.mark.skipif(not TOLL_PLAZA.exists(), reason="needs ../shared/data/passage/toll_plaza")
def test_the_toll_plaza_logs_that_it_never_saw(model):
    assert quality(model, read_labelled_logs(TOLL_PLAZA)[1000:]) >= 0.97


def test_predict_gives_the_frames_of_the_papers_log(tmp_path):
    rows = (
        "196 1 0 0|201 1 1 0|202 0 1 1|208 1 1 1|246 0 1 1|266 1 1 1|268 1 1 0|269 1 0 0|270 0 0 0"
    )
    path = tmp_path / "log.csv"
    path.write_text("frame,shield,loop,cor\n" + rows.replace(" ", ",").replace("|", "\n"))
    [(first, last)] = MODELS.load(DEFAULTS, Runtime()).predict_file(path).to_json()["passages"]
    assert 196 <= first <= 210
    assert 244 <= last <= 270


def test_predict_counts_each_channel_of_an_event_log(tmp_path):
    events = [(4 * n + at, 7, code) for n in range(1, 13) for at, code in ((0, 82), (1.2, 81))]
    events += [(5 * n + at, 9, code) for n in range(1, 11) for at, code in ((0, 82), (0.2, 81))]
    path = tmp_path / "events.csv"
    lines = [
        f"2024-04-15 12:00:{at:04.1f},{channel},{code}\n" for at, channel, code in sorted(events)
    ]
    path.write_text("timestamp,channel,event\n" + "".join(lines))
    line = MODELS.load(DEFAULTS, Runtime()).predict_file(path).to_json()
    assert line["lanes"].count("7") == 12
    assert line["lanes"].count("9") >= 8, "a loop in pulse mode is recognised after a pulse or two"
    assert line["passages"][0][0] < 10


def test_evaluate_scores_and_plots_each_error(tmp_path, cars):
    lane = cars(4)
    lane.reference[100:200] = False
    lane.reference[285:295] = True
    LabelledLog.of(lane, "").save(tmp_path / "gate.csv")
    (tmp_path / "manifest.csv").write_text("path\ngate.csv\n")
    request = Evaluation(manifest=tmp_path / "manifest.csv", plots=tmp_path / "plots")
    scores = MODELS.evaluate(MODELS.load(DEFAULTS, Runtime()), DEFAULTS, request)
    assert (scores["pq"], scores["passages"], scores["error_cost"]) == (0.6, 4, 2)
    assert scores["pq_interval"][0] < 0.3 < 0.8 < scores["pq_interval"][1]
    plots = sorted(request.plots.iterdir())
    assert [plot.name for plot in plots] == ["0001_false_gate.png", "0002_missed_gate.png"]
    assert cv2.imread(str(plots[0])).std() > 20
