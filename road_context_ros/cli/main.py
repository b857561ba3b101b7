"""Road type, vehicles, lane, snow narrowing, driver state and vehicle passages, from files."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from road_context_ros.cli.guard import guarded
from road_context_ros.core.process_tuning import keep_blas_to_one_thread, reuse_frame_memory
from road_context_ros.core.version import VERSION

COMMANDS = {
    "inspect": "say what a recording holds, and what can run on it",
    "process": "run the tasks over recordings",
    "predict": "judge single files",
    "sample": "pick frames to label",
    "train": "adapt or train a model",
    "evaluate": "score a model",
    "bench": "time the tasks beside their baselines",
}


def main(arguments: Sequence[str] | None = None) -> int:
    return guarded(lambda: _run(sys.argv[1:] if arguments is None else arguments), "road-context")


def _run(arguments: Sequence[str]) -> int:
    if "train" not in arguments[:1]:
        keep_blas_to_one_thread()
        reuse_frame_memory()
    parser = argparse.ArgumentParser(prog="road-context", description=__doc__)
    parser.add_argument("--version", action="version", version=VERSION)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if name in arguments[:1]:  # The others' libraries are not worth waiting for.
            module = import_module(f"road_context_ros.cli.{name}")
            module.add_arguments(command)
            command.description = module.__doc__
            command.set_defaults(run=module.run)
    options = parser.parse_args(arguments)
    return int(options.run(options))
