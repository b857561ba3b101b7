import doctest
import re
import shutil
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from road_context_ros.api import InputError, Predictor, RoadContext, draw, process
from road_context_ros.core.results import Road
from road_context_ros.core.streams import FRONT
from road_context_ros.io.messages.results import result_json
from road_context_ros.io.videos import open_video
from road_context_ros.registry import FRONT_TASKS
from road_context_ros.scenery.radar import simulate_scan

MANUAL = Path(__file__).resolve().parents[1] / "docs" / "python-api.md"


def test_the_manuals_examples_run_as_printed(highway_video, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(highway_video, "drive.mp4")
    text = "\n".join(re.findall(r"```pycon\n(.*?)```", MANUAL.read_text(), re.DOTALL))
    examples = doctest.DocTestParser().get_doctest(text, {}, MANUAL.name, str(MANUAL), 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert (failed, attempted) == (0, MANUAL.read_text().count(">>> "))


def test_frames_give_what_the_command_line_gives(cli, highway_video):
    context, results = RoadContext(FRONT_TASKS), []
    for record in open_video(highway_video, FRONT).records():
        results += context.frame(record.arrival / 1e9, record.sample().image.bgr)
    lines = cli("process", highway_video, "--json").lines
    assert [result_json(r) | {"input": str(highway_video)} for r in results] == lines


def test_a_position_goes_out_with_the_narrowing(road):
    context = RoadContext("narrowing")
    context.position(0, 43.06, 141.35)
    (result,) = context.frame(0.1, road())
    assert (result.latitude, result.longitude) == (43.06, 141.35)


def test_radar_alone_gives_a_road_type():
    scan = simulate_scan(Road.HIGHWAY, np.random.default_rng(0), ideal=True)
    (result,) = RoadContext("road_type").radar(0, scan)
    assert (result.reason, result.sensors) == ("", ("radar",))


@pytest.mark.parametrize(("field", "sensors"), [("v", ("radar",)), ("closing", ())])
def test_a_radar_with_no_known_doppler_abstains_and_is_named(field, sensors, caplog):
    scan = simulate_scan(Road.HIGHWAY, np.random.default_rng(0), ideal=True)
    context = RoadContext("road_type")
    (result,) = context.radar(0, {"x": list(scan["x"]), "y": scan["y"], field: scan["vr"]})
    assert (result.sensors, bool(result.road_type)) == (sensors, bool(sensors))
    assert ["Doppler" in line for line in context.notices()] == ([] if sensors else [True])
    assert ("Doppler" in caplog.text) != bool(sensors)


def test_radar_alone_is_no_surer_than_it_has_been_right():
    random = np.random.default_rng(0)
    scans = [simulate_scan(Road.HIGHWAY, random, ideal=True) for _ in range(8)]
    results = [RoadContext("road_type").radar(0, scan)[0] for scan in scans]
    surest = max(results, key=lambda result: result.confidence)
    assert surest.confidence == pytest.approx(0.6254)


def test_a_recordings_notices_reach_the_caller(highway_video):
    notices = []
    list(process(highway_video, ["road_type", "driver"], notices=notices))
    assert notices == ["has no input for driver"]


ODD = [None, "text", b"", -1, 10**400, 1j, [], [[1], [1, 2]], {"x": 1}, {1: None}, np.ones((2, 2))]


def test_any_argument_gives_results_or_an_input_error_and_spoils_nothing(road):
    context, frame = RoadContext(["road_type", "narrowing", "lane", "passage"]), road()
    calls = [
        (Predictor, "road_type", {}),
        (RoadContext, "passage", {}),
        (context.frame, 0, frame, "front"),
        (context.calibrate, (640, 360), [[500, 0, 320], [0, 500, 180], [0, 0, 1]], (), ""),
        (context.radar, 0, {"x": [1], "y": [1]}),
        (lambda value: context.radar(0, {"x": value, "y": [1]}), [1]),
        (lambda value: context.signals(0, loop=value), True),
        (context.speed, 0, 1, 0),
        (context.position, 0, 1, 1),
        (context.indicator, 0, 1),
        (context.feed, None),
        (context.advance, 0),
        (draw, frame, []),
        (
            lambda *given: list(process(*given[:3], topics=given[3], fps=given[4])),
            "-",
            "lane",
            {},
            {},
            1,
        ),
    ]
    for call, *arguments in calls:
        for at, odd in product(range(len(arguments)), ODD):
            with suppress(InputError):
                call(*arguments[:at], odd, *arguments[at + 1 :])
    assert [result.reason for result in context.frame(1, road(travelled=5), "front")] == [""] * 3


def test_finish_forgets_the_past(road):
    context = RoadContext("road_type")
    first = context.frame(0.5, road())
    context.frame(0.9, road(travelled=9.0))
    context.finish()
    assert context.frame(0.5, road()) == first


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Predictor("road_type")(np.zeros((9, 9, 3))), "expected a uint8"),
        (lambda: Predictor("road_type")(None), "expected a NumPy array, got NoneType"),
        (lambda: Predictor("passage"), "does not classify pictures"),
        (lambda: RoadContext("lane").calibrate((640, 360), [1, 2]), "the calibration: cannot"),
        (lambda: RoadContext("lane").calibrate((640, 360), -np.eye(3)), "focal length"),
        (lambda: RoadContext("road_type", {"rate": 1}), "no parameter 'rate'"),
        (lambda: RoadContext("road_type").advance(float("nan")), "time must be"),
        (lambda: RoadContext("driver").speed(0, float("nan")), "speed must be"),
        (lambda: RoadContext(["road_type", "driver"]).frame(0, None), "one of front, cabin"),
        (lambda: RoadContext("road_type").radar(0, {"x": [1, 2], "y": [1]}), "equally long"),
        (lambda: RoadContext("road_type").advance(1.7e12), "time must be"),
        (lambda: list(process("gone.mp4")), "gone.mp4: No such file"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
