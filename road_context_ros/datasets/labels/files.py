"""The files that labels name, and the lines that they stand on."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from road_context_ros.core.errors import InputError, error_context

FOREIGN = re.compile(r"/|~|\.\./|\w+:")


def named_file(name: str, folders: Iterable[Path]) -> Path:
    """The file `name`, in the first of `folders` that has it."""
    if (file := next(filter(Path.is_file, places(name, folders)), None)) is None:
        raise InputError(f"there is no file {name!r}")
    return file


def places(name: str, folders: Iterable[Path], *, foreign: bool = False) -> Iterator[Path]:
    """Where `name` may be, the likeliest first.

    A path that leads out of the folder may be that of the machine which made the labels, so its
    ends are tried too, the longest first. `foreign` takes any path for such a one.
    """
    name, folders = name.strip().replace("\\", "/"), list(folders)
    parts = name.rstrip("/").split("/")
    ends = range(1, len(parts)) if foreign or FOREIGN.match(name) else ()
    for end in (name, *("/".join(parts[start:]) for start in ends)):
        yield from (folder / end for folder in folders)


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place, which is for `error_context`."""
    with error_context(path):
        try:
            text = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise InputError("not UTF-8 text") from None
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield f"{path}, line {number}", line.strip()
