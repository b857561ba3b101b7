"""Outputs appear whole or not at all, and replace only what this package wrote."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from road_context_ros.core.errors import InputError, error_context

SIGNATURE = "Written by road-context"
"""Every output says so near its start or its end, unless its format has no place for that."""
SIGNED = re.compile(
    SIGNATURE.encode()
    + rb"|\A\xef\xbb\xbf(task,time,stamp|name,guess,confidence,doubt"  # Our tables' headers.
    + rb"|lane_id,start,end,count,occupancy,status,watched_seconds)\b"
    + rb'|\A\{\s*"format_version": \d+,\s*"task":'  # A model card.
)
SIGNED_BYTES = 4096
INDEXES = ("metadata.yaml", "model.json", "guesses.csv")
"""A folder of ours has one of these, which is signed and was written last."""
INDEXED_SUFFIXES = (".mcap", ".onnx")


def check_free(target: Path, *, overwrite: bool, marker: str = "") -> None:
    """Refuse to replace unasked, or to replace what we did not write.

    A folder is replaced only by one of its kind, which the file `marker` in it shows.
    """
    if not target.exists() or (marker and target.is_dir() and not any(target.iterdir())):
        return
    if target.is_dir() and not (marker and (target / marker).exists()):
        raise InputError(f"{target}: already exists, as a folder of something else")
    if foreign := _foreign_part(target):
        part = "it" if foreign == target else foreign.relative_to(target)
        raise InputError(
            f"{target}: already exists, and is never replaced, as {part} is not as road-context "
            "wrote it; choose another name, or remove it yourself"
        )
    if not overwrite:
        raise InputError(f"{target}: already exists; choose another name, or pass --overwrite")


def _foreign_part(path: Path) -> Path | None:
    """A part of `path` that we did not write, or that was changed since, as by labelling."""
    if not path.is_dir():
        return None if path.is_file() and (not path.stat().st_size or _is_signed(path)) else path
    index = next(filter(_is_signed, (path / name for name in INDEXES)), None)
    if index is None:  # It may hold several outputs, as the backbone's folder does.
        parts = (_foreign_part(part) if part.is_dir() else path for part in path.iterdir())
        return next(filter(None, parts), None)
    listing = index.read_text(errors="replace")
    for file in filter(Path.is_file, path.rglob("*")):
        if file.suffix in INDEXED_SUFFIXES:
            is_listed = re.search(rf"\b{re.escape(file.stem)}\b", listing)
            if not (is_listed or file.stem == path.resolve().name):
                return file
        elif file.stat().st_ctime_ns > index.stat().st_ctime_ns:  # Moving a file counts too.
            return file
    return None


def _is_signed(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(SIGNED_BYTES)
        file.seek(max(file.seek(0, os.SEEK_END) - SIGNED_BYTES, 0))
        return bool(SIGNED.search(head + file.read()))


@contextmanager
def staged(target: Path, *, overwrite: bool, marker: str = "") -> Iterator[Path]:
    """Yield a path to write a file or folder at. It becomes `target` only on success."""
    check_free(target, overwrite=overwrite, marker=marker)
    target = target.resolve()
    with error_context(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(prefix=".partial-", dir=target.parent)
    with scratch as folder:
        draft, previous = Path(folder, target.name), Path(folder, f"{target.name}.old")
        yield draft
        check_free(target, overwrite=overwrite, marker=marker)
        try:
            if target.is_dir() or (target.exists() and draft.is_dir()):
                target.rename(previous)
            draft.replace(target)
        finally:
            if previous.exists() and not target.exists():
                previous.rename(target)
