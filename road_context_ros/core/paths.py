"""Paths as users type them in parameters."""

import os.path
from pathlib import Path


def expand_home(name: str | Path) -> Path:
    """As a shell does: `~models/x` stays as it is where there is no such user."""
    return Path(os.path.expanduser(name))  # noqa: PTH111  pathlib's raises RuntimeError.
