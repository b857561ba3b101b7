"""Whether an output of an earlier batch is what this one would write."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from road_context_ros.core.errors import InputError
from road_context_ros.core.paths import expand_home
from road_context_ros.core.version import VERSION
from road_context_ros.inference.model_folder import CARD, SHIPPED
from road_context_ros.io.sources import input_files
from road_context_ros.registry import Configuration, declaration_of

RECEIPTS = ".road-context"
"""A folder beside the outputs, with a small file for each."""
MAX_HASHED = 1 << 20
"""A larger file is known by its start, its size and its modification time."""
FILE_PARAMETERS = (".model", "camera_calibration")


def fingerprint(path: Path, configuration: Configuration, options: object) -> str:
    """A hash of the input, the models, the parameters, and `options`, which must suit JSON."""
    values: dict[str, object] = {}
    for name, value in configuration.values.items():
        if name.endswith(FILE_PARAMETERS) and value:
            named = expand_home(str(value))
            values[name] = _digest([named / CARD if named.is_dir() else named])
        elif name != "threads" and value != declaration_of(name).default:
            values[name] = float(value) if isinstance(value, int) else value
    shipped = _digest(sorted(SHIPPED.glob(f"*/{CARD}")))  # A card has its networks' hashes.
    facts = [VERSION, _digest(input_files(path)), shipped, values, options]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def is_done(target: Path, job: str) -> bool:
    """Whether `target` is, unchanged, the work of a job with this fingerprint."""
    receipt = _receipt(target)
    return target.exists() and receipt.is_file() and receipt.read_bytes() == _entry(target, job)


def mark_done(target: Path, job: str) -> None:
    _receipt(target).parent.mkdir(exist_ok=True)
    _receipt(target).write_bytes(_entry(target, job))


def check_not_stale(target: Path) -> None:
    if target.exists() and _receipt(target).exists():
        raise InputError(
            f"{target}: already exists, from another input, model or parameters; "
            "choose another folder, or pass --overwrite"
        )


def _receipt(target: Path) -> Path:
    return target.parent / RECEIPTS / f"{target.name}.done"


def _entry(target: Path, job: str) -> bytes:
    return f"{job} {_digest(sorted(target.iterdir()) if target.is_dir() else [target])}\n".encode()


def _digest(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in filter(Path.is_file, files):
        status = path.stat()
        with path.open("rb") as file:
            digest.update(file.read(MAX_HASHED))
        digest.update(
            f"{status.st_size} {status.st_size > MAX_HASHED and status.st_mtime}".encode()
        )
    return digest.hexdigest()
