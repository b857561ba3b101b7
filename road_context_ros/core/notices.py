"""Whatever is ignored or assumed is named."""

from collections.abc import Iterable, Iterator

MAX_NOTICES = 50


class Notices:
    """Lines for the user, in the order that they came, and each only once."""

    def __init__(self, lines: Iterable[str] = ()) -> None:
        self._lines = dict.fromkeys(lines)

    def add(self, line: str) -> None:
        full = len(self._lines) >= MAX_NOTICES
        self._lines.setdefault("there are more notices than are shown" if full else line)

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._lines))
