"""Judge each file on its own, and print a JSON line for it."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tqdm import tqdm

from road_context_ros.cli.options import add_parameters, add_task, configure, print_json
from road_context_ros.core.errors import InputError

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add_task(parser)
    parser.add_argument("files", nargs="+", metavar="FILE")
    add_parameters(parser)


def run(options: Namespace) -> int:
    model = configure(options).model(options.task)
    failed = False
    for file in tqdm(options.files, unit="file", leave=False, delay=2, disable=None):
        try:
            print_json({"file": file} | model.predict_file(Path(file)).to_json())
        except InputError as error:
            log.error("road-context: %s", error)
            failed = True
    return failed
