"""What the launch files share."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml
from launch.actions import DeclareLaunchArgument, SetEnvironmentVariable
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from road_context_ros.camera.extrinsics import CameraParameters
from road_context_ros.core.errors import error_context
from road_context_ros.core.streams import FRONT, FRONT_INFO, Stream, camera_info_beside
from road_context_ros.nodes.dds import large_image_environment
from road_context_ros.nodes.installed import PACKAGE, anchor_arguments, rviz_arguments, shared_file
from road_context_ros.nodes.options import TRANSPORTS
from road_context_ros.registry import nodes_for

FROM_FILE = ". Empty leaves it to params_file"


def switch(name: str, default: bool | None, description: str) -> Any:
    """With no default, it is a parameter that the file decides unless the argument is given."""
    choices = ["true", "false", "True", "False"]
    if default is None:
        return argument(name, "", description + FROM_FILE, choices=["", *choices])
    return argument(name, str(default).lower(), description, choices=choices)


def argument(name: str, default: object, description: str, **more: Any) -> Any:
    return DeclareLaunchArgument(name, default_value=str(default), description=description, **more)


def preamble(streams: Iterable[Stream], *, use_sim_time: bool = False) -> list[Any]:
    """The arguments that every launch file has, and the profile for large images."""
    return [
        argument("namespace", "", "Moves every node and topic"),
        argument("params_file", shared_file("config", "params.yaml"), "The nodes' parameters"),
        switch("use_sim_time", use_sim_time or None, "Follow /clock"),
        switch("autostart", None, "Become active without a lifecycle manager"),
        switch("use_respawn", not use_sim_time, "Start a node again if it dies"),
        argument("log_level", "info", "The nodes' log level"),
        argument(
            "transport",
            "",
            f"Which of a camera's topics to read{FROM_FILE}",
            choices=["", *TRANSPORTS],
        ),
        switch("rviz", False, "Open RViz"),
        argument("base_frame", "", f"The frame of the results, the markers and RViz{FROM_FILE}"),
        *map(_topic_argument, streams),
        *(SetEnvironmentVariable(*variable) for variable in large_image_environment().items()),
    ]


def _topic_argument(stream: Stream) -> Any:
    if stream is FRONT_INFO:
        about = "The front camera's CameraInfo. Empty for the camera_info beside front_topic"
        return argument(f"{stream.name}_topic", "", about)
    return argument(f"{stream.name}_topic", stream.topic, f"The {stream.name} input")


def _topic(context: Any, stream: Stream) -> str:
    topic = chosen(context, f"{stream.name}_topic")
    if stream is FRONT_INFO and not topic:
        return camera_info_beside(_topic(context, FRONT))
    return topic


def chosen(context: Any, name: str) -> str:
    return str(LaunchConfiguration(name).perform(context))


def is_on(context: Any, name: str) -> bool:
    return chosen(context, name).lower() == "true"


def given(context: Any, **kinds: type) -> dict[str, Any]:
    """Those of the named arguments that are not empty, each as its type."""
    return {
        name: is_on(context, name) if kind is bool else kind(chosen(context, name))
        for name, kind in kinds.items()
        if chosen(context, name)
    }


def node(
    context: Any,
    name: str,
    streams: Iterable[Stream],
    own: dict[str, Any] | None = None,
    **more: Any,
) -> Any:
    """One of our nodes. The launch arguments that are given win over the parameter file."""
    values = given(context, use_sim_time=bool, autostart=bool, transport=str, base_frame=str)
    values |= own or {}
    return Node(
        package=PACKAGE,
        executable=name,
        # With a full name, launch sets our values for this node. Under /** they would lose to
        # a section of the file that names it.
        name=name,
        namespace=chosen(context, "namespace"),
        parameters=[
            chosen(context, "params_file"),
            # Typed, or launch would read a file named 2024 as a number.
            {key: ParameterValue(value, value_type=type(value)) for key, value in values.items()},
        ],
        remappings=[(stream.topic, _topic(context, stream)) for stream in streams],
        ros_arguments=["--log-level", chosen(context, "log_level")],
        output="screen",
        **({"respawn": is_on(context, "use_respawn"), "respawn_delay": 2.0} | more),
    )


def from_file(context: Any, name: str) -> dict[str, Any]:
    """What params_file gives the node `name`, for the choices that are made before it starts."""

    def values(tree: dict[str, Any], section: str) -> Iterator[tuple[str, Any]]:
        for key, branch in tree.items():
            if key != "ros__parameters":
                yield from values(branch, key)
            elif section.rpartition("/")[2] in (name, "*", "**"):
                yield from branch.items()

    path = Path(chosen(context, "params_file"))
    with error_context(path, yaml.YAMLError, AttributeError):
        return dict(values(yaml.safe_load(path.read_bytes()) or {}, ""))


def stack(context: Any, tasks: Iterable[str], streams: Iterable[Stream]) -> list[Any]:
    """The nodes for `tasks`, the visualizer, and RViz if it is asked for."""
    nodes = [node(context, name, streams) for name in (*nodes_for(tasks), "visualizer")]
    if not is_on(context, "rviz"):
        return nodes
    in_file = from_file(context, "visualizer").get("base_frame", CameraParameters.base_frame)
    frame = chosen(context, "base_frame") or in_file
    namespace = chosen(context, "namespace") or None
    viewers = [
        ("tf2_ros", "static_transform_publisher", anchor_arguments(frame)),
        ("rviz2", "rviz2", rviz_arguments(frame)),
    ]
    return nodes + [
        Node(package=package, executable=name, arguments=arguments, namespace=namespace)
        for package, name, arguments in viewers
    ]
