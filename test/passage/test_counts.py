import csv
import math
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from random import Random

import pytest

from road_context_ros.core.results import LaneCounts, Passage, SensorStatus
from road_context_ros.core.samples import GateSignals, Signal
from road_context_ros.core.signal_frames import LOOP, OCCUPIED
from road_context_ros.core.stamps import SECOND, nanoseconds
from road_context_ros.core.status import Status
from road_context_ros.core.streams import GATE
from road_context_ros.passage.counter import MAX_EMPTY_INTERVALS, Interval
from road_context_ros.passage.estimator import PassageEstimator, find_passages
from road_context_ros.passage.logs import LabelledLog, simulate_log
from road_context_ros.passage.settings import PassageSettings

NOON = 1_713_182_400 * SECOND


def signals(time, state):
    state = Signal(state)
    stamp = NOON + nanoseconds(time)
    return GateSignals(stream=GATE, stamp=stamp, loop=state, shield=state, correlation=state)


def counting(model, **settings):
    return PassageEstimator(model, PassageSettings(**settings), counts=True)


def feed(estimator, *changes):
    return [result for time, state in changes for result in estimator.step(signals(time, state))]


def only(kind, results):
    return [result for result in results if isinstance(result, kind)]


def intervals(results):
    told = {c.interval_sequence: Interval.of(c) for c in only(LaneCounts, results)}
    return [interval for sequence, interval in told.items() if sequence]


@pytest.fixture
def table(cli, tmp_path):
    def counts_of(text, *settings):
        (tmp_path / "log.csv").write_text(text)
        flags = [word for setting in settings for word in ("--set", f"passage.{setting}")]
        outcome = cli("process", tmp_path / "log.csv", "--counts", tmp_path / "c.csv", *flags)
        assert outcome.code == 0, outcome.err
        with (tmp_path / "c.csv").open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    return counts_of


def test_a_vehicle_counts_where_it_leaves_and_occupies_where_it_stands(model):
    estimator = counting(model, interval=60)
    results = feed(estimator, (0, 1), (10, 2), (16, 1), (45, 2))
    results += estimator.advance(NOON + 70 * SECOND)
    assert (results[-1].occupied, results[-1].total, results[-1].interval_count) == (True, 1, 1)
    results += feed(estimator, (150, 1), (180, 1)) + estimator.finish()
    assert [(i.start, i.length, i.volume) for i in intervals(results)[:3]] == [
        (NOON + n * 60 * SECOND, 60, volume) for n, volume in enumerate((1, 0, 1))
    ]
    occupancy = [i.occupancy for i in intervals(results)[:3]]
    assert occupancy == pytest.approx([21 / 60, 1, 0.5], abs=0.01)
    assert (results[-1].occupied, results[-1].total, results[-1].status) == (False, 2, Status.STALE)


@pytest.mark.parametrize("length", [1, 7, 60])
def test_intervals_add_up_to_the_passages(model, length):
    samples, estimator = (
        simulate_log(90, length, start=NOON + 123).samples,
        counting(model, interval=length),
    )
    results = [r for sample in samples for r in estimator.step(sample)] + estimator.finish()
    passages, told = only(Passage, results), intervals(results)
    assert all(a.start + nanoseconds(a.length) == b.start for a, b in pairwise(told))
    for each in told:
        end = each.start + nanoseconds(each.length)
        assert each.volume == sum(each.start <= p.end < end for p in passages)
    occupied = sum(each.occupancy * each.watched for each in told)
    assert occupied == pytest.approx(sum(p.end - p.start for p in passages) / SECOND)
    assert results[-1].total == len(passages) > 8


def test_new_parameters_at_any_moment_change_no_passage(model):
    samples, random = simulate_log(90, 3).samples, Random(0)
    estimator, passages = PassageEstimator(model, PassageSettings()), []
    for sample in samples:
        if random.random() < 0.3:
            settings = PassageSettings(interval=random.choice((5, 900)))
            successor = PassageEstimator(model, settings)
            passages += estimator.hand_over(successor)
            estimator = successor
        passages += estimator.step(sample)
    passages += estimator.finish()
    expected = find_passages(model, PassageSettings(), samples)
    assert [replace(p, run_id="") for p in passages] == [replace(p, run_id="") for p in expected]
    assert len({p.run_id for p in passages}) == 1


def test_a_new_model_takes_over_once_the_lane_is_idle(model):
    blind = replace(model, decision=replace(model.decision, threshold=1.0))
    estimator, successor = counting(model), counting(blind, lane_id="north")
    feed(estimator, (0, 1), (2, 2), (4, 2))
    estimator.hand_over(successor)
    results = feed(successor, (6, 1), (12, 1), (13, 1), (20, 2), (22, 1), (30, 1))
    assert [(p.lane_id, round((p.end - NOON) / SECOND)) for p in only(Passage, results)] == [
        ("north", 6)
    ]


STEADY = [(n / 10, 1 + (n >= 10)) for n in range(30)]


@pytest.mark.parametrize(
    ("before", "after", "vehicles"),
    [
        (STEADY, [(3.1, 2), (5, 1)], 1),
        (STEADY, [(60, 2), (65, 1)], 1),
        (STEADY, [(10, 1), (11, 2), (13, 1)], 2),
        (STEADY, [(1000, 2), (1002, 1)], 2),
        ([(0, 1), (1, 2)], [(30, 1)], 1),
        ([(0, 1), (1, 2)], [(30, 2), (32, 1)], 2),  # It left unseen, or this would be no change.
        ([(0, 1), (1, 2), (3, 1), (4, 1)], [(4.1, 2), (6, 1)], 2),
    ],
)
def test_a_pause_never_doubles_a_vehicle(model, before, after, vehicles):
    estimator = counting(model)
    results = feed(estimator, *before) + estimator.finish()
    estimator.reset()
    results += feed(estimator, *after) + estimator.finish()
    assert [p.sequence for p in only(Passage, results)] == list(range(1, vehicles + 1))
    assert sum(each.volume for each in intervals(results)) == vehicles


def test_a_vehicle_that_stands_through_an_outage_is_one(model):
    estimator = counting(model)
    results = feed(estimator, (0, 1), (1, 2), (3, 0), (4, 0))
    assert results[-1].status is Status.STALE
    assert "loop is left out: it is absent" in estimator.notices()
    results += feed(estimator, (23, 2), (25, 1), (30, 1)) + estimator.finish()
    assert results[-1].total == 1
    assert results[-1].interval_silent == (20, 20, 20, 0)


def test_a_contradicted_sensor_marks_its_intervals(model, cars):
    lane, estimator = cars(30), counting(model, interval=30)
    lane.states[750:, LOOP] = OCCUPIED
    results = [r for s in LabelledLog.of(lane, "").samples for r in estimator.step(s)]
    assert results[-1].sensor_statuses == (SensorStatus.LEFT_OUT, 1, 1, SensorStatus.NONE)
    told = intervals(results + estimator.finish())
    assert (told[0].left_out, told[3].left_out) == ((0, 0, 0, 0), (30, 0, 0, 0))


def test_setting_the_clock_closes_few_intervals(model):
    estimator = counting(model)
    results = estimator.step(replace(signals(0, 1), stamp=SECOND))
    results += feed(estimator, (0, 1), (5, 2), (7, 1)) + estimator.finish()
    told = intervals(results)
    assert len(told) <= MAX_EMPTY_INTERVALS + 2
    assert (told[-1].start, told[-1].volume) == (NOON, 1)


def test_the_table_marks_silence_and_keeps_lanes_apart(table):
    def vehicles(lane, minutes):
        moments = (
            (f"2024-04-15 12:{m:02}:{s}", on)
            for m in minutes
            for s, on in (("00.5", 1), ("02.5", 0))
        )
        return [f"{moment},{lane},{on}" for moment, on in moments]

    lines = [*vehicles("=A1", range(60)), *vehicles("B", [*range(10), *range(50, 55)])]
    rows = table("\n".join(["time,lane,loop", *lines]))
    assert [
        (r["lane_id"], r["start"][11:], r["count"], r["status"], r["silent"]) for r in rows
    ] == [
        ("B", "12:00:00+00:00", "10", "ok", ""),
        ("B", "12:15:00+00:00", "0", "silent", "loop"),
        ("B", "12:30:00+00:00", "0", "silent", "loop"),
        ("B", "12:45:00+00:00", "5", "silent partial", "loop"),
        ("'=A1", "12:00:00+00:00", "15", "ok", ""),
        ("'=A1", "12:15:00+00:00", "15", "ok", ""),
        ("'=A1", "12:30:00+00:00", "15", "ok", ""),
        ("'=A1", "12:45:00+00:00", "15", "partial", ""),
    ]
    assert math.isclose(float(rows[4]["occupancy"]), 2 / 60, rel_tol=0.2)


@pytest.mark.parametrize(("day", "hours"), [("2024-03-3", 23), ("2024-10-2", 25)])
def test_a_day_runs_from_midnight_to_midnight(table, day, hours):
    first = datetime.fromisoformat(f"{day}{0 if hours == 23 else 6} 12:00:00+00:00").timestamp()
    lines = [f"{first + n * 43_200 + on},{1 - on}" for n in range(5) for on in (0, 1)]
    rows = table("\n".join(["time,loop", *lines]), "interval=86400", "time_zone=Europe/Berlin")
    assert [row["start"][11:19] for row in rows] == ["00:00:00"] * 3
    assert (float(rows[1]["watched_seconds"]), rows[1]["status"]) == (hours * 3600, "ok")
