"""How a command ends: one line for an error, and nothing for Ctrl-C."""

import logging
import os
import signal
import sys
import traceback
from collections.abc import Callable

from road_context_ros.core.errors import InputError

DEBUG = "ROAD_CONTEXT_DEBUG"


def describe(error: Exception) -> str:
    """One line, also for an error that was not foreseen."""
    if isinstance(error, InputError | OSError):
        return str(error)
    if os.environ.get(DEBUG):
        traceback.print_exception(error)
    return (
        f"unexpected {type(error).__name__}: {' '.join(str(error).split())} ({DEBUG}=1 shows where)"
    )


def guarded(command: Callable[[], int], name: str) -> int:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("road_context_ros").setLevel(logging.INFO)
    # Unwind as for Ctrl-C, so that no half-written output stays.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return int(command())
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except ModuleNotFoundError as error:
        cause = f"{sys.executable} has no module {error.name}; see docs/install.md"
    except Exception as error:
        cause = describe(error)
    print(f"{name}: {cause}", file=sys.stderr)
    return 1
