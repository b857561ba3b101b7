"""What the launch files share."""

from collections.abc import Iterable
from typing import Any

from launch.actions import DeclareLaunchArgument, SetEnvironmentVariable
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from road_context_ros.core.streams import FRONT, FRONT_INFO, Stream, camera_info_beside
from road_context_ros.nodes.dds import large_image_environment
from road_context_ros.nodes.installed import PACKAGE, anchor_arguments, rviz_arguments, shared_file
from road_context_ros.nodes.options import TRANSPORTS
from road_context_ros.registry import nodes_for


def switch(name: str, default: bool, description: str) -> Any:
    choices = ["true", "false", "True", "False"]
    return DeclareLaunchArgument(
        name, default_value=str(default).lower(), description=description, choices=choices
    )


def argument(name: str, default: object, description: str, **more: Any) -> Any:
    return DeclareLaunchArgument(name, default_value=str(default), description=description, **more)


def preamble(streams: Iterable[Stream], *, use_sim_time: bool = False) -> list[Any]:
    """The arguments that every launch file has, and the profile for large images."""
    return [
        argument("namespace", "", "Moves every node and topic"),
        argument("params_file", shared_file("config", "params.yaml"), "The nodes' parameters"),
        switch("use_sim_time", use_sim_time, "Follow /clock"),
        switch("autostart", True, "Become active without a lifecycle manager"),
        switch("use_respawn", not use_sim_time, "Start a node again if it dies"),
        argument("log_level", "info", "The nodes' log level"),
        argument("transport", "auto", "Which of a camera's topics to read", choices=TRANSPORTS),
        switch("rviz", False, "Open RViz"),
        argument("base_frame", "base_link", "The frame that RViz and the markers use"),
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


def node(
    context: Any,
    name: str,
    streams: Iterable[Stream],
    own: dict[str, Any] | None = None,
    **more: Any,
) -> Any:
    """One of our nodes. Launch arguments win over the parameter file."""
    values: dict[str, Any] = {key: is_on(context, key) for key in ("use_sim_time", "autostart")}
    values |= {key: chosen(context, key) for key in ("transport", "base_frame")} | (own or {})
    return Node(
        package=PACKAGE,
        executable=name,
        namespace=chosen(context, "namespace") or None,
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


def stack(context: Any, tasks: Iterable[str], streams: Iterable[Stream]) -> list[Any]:
    """The nodes for `tasks`, the visualizer, and RViz if it is asked for."""
    nodes = [node(context, name, streams) for name in (*nodes_for(tasks), "visualizer")]
    if not is_on(context, "rviz"):
        return nodes
    frame, namespace = chosen(context, "base_frame"), chosen(context, "namespace") or None
    viewers = [
        ("tf2_ros", "static_transform_publisher", anchor_arguments(frame)),
        ("rviz2", "rviz2", rviz_arguments(frame)),
    ]
    return nodes + [
        Node(package=package, executable=name, arguments=arguments, namespace=namespace)
        for package, name, arguments in viewers
    ]
