"""Keeps a live lane's journal, whatever becomes of the disk."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.results import LaneCounts, Passage, Result
from road_context_ros.core.sensor_spans import SensorSpan, append_span
from road_context_ros.core.signal_frames import LONGEST_STAND
from road_context_ros.core.stamps import EARLIEST_DATE, SECOND, Stamp, nanoseconds
from road_context_ros.io.journal import BUSY_TIMEOUT, DAMAGED, Journal
from road_context_ros.passage.estimator import PassageEstimator

WRITE_PERIOD = 30 * SECOND
"""How often an empty lane notes that it is still watched. Each write wears a flash card."""
MAX_BACKLOG = 100_000
PAST = 5 * SECOND


class JournalKeeper:
    """Call `record` before publishing. It never raises: what it cannot write waits in memory."""

    def __init__(self, path: str, megabytes: int) -> None:
        self.path, self.megabytes = path, megabytes
        self.error = ""
        """Why the last write failed; empty once one has succeeded."""
        self._journal: Journal | None = None
        self._passages: deque[Passage] = deque(maxlen=MAX_BACKLOG)
        self._spans = defaultdict[str, list[SensorSpan]](list)
        self._last_counts: LaneCounts | None = None
        self._last_departure = self._written = 0

    @property
    def backlog(self) -> int:
        return len(self._passages)

    def restore(self, estimator: PassageEstimator) -> None:
        """Let a new `estimator` go on from where the journal ends."""
        lane_id = estimator.settings.lane_id
        with self._guard():
            journal = self._open()
            self._last_departure = max((last.end for last in journal.recent(lane_id, 1)), default=0)
            until = journal.watched_until(lane_id) or self._last_departure
            since = until - 2 * nanoseconds(estimator.settings.interval) - LONGEST_STAND
            entries = takewhile(lambda entry: entry.time <= until, journal.entries(max(since, 0)))
            estimator.restore(
                journal.totals().get(lane_id, 0), [e for e in entries if e.lane == lane_id]
            )
        if not self.error:
            self.flush()  # A read-only disk shows now, and not with the first vehicle.

    def recent(self, lane_id: str, count: int) -> list[Passage]:
        with self._guard():
            return self._open().recent(lane_id, count)
        return []

    def record(self, results: Iterable[Result]) -> None:
        due = False
        for result in results:
            if isinstance(result, Passage):
                self._passages.append(result)
                self._last_departure, due = result.end, True
            elif isinstance(result, LaneCounts):
                self._note(result)
                if abs(result.stamp - self._written) >= WRITE_PERIOD:
                    self._written, due = result.stamp, True
        if due:
            self.flush()

    def flush(self) -> None:
        with self._guard():
            self._open().append(self._passages, self._spans, self.megabytes * 10**6)
            self._passages.clear()
            self._spans.clear()
            if self.error:
                self.error = ""
                self.close()  # To be opened with its patience again.

    def is_past(self, stamp: Stamp, now: Stamp) -> bool:
        """Whether a sample is dated before what has been counted, as those of a recording are."""
        return self._last_departure > EARLIEST_DATE and stamp < min(
            self._last_departure - SECOND, now - PAST
        )

    def holds(self, passage: Passage) -> bool:
        with self._guard():
            return self._open().holds(passage)
        return False

    def close(self) -> None:
        if self._journal:
            self._journal.close()
            self._journal = None

    def _note(self, counts: LaneCounts) -> None:
        last, self._last_counts = self._last_counts, counts
        if last and last.stamp < counts.stamp:
            spans = self._spans[last.lane_id]
            append_span(spans, SensorSpan(last.stamp, counts.stamp, last.sensor_statuses))
            del spans[:-MAX_BACKLOG]

    def _open(self) -> Journal:
        if self._journal is None:
            # A lock that has outlasted one wait must not hold up every passage.
            timeout = 0 if self.error else BUSY_TIMEOUT
            self._journal = Journal(Path(self.path).expanduser(), create=True, timeout=timeout)
        return self._journal

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            with error_context(self.path, RuntimeError, *DAMAGED):
                yield
        except InputError as error:
            self.error = str(error)
            self.close()  # The file may be replaced, or its disk mounted again.
