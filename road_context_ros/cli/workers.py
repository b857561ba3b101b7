"""Running jobs here, in several processes, or on a Dask cluster. A failure stops only its own."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, TypeAlias

from tqdm import tqdm

from road_context_ros.cli.guard import describe
from road_context_ros.cli.job import Job
from road_context_ros.core.errors import InputError, error_context

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10
CLEAN_UP_SECONDS = 2


class JobOutput(NamedTuple):
    """What a job in another process would have printed."""

    succeeded: bool
    lines: list[str]
    messages: list[tuple[int, str]]


Submit: TypeAlias = Callable[[Job], "Future[JobOutput]"]


def run_jobs(jobs: Sequence[Job], *, processes: int, scheduler: str | None, titles: bool) -> int:
    """Print what each job says, in the order of the jobs, and count those that failed."""
    say: Callable[[str], None] = tqdm.write if sys.stdout.isatty() else print
    with _workers(processes, scheduler) as submit:
        futures = deque(map(submit, jobs) if submit else ())
        failures = 0
        for job in jobs:
            if titles:
                say(str(job.input))
            work = partial(_relay, futures.popleft(), say) if submit else partial(_run, job, say)
            failures += not _attempt(job, work)
        return failures


def _run(job: Job, say: Callable[[str], None], *, alone: bool = True) -> bool:
    job.run(say, alone=alone)
    return True


def _attempt(job: Job, work: Callable[[], bool]) -> bool:
    try:
        return work()
    except BrokenPipeError:
        raise
    except (InputError, OSError) as error:
        log.error("road-context: %s", error)
    except Exception as error:
        log.error("road-context: %s: %s", job.input, describe(error))
    return False


def _relay(future: "Future[JobOutput]", say: Callable[[str], None]) -> bool:
    outcome = future.result()
    for line in outcome.lines:
        say(line)
    for level, message in outcome.messages:
        log.log(level, "%s", message)
    return outcome.succeeded


class _Listener(logging.Handler):
    """Keeps the messages of one thread, as a Dask worker may run several jobs at once."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[tuple[int, str]] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages.append((record.levelno, record.getMessage()))


def _run_elsewhere(job: Job) -> JobOutput:
    ours, listener, lines = logging.getLogger("road_context_ros"), _Listener(), list[str]()
    ours.setLevel(logging.INFO)
    ours.addHandler(listener)
    try:
        succeeded = _attempt(job, partial(_run, job, lines.append, alone=False))
    finally:
        ours.removeHandler(listener)
    return JobOutput(succeeded, lines, listener.messages)


@contextmanager
def _workers(processes: int, scheduler: str | None) -> Iterator[Submit | None]:
    if scheduler:
        with _cluster(scheduler) as submit:
            yield submit
    elif processes > 1:
        with _local_processes(processes) as submit:
            yield submit
    else:
        yield None


@contextmanager
def _cluster(address: str) -> Iterator[Submit]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    with error_context(address, ValueError):
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    with client:
        if not client.nthreads():
            log.warning("%s: has no workers yet; waiting for one", address)
        yield partial(client.submit, _run_elsewhere, pure=False)


@contextmanager
def _local_processes(count: int) -> Iterator[Submit]:
    """A process for each job, because one that crashes in a shared pool takes the pool with it."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    others = set(context.active_children())

    def isolated(job: Job) -> JobOutput:
        with ProcessPoolExecutor(1, context, _end_with_parent) as pool:
            return pool.submit(_run_interruptibly, job).result()

    with ThreadPoolExecutor(count) as threads:
        try:
            yield lambda job: threads.submit(isolated, job)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for worker in set(context.active_children()) - others:
                worker.terminate()


def _end_with_parent() -> None:
    """A parent that is killed outright cannot end its workers, so each watches for that."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(CLEAN_UP_SECONDS)
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _run_interruptibly(job: Job) -> JobOutput:
    # The parent hears Ctrl-C, and ends its workers by a signal that lets them clear their drafts.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _run_elsewhere(job)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
