"""Our declarations as ROS parameters."""

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from road_context_ros.core.parameters import (
    Declaration,
    Parameters,
    likely_meant,
    unknown_parameter,
)
from road_context_ros.nodes.options import FrontCameraOptions, PlayerOptions, VisualizerOptions
from road_context_ros.registry import SHARED_PARAMETERS, SYNONYMS, TASKS, declarations

P = TypeVar("P", bound=Parameters)
SHARED_NAMES = {
    *SHARED_PARAMETERS,
    *FrontCameraOptions.declarations(),
    *VisualizerOptions.declarations(),
    *PlayerOptions.declarations(),
}


def declare(
    node: Node, wanted: Mapping[str, Declaration], *, read_only: bool = False
) -> dict[str, Any]:
    """Declare each parameter, and give its checked value."""
    values = {}
    for name, declaration in wanted.items():
        # Typed dynamically so that 5 serves for 5.0. `checked` refuses any other type.
        loose = ParameterDescriptor(dynamic_typing=True)
        given = node.declare_parameter(name, declaration.default, loose).value
        if isinstance(declaration.default, str) and type(given) is int:
            given = str(given)  # `lane_id:=3` is parsed as a number.
        elif isinstance(declaration.default, str) and isinstance(given, list):
            given = ",".join(map(str, given))  # `tasks: [vehicles, lane]`
        values[name] = declaration.checked(name, given)
        node.undeclare_parameter(name)
        descriptor = _descriptor(declaration, read_only)
        node.declare_parameter(name, values[name], descriptor, ignore_override=True)
    return values


def declare_given(
    node: Node, wanted: Mapping[str, Declaration], *, read_only: bool = False
) -> dict[str, Any]:
    """Declare each parameter, under its synonym too, and give only the values that the user set."""
    synonyms = {old: name for old, name in SYNONYMS.items() if name in wanted}
    every = {**wanted, **{old: wanted[name] for old, name in synonyms.items()}}
    values = declare(node, every, read_only=read_only)
    given = {name: value for name, value in values.items() if name in _overrides(node)}
    for old in synonyms.keys() & given.keys():
        name, value = synonyms[old], given.pop(old)
        if given.get(name, wanted[name].default) == wanted[name].default:
            given[name] = value
    return given


def declare_part(node: Node, task: str, part: type[P]) -> P:
    """Some of a task's parameters, under their usual names, for a node that reads its input."""
    named = {f"{task}.{name}": declared for name, declared in part.declarations().items()}
    values = declare(node, named, read_only=True)
    return part(**{name.removeprefix(f"{task}."): value for name, value in values.items()})


def misspelt_parameters(node: Node, tasks: Collection[str]) -> list[str]:
    """A notice for each name that `node` was given, that looks like ours and is not.

    One file may serve a whole robot, so a name that is unlike any of ours is only logged. Names
    under a task that is not in `tasks` are left to that task's node.
    """
    known = {*node.get_parameters_by_prefix(""), *SHARED_NAMES}
    skipped = ("qos_overrides.", *(f"{task}." for task in TASKS if task not in tasks))
    unknown = sorted(n for n in _overrides(node) - known if not n.startswith(skipped))
    if unknown:
        known.update(declarations())
    misspelt = [n for n in unknown if n.partition(".")[0] in tasks or likely_meant(n, known)]
    if foreign := [name for name in unknown if name not in misspelt]:
        node.get_logger().info(f"ignoring parameters that are not ours: {', '.join(foreign)}")
    return [unknown_parameter(name, known) for name in misspelt]


def _overrides(node: Node) -> set[str]:
    return set(node._parameter_overrides)  # rclpy has no public list of what it was given.


def _descriptor(declaration: Declaration, read_only: bool) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        type=Parameter.Type.from_parameter_value(declaration.default).value,
        description=declaration.description,
        additional_constraints=", ".join(declaration.choices),
        read_only=read_only,
        dynamic_typing=isinstance(declaration.default, float),
    )
    if declaration.limits:
        low, high = declaration.limits
        if isinstance(declaration.default, float):
            span = FloatingPointRange(from_value=float(low), to_value=float(high))
            descriptor.floating_point_range = [span]
        else:
            descriptor.integer_range = [
                IntegerRange(from_value=int(low), to_value=int(high), step=1)
            ]
    return descriptor
