"""A teacher's answers are kept on disk, as each takes up to a second."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from road_context_ros.core.atomic import staged
from road_context_ros.core.types import Array


def cached(teacher: str, image: Array, compute: Callable[[Array], Array]) -> Array:
    """`compute(image)`, or what it gave before for the same pixels."""
    root = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    digest = hashlib.sha256(f"{image.shape}".encode() + image.tobytes()).hexdigest()
    file = root / "road_context_ros" / teacher / f"{digest}.npy"
    if not file.exists():
        with staged(file, overwrite=True) as draft:
            np.save(draft, compute(image))
    return np.asarray(np.load(file))
