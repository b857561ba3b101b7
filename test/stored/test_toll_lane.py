"""Journals and bags of LaneCounts must open in every release. A failure calls for a migration."""

import csv
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from road_context_ros.core.results import LaneCounts, SensorStatus
from road_context_ros.core.status import Status
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.journal import Journal
from road_context_ros.io.messages.results import read_result, write_result
from road_context_ros.io.messages.serialization import DEFINITIONS
from road_context_ros.passage.estimator import PassageEstimator
from road_context_ros.passage.keeper import JournalKeeper
from road_context_ros.passage.model import PassageModel
from road_context_ros.passage.settings import PassageSettings

HERE = Path(__file__).parent


@pytest.fixture
def journal(tmp_path):
    return Path(shutil.copy(HERE / "journal_1.sqlite", tmp_path))


def test_lane_counts_keeps_its_fields_and_constants():
    then = (HERE / "lane_counts.txt").read_text().splitlines()
    text = (DEFINITIONS / "LaneCounts.msg").read_text()
    now = [kept for line in text.splitlines() if (kept := line.partition("#")[0].strip())]
    assert [line for line in now if "=" not in line or line in then] == then
    assert {f"uint8 SENSOR_{status.name}={status.value}" for status in SensorStatus} <= set(now)


def test_a_journal_of_version_1_gives_its_passages_and_counts(cli, journal, tmp_path):
    lines = cli("process", journal, "--json", "--counts", tmp_path / "counts.csv").lines
    assert [line["sequence"] for line in lines] == [41, 42, 43]
    assert lines[1] == {
        "task": "passage",
        "input": str(journal),
        "frame_id": "gate",
        "lane_id": "north",
        "stamp": 1_713_183_309,
        "start": 1_713_183_291,
        "end": 1_713_183_309,
        "run_id": "first",
        "sequence": 42,
        "confidence": 0.5,
        "sensors": ["loop"],
    }
    with (tmp_path / "counts.csv").open(encoding="utf-8-sig") as file:
        rows = [row[3:] for row in csv.reader(file)]
    assert rows[1:] == [
        ["1", "0.02", "left_out", "900.0", "", "0.0", "shield", "100.0"],
        [
            "1",
            "0.01125",
            "silent left_out partial",
            "800.0",
            "loop shield",
            "200.0",
            "shield",
            "100.0",
        ],
        ["1", "0.01", "ok", "900.0", "", "0.0", "", "0.0"],
    ]


def test_a_node_goes_on_from_a_journal_of_version_1(journal):
    estimator = PassageEstimator(PassageModel.load("", Runtime()), PassageSettings(lane_id="north"))
    keeper = JournalKeeper(str(journal), 1)
    keeper.restore(estimator)
    counts = estimator.counts(0)
    assert (keeper.error, counts.total, counts.status) == ("", 43, Status.STALE)
    read = read_result(LaneCounts, write_result(counts).data)
    assert (read.total, read.interval_start, read.interval_count) == (43, 1_713_184_200 * 10**9, 1)


def test_a_new_journal_is_laid_out_as_version_1(journal, tmp_path):
    def layout(path):
        queries = ("SELECT sql FROM sqlite_master", "PRAGMA user_version", "PRAGMA application_id")
        with closing(sqlite3.connect(path)) as database:
            return [database.execute(query).fetchall() for query in queries]

    Journal(tmp_path / "new", create=True).close()
    assert layout(tmp_path / "new") == layout(journal)
