"""Outputs appear whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from road_context_ros.core.errors import InputError, error_context


def check_free(target: Path, *, overwrite: bool, marker: str = "") -> None:
    """Refuse to replace unasked, and never replace a folder without our `marker` file in it."""
    if not target.exists() or (marker and target.is_dir() and not any(target.iterdir())):
        return
    if not overwrite:
        raise InputError(f"{target}: already exists; choose another name, or pass --overwrite")
    if target.is_dir() and not (marker and (target / marker).exists()):
        raise InputError(f"{target}: is a folder of something else, so it is not replaced")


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
