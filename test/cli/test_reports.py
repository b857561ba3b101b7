import csv
import json
import math

import cv2
import numpy as np
import pytest

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import (
    CollisionLevel,
    CollisionWarning,
    Lane,
    Level,
    ObjectClass,
    Road,
    Side,
    Vehicles,
)
from road_context_ros.core.status import Status
from road_context_ros.demo.simulated import calibration
from road_context_ros.evaluation.metrics import calibration_bins
from road_context_ros.io.result_tables import result_columns, result_rows, table_writer
from road_context_ros.passage.logs import simulate_log
from road_context_ros.report.charts import MAX_BINS, Chart
from road_context_ros.report.drive import drive_report
from road_context_ros.report.key_frames import MAX_KEPT, KeyFrames
from road_context_ros.report.timeline import MAX_POINTS, State, TimelineRow
from road_context_ros.scenery.cabin import render_cabin

MARKUP = '<marquee>&amp;"><img src=x onerror=y>'
FRONT, CABIN = "camera/front/image_raw/compressed", "camera/cabin/image_raw/compressed"


def test_a_drives_page_has_its_timeline_events_and_gap(cli, camera_bag, road, page, tmp_path):
    frames = [(FRONT, n / 5, road(travelled=2.0 * n) * (n < 5)) for n in (*range(8), 20, 21)]
    bag = camera_bag(MARKUP, frames)
    assert cli("process", bag, "--report", tmp_path / "r.html").code == 0
    report = page(tmp_path / "r.html")
    assert f"{MARKUP} · Drive report" in report.text
    assert "Unknown: the picture is black, 0:01.0 to 0:02.1" in report.values("title")
    assert "1, longest 2.6 s at 1.4 s" in report.text
    assert report.values("alt") == ["The front camera at 0:00.0"]


def test_the_cabin_is_on_a_drives_page_only_when_asked(cli, camera_bag, page, tmp_path):
    bag = camera_bag("cabin", [(CABIN, 0, render_cabin("safe", 0))])
    cli("process", bag, "--report", tmp_path / "plain.html")
    cli("process", bag, "--report", tmp_path / "asked.html", "--show-cabin")
    assert [len(page(tmp_path / f"{n}.html").values("src")) for n in ("plain", "asked")] == [0, 1]


@pytest.mark.parametrize("blur", [0.1, 6])
@pytest.mark.parametrize("task", ["road_type", "lane"])
def test_a_cabin_on_the_front_input_stays_off_the_page(cli, camera_bag, page, tmp_path, task, blur):
    cabin = cv2.GaussianBlur(render_cabin("safe", 0), (0, 0), blur)
    bag = camera_bag("mixed_up", [(FRONT, 0, cabin)])
    cli("process", bag, "--tasks", task, "--report", tmp_path / "r.html")
    assert not page(tmp_path / "r.html").values("src")
    assert "--show-cabin" in page(tmp_path / "r.html").text


@pytest.mark.parametrize("task", ["road_type", "vehicles"])
def test_a_cabin_among_the_roads_stays_out_of_an_evaluation(cli, page, tmp_path, task):
    cv2.imwrite(str(tmp_path / "a.jpg"), render_cabin("safe", 0))
    (tmp_path / "a.csv").write_text("path,label,x0,y0,x1,y1,class\na.jpg,city,9,9,99,99,car")
    for name, flags, images in (("plain", [], 0), ("asked", ["--show-cabin"], 1)):
        outputs = ("--report", tmp_path / f"{name}.html", "--plots", tmp_path / name)
        cli("evaluate", task, tmp_path / "a.csv", *outputs, *flags)
        assert len(page(tmp_path / f"{name}.html").values("src")) == images
        assert len(list(tmp_path.glob(f"{name}/*"))) == (images if task == "vehicles" else 0)


def test_what_is_ignored_is_named_on_the_page_and_in_the_log(cli, camera_bag, road, page, tmp_path):
    (tmp_path / "p.yaml").write_text("/**: {ros__parameters: {camera_hieght: 1.3}}")
    square = calibration((480, 480))
    bag = camera_bag("bag", [("camera/front/camera_info", 0, square), (FRONT, 0.1, road())])
    flags = ("--tasks", "lane,driver", "--params-file", tmp_path / "p.yaml")
    outcome = cli("process", bag, *flags, "--report", tmp_path / "r.html")
    for said in ("camera_hieght", "480x480", "has no input for driver"):
        assert (outcome.err.count(said), page(tmp_path / "r.html").text.count(said)) == (1, 1)


def test_a_lanes_pages_count_every_passage(cli, page, tmp_path):
    simulate_log(60, 1).save(tmp_path / "lane.csv")
    lines = cli("process", tmp_path / "lane.csv", "--json", "--report", tmp_path / "r.html").lines
    assert f"{len(lines)}vehicles" in page(tmp_path / "r.html").text
    (tmp_path / "list.csv").write_text("path\nlane.csv")
    outcome = cli("evaluate", "passage", tmp_path / "list.csv", "--report", tmp_path / "e.html")
    assert f"{json.loads(outcome.out)['pq']:.1%}pass quality" in page(tmp_path / "e.html").text


def test_a_drives_page_has_its_charts_and_each_incident_once(made, page, tmp_path):
    with drive_report(tmp_path / "r.html", "drive", {}, list, show_cabin=False) as take:
        for tenth in range(100):
            time = tenth / 10
            warning = CollisionWarning(
                stamp=tenth * 10**8,
                status=Status.OK,
                level=CollisionLevel(20 <= tenth < 30 and tenth % 3 > 0),
                track_id=1,
                object_class=ObjectClass.CAR,
                distance=30,
                time_to_collision=2.5,
            )
            leaving = Side.LEFT if 50 <= tenth < 55 else Side.NONE
            lane = made.lane(time, offset=time / 12, departure_warning=leaving)
            take(tenth * 10**8, None, [warning, lane])
    report = page(tmp_path / "r.html")
    assert report.values("aria-label") == ["Nearest in our path", "Offset", "Steering"]
    assert report.values("title") == [
        "Following, 0:00.0 to 0:09.9",
        "Closing fast, 0:02.0",
        "In lane, 0:00.0 to 0:09.9",
        "Lane departure left, 0:05.0",
    ]
    assert "car #1 at ~30 m, 2.5 s to collision" in report.text
    assert "~1 m left" in report.text


def test_a_chart_of_hours_stays_small_and_keeps_a_swerve_and_a_gap():
    chart = Chart("m", 0.5, signed=True)
    for second in range(36_000):
        chart.add(second, -1.9 if second == 777 else math.nan if 9000 < second < 9999 else 0.1)
    assert MAX_BINS / 2 <= len(chart.bins) <= MAX_BINS
    assert (chart.top, min(each.low for each in chart.bins)) == (2, -1.9)
    assert chart.outline(36_000).count("M") == 2


def test_a_long_drive_keeps_few_images_and_points_but_its_rare_moment():
    frames, track = KeyFrames(lambda _: True), TimelineRow()
    image = CameraImage.of(np.zeros((4, 4), np.uint8))
    for second in range(20_000):
        frames.offer(second, image, image, [State("rare" if second == 777 else "usual", (0, 0, 0))])
        track.plot(second, 0.5)
    times = [frame.time for frame in frames.kept]
    assert (len(times), 777 in times) == (MAX_KEPT, True)
    assert np.diff([*times, 20_000]).max() < 5000
    assert MAX_POINTS / 2 <= len(track.confidences) <= MAX_POINTS


@pytest.mark.parametrize(("task", "label"), [("road_type", "city"), ("narrowing", "3")])
def test_an_evaluations_page_names_its_mistakes(cli, class_folders, page, tmp_path, task, label):
    labelled = class_folders({label: (Road.HIGHWAY, Level.LEVEL_1)}, drives=1, frames=2)
    (labelled / label / "drive0" / "0.jpg").rename(labelled / label / f"{MARKUP}.jpg")
    arguments = ("evaluate", task, labelled, "--report", tmp_path / "r.html")
    assert json.loads(cli(*arguments).out)["accuracy"] == 0
    report = page(tmp_path / "r.html")
    assert report.values("id") == ["confusion", "calibration", "mistakes", "scores"]
    assert sorted(report.values("alt")) == [f"{label}/{MARKUP}.jpg", f"{label}/drive0/1.jpg"]
    assert "already exists" in cli(*arguments).err


def test_the_cabin_is_on_an_evaluations_page_only_when_asked(cli, page, tmp_path):
    (tmp_path / "cabin" / "talking").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "cabin/talking/a.jpg"), render_cabin("safe", 0))
    for name, flags, images in (("plain", [], 0), ("asked", ["--show-cabin"], 1)):
        cli("evaluate", "driver", tmp_path / "cabin", "--report", tmp_path / name, *flags)
        assert "talking/a.jpg" in page(tmp_path / name).text
        assert len(page(tmp_path / name).values("src")) == images


def test_calibration_compares_confidence_with_the_share_right():
    bins = calibration_bins(np.array([0.52, 0.58, 0.9, 1.0]), np.array([True, False, True, True]))
    assert [b[:3] for b in bins] == [(2, pytest.approx(0.55), 0.5), (2, 0.95, 1)]


def test_the_table_has_the_results_and_no_formula(cli, camera_bag, road, tmp_path):
    bag = camera_bag("bag", [(FRONT, 0, road()), (FRONT, 0.4, 0 * road())], frame_id="=1+1")
    tasks = ("--tasks", "road_type,narrowing")
    lines = cli("process", bag, *tasks, "--json", "--csv", tmp_path / "r.csv").lines
    with (tmp_path / "r.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(r["task"], r["label"]) for r in rows] == [(r["task"], r["label"]) for r in lines]
    assert float(rows[0]["p_city"]) == pytest.approx(lines[0]["probabilities"][2], abs=1e-6)
    last = [rows[-1][column] for column in ("time", "status", "confidence", "frame_id")]
    assert last == ["0.4", "dark", "", "'=1+1"]


def test_the_table_has_a_row_for_each_vehicle_and_for_an_empty_road(made, tmp_path):
    crowd = made.traffic(made.car(12, closing=4, number=7), made.car(30, 3.5, number=8))
    with table_writer(tmp_path / "r.csv", result_columns([Vehicles, Lane])) as write:
        for result in (crowd, made.traffic(), made.lane(offset=0.25, lane_change=Side.LEFT)):
            for row in result_rows(result, 0.0):
                write(row)
    with (tmp_path / "r.csv").open(encoding="utf-8-sig") as file:
        *traffic, lane = csv.DictReader(file)
    columns = ("label", "track_id", "x", "y", "box_bottom", "time_to_collision", "status")
    assert [[row[column] for column in columns] for row in traffic] == [
        ["car", "7", "12", "0.0", "369.6", "3.0", "ok"],
        ["car", "8", "30", "3.5", "315.84", "", "ok"],
        ["", "", "", "", "", "", "ok"],
    ]
    assert (lane["offset"], lane["lane_change"], lane["left_confidence"]) == ("0.25", "left", "0.5")
    assert not any("{" in cell for cell in lane.values())
