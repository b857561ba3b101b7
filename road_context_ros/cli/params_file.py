"""A ROS 2 parameter file, read as our nodes would read it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.notices import Notices, listed
from road_context_ros.core.parameters import Declaration, Value, likely_meant, unknown_parameter
from road_context_ros.nodes.options import FrontCameraOptions, PlayerOptions, VisualizerOptions
from road_context_ros.registry import SYNONYMS, TASKS, declarations, nodes_for

OUR_NODES = {*TASKS, *nodes_for(TASKS), "visualizer", "player"}
WILDCARDS = {"*", "**"}
NODE_PARAMETERS = {
    "use_sim_time",
    *FrontCameraOptions.declarations(),
    *PlayerOptions.declarations(),
    *VisualizerOptions.declarations(),
}
"""They set up a node, and do not change its results."""


def read_params_file(path: Path, notices: Notices) -> dict[str, Value]:
    """The tasks' parameters. A node's own section wins over a wildcard's."""
    known, values, others = declarations(), dict[str, Value](), []
    with error_context(path, yaml.YAMLError, ValueError, RecursionError):
        sections = _read_sections(path)
        for node in sorted(sections, key=lambda node: _base_name(node) not in WILDCARDS):
            given = sections[node]
            # A node of ours that was renamed is known by its tasks' parameters.
            renamed = any("." in name and name in known.keys() | SYNONYMS for name in given)
            if not (renamed or _base_name(node) in OUR_NODES | WILDCARDS):
                others.append(node)
                continue
            for typed, value in given.items():
                name = SYNONYMS.get(typed, typed)
                if name in known:
                    checked = _checked(known[name], name, value)
                    if values.get(name, checked) != checked:
                        notices.add(f"{path.name} sets {name} twice; using {value!r} of {node}")
                    values[name] = checked
                elif name not in NODE_PARAMETERS and not name.startswith("qos_overrides."):
                    names = [*known, *NODE_PARAMETERS]
                    if likely_meant(name, names) or _base_name(node) not in WILDCARDS:
                        notices.add(f"{path.name}: {unknown_parameter(name, names)}")
                    else:
                        others.append(name)
    if others:
        notices.add(f"{path.name}: left out, as not ours: {listed(others, 20)}")
    return values


def _checked(declaration: Declaration, name: str, value: Any) -> Any:
    if isinstance(declaration.default, str) and type(value) is int:
        value = str(value)  # As in `lane_id: 3`.
    if isinstance(declaration.default, float) and isinstance(value, str):
        with error_context(name, ValueError):
            value = float(value)  # ROS reads 1e-3 as a number, and PyYAML as text.
    return declaration.checked(name, value)


def _read_sections(path: Path) -> dict[str, dict[str, Any]]:
    """Each node's parameters by their dotted names."""
    sections: dict[str, dict[str, Any]] = {}
    for keys, value in _flatten(yaml.safe_load(path.read_bytes())):
        if "ros__parameters" not in keys:
            raise InputError(f"has no ros__parameters above {'.'.join(keys) or 'anything'}")
        at = keys.index("ros__parameters")
        section = sections.setdefault("/".join(keys[:at]) or "/**", {})
        if name := ".".join(keys[at + 1 :]):
            section[name] = value
    return sections


def _flatten(tree: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if not isinstance(tree, dict):
        yield keys, tree
        return
    for key, branch in tree.items():
        yield from _flatten(branch, (*keys, str(key)))


def _base_name(node: str) -> str:
    return node.rpartition("/")[2]
