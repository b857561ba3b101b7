import csv
import json
import os
import resource
import signal
import sqlite3
import time
from contextlib import closing
from dataclasses import asdict, replace
from random import Random

import pytest

from road_context_ros.core.results import LaneCounts, Passage
from road_context_ros.core.sensor_spans import SensorSpan
from road_context_ros.core.stamps import SECOND
from road_context_ros.io.journal import Journal, read_journal
from road_context_ros.passage.estimator import PassageEstimator, find_passages
from road_context_ros.passage.keeper import JournalKeeper
from road_context_ros.passage.logs import LabelledLog, simulate_log
from road_context_ros.passage.settings import PassageSettings

NOON = 1_713_182_400 * SECOND
SETTINGS = PassageSettings(lane_id="north", interval=60)
KILLS = 100


class Node:
    """What the node does with its journal, in the same order."""

    def __init__(self, model, path):
        self.estimator = PassageEstimator(model, SETTINGS, counts=True)
        self.keeper = JournalKeeper(str(path), 1)
        self.keeper.restore(self.estimator)
        self.offered = self.keeper.recent("north", 1000)

    def take(self, *samples):
        published = []
        for sample in samples:
            results = self.estimator.step(sample) if sample else self.estimator.finish()
            self.keeper.record(results)
            published += results
        return published


def passages_in(results):
    return [result for result in results if isinstance(result, Passage)]


def stored(path):
    return passages_in(entry.entry for entry in read_journal(path))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a lane?" / "journal.sqlite"


@pytest.fixture
def traffic(cars):
    return lambda count, after=0: LabelledLog.of(cars(count), "", NOON + after * SECOND).samples


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_hundred_kills_lose_and_double_nothing(model, path, traffic):
    """Each life takes the samples that the last one had not got through, the last few again."""
    samples, random = traffic(1000), Random(0)
    heard, position, in_writes = {}, 0, 0
    rollback = path.with_name(f"{path.name}-journal")

    def live(pipe):
        def publish(passages, at):
            for line in [*map(asdict, passages), at]:
                os.write(pipe, f"{json.dumps(line)}\n".encode())

        publish([], position)
        node = Node(model, path)
        publish(node.offered[-20:], position)
        for at in range(position, len(samples)):
            publish(passages_in(node.take(samples[at])), at)
            assert not node.keeper.error
        os.close(pipe)
        signal.pause()

    for _ in range(KILLS):
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                live(writing)
            finally:
                os._exit(1)
        os.close(writing)
        with os.fdopen(reading) as pipe:
            lines = [
                pipe.readline()
                for _ in range(1 if random.random() < 0.2 else random.randrange(22, 50))
            ]
            time.sleep(random.uniform(0, 0.004))
            if random.random() < 0.3:  # Aim at a write, however fast the disk is.
                deadline = time.monotonic() + 0.02
                while not rollback.exists() and time.monotonic() < deadline:
                    time.sleep(0)
            os.kill(child, signal.SIGKILL)
            lines += pipe.readlines()
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        in_writes += rollback.exists()
        for line in map(json.loads, lines):
            if isinstance(line, int):
                position = line
            else:
                assert heard.setdefault((line["run_id"], line["sequence"]), line) == line
        position = max(position - random.randrange(8), 0)

    kept = stored(path)
    assert in_writes > 0, "no kill came during a write"
    assert len(heard) > KILLS // 2
    kept_lines = [json.loads(json.dumps(asdict(passage))) for passage in kept]
    assert all(line in kept_lines for line in heard.values())
    assert [passage.sequence for passage in kept] == list(range(1, len(kept) + 1))
    vehicles = [(passage.end - NOON) // (4 * SECOND) for passage in kept]
    assert len(set(vehicles)) == len(vehicles)
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_totals_and_the_interval_go_on_after_a_restart(model, path, traffic):
    first = passages_in(Node(model, path).take(*traffic(20)))
    node = Node(model, path)
    assert node.offered == first
    idle = node.estimator.counts(NOON)
    assert (idle.total, idle.interval_count, idle.current_count) == (20, 15, 5)
    results = node.take(*traffic(10, after=100))
    assert [p.sequence for p in passages_in(results)] == list(range(21, 31))
    assert passages_in(results)[0].run_id != first[0].run_id
    last = results[-1]
    assert (last.total, last.interval_start, last.interval_count) == (30, NOON + 60 * SECOND, 10)
    assert last.interval_silent[0] == pytest.approx(20, abs=0.1)


def test_a_vehicle_that_stands_through_a_clean_restart_is_one(model, path, cars):
    samples = LabelledLog.of(cars(2, frames=500), "", NOON).samples
    standing = next(at for at, sample in enumerate(samples) if sample.correlation == 2)
    before = Node(model, path)
    before.take(*samples[: standing + 1], replace(samples[standing], stamp=NOON + 5 * SECOND), None)
    resumed = replace(samples[standing], stamp=NOON + 9 * SECOND)
    Node(model, path).take(resumed, *samples[standing + 1 :])
    assert [passage.sequence for passage in stored(path)] == [1, 2]


def test_a_full_disk_is_named_and_the_passages_are_stored_later(model, path, traffic):
    node = Node(model, path)
    node.take(*traffic(2))
    limits, handler = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        published = passages_in(node.take(*traffic(3, after=8)))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert (len(published), node.keeper.backlog, len(stored(path))) == (3, 3, 2)
    assert "journal.sqlite: disk" in node.keeper.error
    node.keeper.flush()
    assert (node.keeper.error, stored(path)[2:]) == ("", published)


def other_database(path, statement):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(statement)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("Someone's notes. " * 20), "not a database"),
        (lambda path: other_database(path, "PRAGMA application_id = 7"), "something else"),
        (lambda path: other_database(path, "PRAGMA user_version = 2"), "version 2"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "malformed"),
    ],
)
def test_an_unusable_file_is_named_and_left_alone(model, path, traffic, spoil, cause):
    Journal(path, create=True).close()
    spoil(path)
    before, node = path.read_bytes(), Node(model, path)
    assert cause in node.keeper.error
    assert len(passages_in(node.take(*traffic(2)))) == 2
    assert path.read_bytes() == before


def test_a_journal_that_is_deleted_begins_again_with_its_total(model, path, traffic):
    node = Node(model, path)
    node.take(*traffic(2))
    path.unlink()
    node.take(*traffic(3, after=8))
    assert [passage.sequence for passage in stored(path)] == [3, 4, 5]
    assert Node(model, path).estimator.counts(0).total == 5


def test_a_recording_is_known_by_its_stamps(model, path, traffic):
    node = Node(model, path)
    [passage, *_] = passages_in(node.take(*traffic(5)))
    now = NOON + 3600 * SECOND
    assert [node.keeper.is_past(stamp, now) for stamp in (0, NOON, now - 600 * SECOND)] == [
        True,
        True,
        False,
    ]
    assert not node.keeper.is_past(NOON, NOON), "the clock has been set back"
    assert node.keeper.holds(replace(passage, start=passage.start + SECOND // 2, run_id="other"))
    assert not node.keeper.holds(replace(passage, start=passage.end, end=passage.end + SECOND))


def counts_of(cli, source, target, *flags):
    outcome = cli("process", source, "--counts", target, "--set", "passage.interval=60", *flags)
    assert outcome.code == 0, outcome.err
    with target.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_size_is_bounded_and_what_is_dropped_is_not_passed_off_as_empty(
    model, path, cli, traffic
):
    [one] = find_passages(model, SETTINGS, traffic(1))
    with closing(Journal(path, create=True)) as journal:
        for first in range(0, 5000, 250):
            starts = {n + 1: NOON + 7 * n * SECOND for n in range(first, first + 250)}
            passages = [
                replace(one, sequence=n, start=t, end=t + SECOND) for n, t in starts.items()
            ]
            span = SensorSpan(starts[first + 1], NOON + 7 * (first + 250) * SECOND, (1, 1, 1, 0))
            journal.append(passages, {"north": [span]}, 200_000)
        assert journal.totals() == {"north": 5000}
    assert path.stat().st_size < 250_000
    kept = [passage.sequence for passage in stored(path)]
    assert kept == list(range(kept[0], 5001))
    rows = counts_of(cli, path, path.with_name("counts.csv"))
    assert sum(int(row["count"]) for row in rows) == len(kept) > 500
    assert {row["count"] for row in rows if row["status"] == "ok"} == {"8", "9"}


def test_a_log_its_journal_and_the_live_counts_agree(model, path, cli, tmp_path):
    log = simulate_log(200, 2, start=NOON)
    log.save(tmp_path / "log.csv")
    node = Node(model, path)
    published = node.take(*log.samples, None)
    node.keeper.flush()
    of_log = counts_of(
        cli, tmp_path / "log.csv", tmp_path / "a.csv", "--set", "passage.lane_id=north"
    )
    assert counts_of(cli, path, tmp_path / "b.csv") == of_log
    live = {r.interval_sequence: r.interval_count for r in published if isinstance(r, LaneCounts)}
    assert [int(row["count"]) for row in of_log] == list(live.values())[1:]
    lines = cli("process", path, "--json").lines
    assert [(line["run_id"], line["sequence"]) for line in lines] == [
        (passage.run_id, passage.sequence) for passage in passages_in(published)
    ]


def test_process_never_writes_to_a_journal(path, cli, tmp_path):
    simulate_log(20, 2).save(tmp_path / "log.csv")
    assert cli("process", tmp_path / "log.csv", "--set", f"passage.journal={path}").code == 0
    assert not path.exists()
