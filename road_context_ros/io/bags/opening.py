"""Opening a bag's files by their names, and unpacking the compressed ones."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from weakref import finalize

import zstandard

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.io.bags.mcap import open_mcap
from road_context_ros.io.bags.ros1 import open_ros1
from road_context_ros.io.bags.sqlite import open_sqlite
from road_context_ros.io.bags.storage import Storage

OPENERS = {".bag": open_ros1, ".active": open_ros1, ".db3": open_sqlite, ".mcap": open_mcap}
ZSTD = ".zstd"
SUFFIXES = {*OPENERS, ZSTD}


class DamagedFileError(InputError):
    """One file of a bag cannot be read any further. The others may be sound."""


class StorageOpener:
    """Unpacks each `.zstd` once, unless the copies would take half of the free space."""

    def __init__(self) -> None:
        self._kept: dict[Path, Path] = {}
        self._kept_bytes = 0

    @contextmanager
    def open(self, path: Path) -> Iterator[Storage]:
        file = (self._kept.get(path) or self._unpack(path)) if path.suffix == ZSTD else path
        try:
            with error_context(path, Exception):
                if file.suffix not in OPENERS:
                    raise InputError("not a .bag, .db3 or .mcap file")
                with OPENERS[file.suffix](file) as storage:
                    yield storage
        except InputError as error:
            raise DamagedFileError(error) from error
        finally:
            if file != path and path not in self._kept:
                file.unlink(missing_ok=True)

    @cached_property
    def _scratch(self) -> Path:
        folder = mkdtemp(prefix="road-context-")
        finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    def _unpack(self, path: Path) -> Path:
        copy, twin = self._scratch / path.stem, path.with_suffix("")
        with (
            error_context(f"cannot unpack {path} into {self._scratch.parent}"),
            zstandard.open(path) as packed,
            copy.open("wb") as unpacked,
            suppress(zstandard.ZstdError),  # What came before the damage is a cut-off file.
        ):
            shutil.copyfileobj(packed, unpacked)
        size = copy.stat().st_size
        if twin.is_file() and twin.stat().st_size >= size:
            # `ros2 bag play` leaves a copy, and so does a crash while packing. Either may be cut.
            copy.unlink()
            self._kept[path] = twin
            return twin
        if self._kept_bytes + size < shutil.disk_usage(copy).free:
            self._kept[path] = copy
            self._kept_bytes += size
        return copy
