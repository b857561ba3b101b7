"""A lane's journal: an SQLite file of its passages, and of when its sensors were in use.

It has a rollback journal and no write-ahead log, so that a copy of the one file is complete.
Readers take a page of rows at a time, so that they never hold up the node.
"""

import heapq
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.results import Passage
from road_context_ros.core.samples import Sample
from road_context_ros.core.sensor_spans import SensorSpan
from road_context_ros.core.stamps import Stamp
from road_context_ros.core.streams import GATE

VERSION = 1
APPLICATION_ID = int.from_bytes(b"RCLJ", "big")
SCHEMA = f"""
BEGIN IMMEDIATE;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE IF NOT EXISTS lanes (lane_id TEXT PRIMARY KEY, total INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY,
    lane_id TEXT NOT NULL,
    start_ns INTEGER NOT NULL,
    end_ns INTEGER NOT NULL,
    run_id TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    confidence REAL NOT NULL,
    sensors TEXT NOT NULL,  -- Names, with spaces between
    frame_id TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS sensor_spans (
    id INTEGER PRIMARY KEY,
    lane_id TEXT NOT NULL,
    start_ns INTEGER NOT NULL,
    end_ns INTEGER NOT NULL,
    loop INTEGER NOT NULL,  -- SENSOR_NONE to SENSOR_LEFT_OUT of LaneCounts
    shield INTEGER NOT NULL,
    correlation INTEGER NOT NULL,
    coupler INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS passages_by_start ON passages (start_ns);
CREATE INDEX IF NOT EXISTS sensor_spans_by_start ON sensor_spans (start_ns);
COMMIT;
"""
PAGE_ROWS = 2000
TRIM_ROWS = 500
BUSY_TIMEOUT = 0.5
DAMAGED = (sqlite3.Error, TypeError, ValueError)
"""What a damaged or edited file raises."""


@dataclass(frozen=True, kw_only=True)
class JournalEntry(Sample):
    """A journal is replayed as these, stamped with their starts."""

    lane: str
    entry: Passage | SensorSpan


def is_journal(path: Path) -> bool:
    """By the application id in SQLite's file header, whatever the file is called."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(72)
    return header.startswith(b"SQLite format 3\0") and header[68:] == b"RCLJ"


def read_journal(path: Path, lane_id: str = "") -> Iterator[JournalEntry]:
    """Every entry, or those of one lane, in order of time."""
    with error_context(path, *DAMAGED), closing(Journal(path, timeout=10)) as journal:
        lanes = journal.totals()
        if lane_id and lane_id not in lanes:
            raise InputError(f"has no lane {lane_id}, only {', '.join(lanes)}")
        if not lanes:
            raise InputError("is an empty journal")
        yield from (entry for entry in journal.entries() if lane_id in ("", entry.lane))


class Journal:
    """An open journal. Failures are raised as they come, as sqlite3.Error or OSError."""

    def __init__(self, path: Path, *, create: bool = False, timeout: float = BUSY_TIMEOUT) -> None:
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
        # Not read-only, where it may be written: a reader may have a crash to roll back.
        address = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
        self._db = sqlite3.connect(address, uri=True, timeout=timeout)
        try:
            self._db.execute("PRAGMA synchronous = EXTRA")
            if create and not self._value("SELECT count(*) FROM sqlite_master"):
                self._db.executescript(SCHEMA)
            if self._value("PRAGMA application_id") != APPLICATION_ID:
                raise InputError("is a database of something else")
            if (version := self._value("PRAGMA user_version")) != VERSION:
                raise InputError(f"is a journal of version {version}; this release reads {VERSION}")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def append(
        self, passages: Iterable[Passage], spans: Mapping[str, Iterable[SensorSpan]], limit: int
    ) -> None:
        """All or nothing, and on the disk when it returns. The file stays near `limit` bytes.

        A span that continues its lane's last one lengthens it.
        """
        with self._db as db:
            db.execute("BEGIN IMMEDIATE")
            for passage in passages:
                self._add_passage(passage)
            for lane_id, of_lane in spans.items():
                for span in of_lane:
                    self._add_span(lane_id, span)
            while self._used_bytes() > limit and self._drop_oldest():
                pass

    def totals(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT lane_id, total FROM lanes ORDER BY lane_id"))

    def recent(self, lane_id: str, count: int) -> list[Passage]:
        """The passages that were written last, oldest first."""
        query = "SELECT * FROM passages WHERE lane_id = ? ORDER BY id DESC LIMIT ?"
        return [_passage(*row) for row in self._db.execute(query, (lane_id, count))][::-1]

    def watched_until(self, lane_id: str) -> Stamp | None:
        query = "SELECT end_ns FROM sensor_spans WHERE lane_id = ? ORDER BY id DESC LIMIT 1"
        end: Stamp | None = self._value(query, lane_id)
        return end

    def holds(self, passage: Passage) -> bool:
        """Whether one that is there overlaps it in time."""
        end = self._value(
            "SELECT end_ns FROM passages WHERE start_ns < ? AND lane_id = ?"
            " ORDER BY start_ns DESC LIMIT 1",
            passage.end,
            passage.lane_id,
        )
        return end is not None and end > passage.start

    def entries(self, since: Stamp = 0) -> Iterator[JournalEntry]:
        """In order of their starts. A span that began before `since` is cut to begin there."""
        cut = self._db.execute(
            "SELECT id, lane_id, :since, end_ns, loop, shield, correlation, coupler"
            " FROM sensor_spans WHERE start_ns < :since AND end_ns > :since",
            {"since": since},
        ).fetchall()
        spans = (_entry(row[1], _span(*row)) for row in self._rows("sensor_spans", since, cut))
        passages = (_entry(row[1], _passage(*row)) for row in self._rows("passages", since, []))
        return iter(heapq.merge(spans, passages, key=lambda entry: entry.time))

    def _add_passage(self, p: Passage) -> None:
        db = self._db
        identity = (p.lane_id, p.start, p.end, p.run_id, p.sequence)
        # A commit that was reported as failed may have gone through.
        if not self._value(
            "SELECT count(*) FROM passages"
            " WHERE (lane_id, start_ns, end_ns, run_id, sequence) = (?, ?, ?, ?, ?)",
            *identity,
        ):
            row = (*identity, p.confidence, " ".join(p.sensors), p.frame_id)
            db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            db.execute(
                "INSERT INTO lanes VALUES (?, ?) ON CONFLICT (lane_id)"
                " DO UPDATE SET total = max(total + 1, excluded.total)",
                (p.lane_id, p.sequence),
            )

    def _add_span(self, lane_id: str, span: SensorSpan) -> None:
        db, (start, end, statuses) = self._db, span
        db.execute("INSERT OR IGNORE INTO lanes VALUES (?, 0)", (lane_id,))
        if not db.execute(
            "UPDATE sensor_spans SET end_ns = ?"
            " WHERE (end_ns, loop, shield, correlation, coupler) = (?, ?, ?, ?, ?)"
            " AND id = (SELECT max(id) FROM sensor_spans WHERE lane_id = ?)",
            (end, start, *map(int, statuses), lane_id),
        ).rowcount:
            db.execute(
                "INSERT INTO sensor_spans VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (lane_id, start, end, *map(int, statuses)),
            )

    def _rows(self, table: str, since: Stamp, first: list[Any]) -> Iterator[Any]:
        yield from first
        query = f"SELECT * FROM {table} WHERE (start_ns, id) > (?, ?) ORDER BY start_ns, id LIMIT ?"
        after = (since, -1)
        while rows := self._db.execute(query, (*after, PAGE_ROWS)).fetchall():
            yield from rows
            after = (rows[-1][2], rows[-1][0])

    def _used_bytes(self) -> int:
        pages = self._value("PRAGMA page_count") - self._value("PRAGMA freelist_count")
        return int(pages * self._value("PRAGMA page_size"))

    def _drop_oldest(self) -> bool:
        """Spans go with their passages, so that no interval looks whole that has lost some."""
        db, before = self._db, self._db.total_changes
        ends = [
            self._value(
                f"SELECT max(end_ns) FROM (SELECT end_ns FROM {table} ORDER BY id LIMIT ?)"
                f" WHERE (SELECT max(id) - min(id) FROM {table}) >= ?",
                TRIM_ROWS,
                TRIM_ROWS,
            )
            for table in ("passages", "sensor_spans")
        ]
        if (cut := min((end for end in ends if end is not None), default=None)) is not None:
            for table in ("passages", "sensor_spans"):
                # By id as well, since a clock that was set back makes new rows look old.
                oldest = f"SELECT id FROM {table} ORDER BY id LIMIT {TRIM_ROWS}"
                db.execute(f"DELETE FROM {table} WHERE end_ns <= ? AND id IN ({oldest})", (cut,))
            db.execute(
                "UPDATE sensor_spans SET start_ns = :cut WHERE start_ns < :cut AND end_ns > :cut",
                {"cut": cut},
            )
        return db.total_changes > before

    def _value(self, query: str, *values: object) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row[0] if row else None


def _entry(lane_id: str, entry: Passage | SensorSpan) -> JournalEntry:
    return JournalEntry(stream=GATE, stamp=entry.start, lane=str(lane_id), entry=entry)


def _span(_: int, lane_id: str, start: Stamp, end: Stamp, *statuses: int) -> SensorSpan:
    return SensorSpan(int(start), int(end), statuses)


def _passage(
    _: int,
    lane_id: str,
    start: Stamp,
    end: Stamp,
    run_id: str,
    sequence: int,
    confidence: float,
    sensors: str,
    frame_id: str,
) -> Passage:
    return Passage(
        stamp=int(end),
        frame_id=frame_id,
        lane_id=lane_id,
        run_id=run_id,
        sequence=int(sequence),
        start=int(start),
        end=int(end),
        confidence=float(confidence),
        sensors=tuple(str(sensors).split()),
    )
