"""Arguments and output that the commands share."""

import json
import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import cv2

from road_context_ros.cli.params_file import read_params_file
from road_context_ros.core.errors import InputError
from road_context_ros.core.notices import Notices
from road_context_ros.core.parameters import Value
from road_context_ros.core.streams import STREAMS
from road_context_ros.inference.model_folder import task_of
from road_context_ros.io.messages.results import plain
from road_context_ros.registry import TASKS, Configuration, declaration_of

TOPIC_FLAGS = ("front", "cabin", "radar")
BOOLEANS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ArgumentTypeError(f"{text} is not above zero")
    return float(text)


def count(text: str) -> int:
    positive(text)
    return int(text)


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.removesuffix(":"), value


def add_task(parser: ArgumentParser) -> None:
    parser.add_argument("task", choices=TASKS, metavar="TASK", help=", ".join(TASKS))


def add_overwrite(parser: ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")


def add_show_cabin(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--show-cabin", action="store_true", help="include cabin pictures, which are personal"
    )


def add_reading(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--fps", type=positive, default=0.0, help="the rate of an image folder or a bare stream"
    )
    for name in TOPIC_FLAGS:
        parser.add_argument(f"--{name}", metavar="TOPIC", help=f"the bag's {name} topic")
    parser.add_argument(
        "--topic",
        type=assignment,
        action="append",
        default=[],
        metavar="INPUT=TOPIC",
        help=f"the bag's topic for any of {', '.join(STREAMS)}",
    )


def named_topics(options: Namespace) -> dict[str, str]:
    flagged = {name: topic for name in TOPIC_FLAGS if (topic := getattr(options, name))}
    return flagged | dict(options.topic)


def check_apart(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    held = {folder for path in inputs for folder in (path.resolve(), *path.resolve().parents)}
    for output in outputs:
        if output.resolve() in held:
            raise InputError(f"{output}: is an input, or holds one; write somewhere else")


def short_name(path: Path) -> str:
    """What an input's outputs are named after. A dot in a folder's name starts no suffix."""
    return path.resolve().name if path.is_dir() else path.stem


def check_names_differ(inputs: Iterable[Path]) -> None:
    name, uses = Counter(map(short_name, inputs)).most_common(1)[0]
    if uses > 1:
        raise InputError(f"two inputs are named {name}, so their outputs would clash")


def add_parameters(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a model folder, in place of its task's default",
    )
    parser.add_argument("--params-file", type=Path, metavar="YAML", help="the nodes' parameters")
    parser.add_argument(
        "--set",
        type=assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="one parameter, such as road_type.rate=10",
    )


def configure(options: Namespace, notices: Notices | None = None) -> Configuration:
    """What is ignored in a parameter file is logged, and added to `notices`."""
    notices, values = notices or Notices(), {}
    if options.params_file:
        values = read_params_file(options.params_file, notices)
    notices.log_as("road-context")
    for name, text in options.set:
        values[name] = _parse_value(text, declaration_of(name).default)
    for folder in options.model:
        values[f"{getattr(options, 'task', None) or task_of(folder)}.model"] = str(folder)
    configuration = Configuration(values)
    cv2.setNumThreads(configuration.runtime.threads)
    return configuration


def _parse_value(text: str, default: Value) -> Value:
    """Text that is not of the default's type is passed on, to be refused by name."""
    if isinstance(default, bool):
        return BOOLEANS.get(text.strip().lower(), text)
    try:
        return type(default)(text)
    except ValueError:
        return text


def print_json(value: object, *, indent: int | None = None) -> None:
    print(json.dumps(plain(value), indent=indent))
