"""CPU time and memory, of this process and of those that it starts. Linux only."""

import ctypes
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeAlias

from road_context_ros.core.errors import InputError

Process: TypeAlias = "subprocess.Popen[str]"
STOP_TIMEOUT = 10


def milliseconds_each(steps: Iterable[object]) -> float:
    """The CPU time of each step but the first, which warms up."""
    steps = iter(steps)
    next(steps)
    start = time.process_time()
    count = sum(1 for _ in steps)
    return 1000 * (time.process_time() - start) / count


def in_turn(repeats: int, *measures: Callable[[], float]) -> list[list[float]]:
    """Each measure's values. Taking turns lets a busy spell weigh on all of them alike."""
    rounds = [[measure() for measure in measures] for _ in range(repeats)]
    return [list(values) for values in zip(*rounds, strict=True)]


def cpu_seconds(process: Process) -> float:
    """/proc counts in hundredths of a second, and the process's own clock in nanoseconds."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock)):
        raise stopped(process)
    return time.clock_gettime(clock.value)


def megabytes(process: Process) -> float:
    """The proportional set size, which counts a library that processes share only once."""
    rollup = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
    return int(re.findall(r"^Pss: +(\d+) kB", rollup, re.MULTILINE)[0]) * 1024 / 1e6


def python(module: str, *arguments: object) -> list[object]:
    """The command that runs one of our modules, and prints each line at once."""
    return [sys.executable, "-u", "-m", module, *arguments]


@contextmanager
def running(command: Iterable[object], output: IO[str] | None = None) -> Iterator[Process]:
    words = list(map(str, command))
    pipe = subprocess.PIPE
    with subprocess.Popen(
        words, stdin=pipe, stdout=output or pipe, stderr=pipe, text=True
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_TIMEOUT)
            process.kill()


def stopped(process: Process) -> InputError:
    said = process.stderr.read().splitlines() if process.stderr else []
    return InputError(f"a measured process stopped early: {said[-1] if said else process.args!r}")


@contextmanager
def pinned(cores: Set[int]) -> Iterator[None]:
    """Keep this thread to `cores`. What it starts meanwhile keeps to them for good."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
