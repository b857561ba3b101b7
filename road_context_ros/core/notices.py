"""Whatever is ignored or assumed is named."""

import logging
from collections.abc import Iterable, Iterator, Sequence

log = logging.getLogger(__name__)

MAX_NOTICES = 50
MAX_LISTED = 5


class Notices:
    """Lines for the user, in the order that they came, and each only once."""

    def __init__(self, lines: Iterable[str] = ()) -> None:
        self._lines = dict.fromkeys(lines)
        self._source = ""

    def add(self, line: str) -> None:
        if line not in self._lines and len(self._lines) >= MAX_NOTICES:
            line = "there are more notices than are shown"
        if line not in self._lines:
            self._lines[line] = None
            if self._source:
                log.warning("%s: %s", self._source, line)

    def log_as(self, source: object) -> None:
        """Log each line as a warning about `source`: those so far, and later ones as they come."""
        if not self._source:
            self._source = str(source)
            for line in self._lines:
                log.warning("%s: %s", source, line)

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._lines))


def listed(names: Sequence[str], limit: int = MAX_LISTED) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
