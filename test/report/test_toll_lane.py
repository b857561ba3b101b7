import csv

from road_context_ros.core.results import Passage
from road_context_ros.core.stamps import SECOND
from road_context_ros.io.bags.writer import bag_writer
from road_context_ros.io.messages.samples import write_sample
from road_context_ros.passage.logs import simulate_log
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.report.toll_lane import MAX_BARS, MAX_LISTED, TollLanes

NOON = 1_713_182_400 * SECOND


def passage(start, stay=2.0, confidence=0.99, sensors=("loop", "shield")):
    start, end = round(start * SECOND), round((start + stay) * SECOND)
    ids = {"lane_id": "", "run_id": "run", "sequence": 1}
    return Passage(stamp=end, start=start, end=end, confidence=confidence, sensors=sensors, **ids)


def test_each_doubt_has_its_reason():
    lanes = TollLanes(PassageSettings())
    odd = [passage(10, confidence=0.6), passage(20, 0.2), passage(20.3), passage(30, 400)]
    lanes.take(0, None, [passage(0), *odd, passage(500, sensors=("loop",)), passage(510)])
    assert [
        doubt.reasons.split(",")[0] for doubt in sorted(lanes.doubts, key=lambda d: d.start)
    ] == [
        "low confidence",
        "very brief",
        "right behind the last",
        "very long",
        "seen by the loop alone",
    ]


def test_only_the_most_doubtful_are_kept():
    lanes = TollLanes(PassageSettings())
    lanes.take(0, None, [passage(n, 0.2, 0.3 if n == 700 else 0.99) for n in range(1000)])
    assert (lanes.doubt_counts[""], len(lanes.doubts)) == (1000, MAX_LISTED)
    assert max(lanes.doubts).start == 700 * SECOND


def test_a_weeks_page_is_small_and_names_lanes_and_faults_as_text(cli, tmp_path):
    rows = [
        f"{NOON // SECOND + day * 86_400 + 2 - 2 * on},<i>{lane},{on},"
        + ("absent" if day == 3 else f"{on}")
        for day in range(7)
        for lane in "AB"
        for on in (1, 0)
    ]
    (tmp_path / "week.csv").write_text("\n".join(["time,lane,loop,shield", *rows]))
    assert cli("process", tmp_path / "week.csv", "--report", tmp_path / "r.html").code == 0
    page = (tmp_path / "r.html").read_text()
    for said in ("Lane report", "<b>14</b>", "&lt;i&gt;A", "shield is left out", "the loop alone"):
        assert said in page
    assert "<i>A" not in page
    assert 100 < page.count('<i style="height') <= 2 * MAX_BARS


def test_a_bag_gives_the_counts_of_its_log(cli, tmp_path):
    log = simulate_log(40, 4, start=NOON)
    log.save(tmp_path / "log.csv")
    with bag_writer(tmp_path / "bag") as write:
        for sample in log.samples:
            write(sample.stream.topic, sample.time, write_sample(sample))
    tables = []
    for name in ("log.csv", "bag"):
        target = tmp_path / f"{name}.counts"
        cli("process", tmp_path / name, "--counts", target, "--set", "passage.interval=20")
        tables.append(list(csv.DictReader(target.read_text(encoding="utf-8-sig").splitlines())))
    assert tables[0] == tables[1]
    assert sum(int(row["count"]) for row in tables[0]) == len(log.passages)
