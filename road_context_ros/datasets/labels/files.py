"""The files that labels name, and the lines that they stand on."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from road_context_ros.core.errors import InputError, error_context


def named_file(name: str, folders: Iterable[Path]) -> Path:
    """The file `name`, in the first of `folders` that has it."""
    files = (folder / name.strip().replace("\\", "/") for folder in folders)
    if (file := next(filter(Path.is_file, files), None)) is None:
        raise InputError(f"there is no file {name!r}")
    return file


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
