"""Choosing the storage by the file's name."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import zstandard

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.io.bags.mcap import open_mcap
from road_context_ros.io.bags.ros1 import open_ros1
from road_context_ros.io.bags.sqlite import open_sqlite
from road_context_ros.io.bags.storage import Storage

OPENERS = {".bag": open_ros1, ".active": open_ros1, ".db3": open_sqlite, ".mcap": open_mcap}
SUFFIXES = {*OPENERS, ".zstd"}


@contextmanager
def open_storage(path: Path) -> Iterator[Storage]:
    with ExitStack() as stack, error_context(path, Exception):
        file = path
        if path.suffix == ".zstd":
            file = Path(stack.enter_context(TemporaryDirectory()), path.stem)
            with zstandard.open(path) as packed, file.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        if file.suffix not in OPENERS:
            raise InputError("not a .bag, .db3 or .mcap file")
        yield stack.enter_context(OPENERS[file.suffix](file))
