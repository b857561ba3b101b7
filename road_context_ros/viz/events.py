"""What is worth telling of a stream of results, in the terminal and in reports."""

from collections.abc import Iterator

from road_context_ros.core.results import DriverAttention, Result
from road_context_ros.core.stamps import EARLIEST_DATE, SECOND, Stamp, seconds
from road_context_ros.viz.captions import UNKNOWN, Caption, Measured, caption, incidents

EVERY_FRAME = Measured | DriverAttention
SETTLING = SECOND
"""How long an answer that comes with every frame must last to be news."""
SAME_INCIDENT = 2 * SECOND
"""One that returns sooner has not ended."""


class EventDetector:
    """Picks out changes of state, debounced, and the starts of incidents."""

    def __init__(self) -> None:
        self.began: dict[str, Stamp] = {}
        """When each task's state began, which is before it was told if it had to settle."""
        self._told: dict[str, Caption] = {}
        self._differing_since: dict[str, Stamp] = {}
        self._last_seen: dict[str, Stamp] = {}

    def state(self, result: Result) -> Caption | None:
        """The task's state, if that has changed."""
        said, told = caption(result), self._told.get(result.task)
        if told and _gist(result, said) == _gist(result, told):
            self._differing_since.pop(result.task, None)
            return None
        since = min(self._differing_since.pop(result.task, result.stamp), result.stamp)
        if told and isinstance(result, EVERY_FRAME) and result.stamp - since < SETTLING:
            self._differing_since[result.task] = since
            return None
        self._told[result.task], self.began[result.task] = said, since
        return said

    def incidents(self, result: Result) -> Iterator[Caption]:
        """Those that begin with this result."""
        for said in incidents(result):
            last = self._last_seen.get(said.headline)
            self._last_seen[said.headline] = result.stamp
            if last is None or abs(result.stamp - last) > SAME_INCIDENT:
                yield said


def _gist(result: Result, said: Caption) -> tuple[str, str]:
    """A measurement's detail is numbers, which change with every frame."""
    measured = isinstance(result, EVERY_FRAME) and said.headline != UNKNOWN
    return said.headline, "" if measured else said.detail


class EventLog:
    """Turns results into a line of text whenever one says something new."""

    def __init__(self) -> None:
        self._news = EventDetector()
        self._start: Stamp | None = None

    def tell(self, result: Result) -> list[str]:
        if self._start is None:
            self._start = result.stamp if result.stamp > EARLIEST_DATE else 0
        state = self._news.state(result)
        timed = [(self._news.began[result.task], state)] if state else []
        timed += [(result.stamp, said) for said in self._news.incidents(result)]
        return [
            f"{seconds(stamp - self._start):8.1f} s  {title:<15} {headline} ({detail})"
            for stamp, (title, headline, detail, *_) in timed
        ]
