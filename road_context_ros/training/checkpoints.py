"""A run's checkpoints: the folder OUT.checkpoint, with run.json and one file for each stage."""

import hashlib
import json
import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from road_context_ros.core.atomic import check_free, staged
from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.version import VERSION
from road_context_ros.task import Training

log = logging.getLogger(__name__)

RUN = "run.json"
MAY_CHANGE = {"manifest", "unlabelled", "out", "terms", "overwrite", "resume", "device"}
"""Options that a resumed run may change. Data is compared by its content, not by its path."""


class Checkpoints:
    """Refuses to mix two runs. `data` is all that the run learns from, as arrays."""

    def __init__(self, request: Training, data: Iterable[ArrayLike]) -> None:
        check_resumable(request)
        self._folder = checkpoint_folder(request)
        options = {k: repr(v) for k, v in asdict(request).items() if k not in MAY_CHANGE}
        self._run = {"version": VERSION, "data": _digest(data), **options}
        if not request.resume:
            discard_checkpoints(request)
        elif not (self._folder / RUN).exists():
            log.warning("%s: has no checkpoint, so training starts afresh", self._folder)
        else:
            with error_context(self._folder / RUN, ValueError, TypeError):
                stored = dict(json.loads((self._folder / RUN).read_bytes()))
            if changed := [name for name in self._run if stored.get(name) != self._run[name]]:
                raise InputError(
                    f"{self._folder}: is of a run that differs in its {', '.join(changed)}; "
                    "repeat that run's command, or pass --overwrite in place of --resume"
                )

    def file(self, stage: str) -> Path:
        return self._folder / f"{stage}.safetensors"

    def write(self, stage: str, content: bytes) -> None:
        """Replace the stage's file atomically, so that a kill leaves the one before."""
        if not (self._folder / RUN).exists():
            with staged(self._folder, overwrite=False, marker=RUN) as draft:
                draft.mkdir()
                _write(draft / RUN, json.dumps(self._run, indent=2).encode())
        draft = self.file(stage).with_suffix(".partial")
        _write(draft, content)
        draft.replace(self.file(stage))


def checkpoint_folder(request: Training) -> Path:
    return Path(f"{request.out.resolve()}.checkpoint")


def check_resumable(request: Training) -> None:
    """Refuse to drop an unfinished run's work unasked."""
    folder = checkpoint_folder(request)
    if not (folder / RUN).exists():
        check_free(folder, overwrite=False, marker=RUN)
    elif not (request.resume or request.overwrite):
        raise InputError(
            f"{folder}: holds an unfinished run; pass --resume to continue it, "
            "or --overwrite to start again"
        )


def discard_checkpoints(request: Training) -> None:
    """Call it once the model is saved."""
    if ((folder := checkpoint_folder(request)) / RUN).exists():
        # run.json goes last, so that no stage outlives it.
        for file in (*folder.glob("*.safetensors"), *folder.glob("*.partial"), folder / RUN):
            file.unlink()
        with suppress(OSError):  # Someone has put a file of their own in it.
            folder.rmdir()


def _digest(data: Iterable[ArrayLike]) -> str:
    digest = hashlib.sha256()
    for array in map(np.asarray, data):
        if array.dtype == object:
            raise TypeError("a run's data must be arrays of numbers or text")
        digest.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def _write(file: Path, content: bytes) -> None:
    with error_context(file), file.open("wb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
