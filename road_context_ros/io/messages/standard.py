"""Results as the standard messages that planners and other perception packages read."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from road_context_ros.core.results import Lane, Result, Vehicle, Vehicles
from road_context_ros.core.streams import POINT_CLOUD
from road_context_ros.core.types import Array
from road_context_ros.io.messages.radar import cloud_message
from road_context_ros.io.messages.serialization import SerializedMessage, build, header_message
from road_context_ros.io.messages.vision import DETECTIONS_2D, DETECTIONS_3D

PATH = "nav_msgs/msg/Path"
# Metres.
PATH_STEP, MAX_PATH_LENGTH = 0.5, 40.0
OUTLINE_STEP, MAX_OUTLINE_SIDE = 0.1, 25.0
OUTLINE_HEIGHT = 0.3
"""Within the band of heights that costmaps and collision monitors usually keep."""
HEIGHT_ERROR = 0.15
"""The standard deviation of a height, as a fraction of it."""
# Square radians. A body is taken to stand level, and its yaw is not measured.
TILT_VARIANCE, YAW_VARIANCE = 0.1**2, math.pi**2 / 3


class DerivedTopic(NamedTuple):
    """A topic that restates one kind of result. `convert` gives None for no message."""

    topic: str
    type_name: str
    source: type[Result]
    convert: Callable[[Any], Any]

    def write(self, result: Result) -> SerializedMessage | None:
        message = self.convert(result) if isinstance(result, self.source) else None
        return None if message is None else SerializedMessage.of(message)


def standard_messages(result: Result) -> Iterator[tuple[str, SerializedMessage]]:
    """Each standard topic that `result` feeds, and its message."""
    for derived in STANDARD_TOPICS:
        if serialized := derived.write(result):
            yield derived.topic, serialized


def centre_path(lane: Lane) -> Any:
    """From beside the base frame to as far as the lane is seen. Empty with no lane."""
    header, poses = header_message(lane.stamp, lane.frame_id), []
    if lane.valid:
        seen = max((point.x for point in (*lane.left.points, *lane.right.points)), default=0.0)
        slope = -math.tan(lane.heading)
        for x in np.arange(0, min(seen, MAX_PATH_LENGTH) + PATH_STEP / 2, PATH_STEP).tolist():
            y = -lane.offset + slope * x + lane.curvature * x * x / 2
            pose = _pose(x, y, 0.0, math.atan(slope + lane.curvature * x))
            poses.append(build("geometry_msgs/msg/PoseStamped", header=header, pose=pose))
    return build(PATH, header=header, poses=poses)


def obstacle_cloud(result: Vehicles) -> Any:
    """Each road user's outline. An empty cloud means a clear road, so a blind camera has none."""
    if result.status:
        return None
    outline = np.concatenate([np.empty(0), *map(_outline, _on_road(result))])
    columns = {"x": outline.real, "y": outline.imag, "z": np.full(len(outline), OUTLINE_HEIGHT)}
    return cloud_message(header_message(result.stamp, result.frame_id), columns)


def detections_2d(result: Vehicles) -> Any:
    if result.status:
        return None
    header, detections = header_message(result.stamp, result.image_frame_id), []
    for vehicle in result.vehicles:
        left, top, right, bottom = vehicle.box
        middle = build("vision_msgs/msg/Point2D", x=(left + right) / 2, y=(top + bottom) / 2)
        box = build(
            "vision_msgs/msg/BoundingBox2D",
            center=build("vision_msgs/msg/Pose2D", position=middle, theta=0.0),
            size_x=right - left,
            size_y=bottom - top,
        )
        unset = _hypothesis(vehicle, _pose(0.0, 0.0, 0.0, 0.0), np.zeros((6, 6)))
        detections.append(_detection("Detection2D", header, vehicle, unset, box))
    return build(DETECTIONS_2D, header=header, detections=detections)


def detections_3d(result: Vehicles) -> Any:
    if result.status:
        return None
    header, detections = header_message(result.stamp, result.frame_id), []
    for vehicle in _on_road(result):
        length = _length(vehicle)
        centre = _to_base(vehicle, np.array(length / 2)).item()
        pose = _pose(centre.real, centre.imag, vehicle.height / 2, vehicle.facing)
        size = build("geometry_msgs/msg/Vector3", x=length, y=vehicle.width, z=vehicle.height)
        box = build("vision_msgs/msg/BoundingBox3D", center=pose, size=size)
        xx, xy, yy = vehicle.covariance
        zz = (HEIGHT_ERROR * vehicle.height / 2) ** 2
        covariance = np.diag([xx, yy, zz, TILT_VARIANCE, TILT_VARIANCE, YAW_VARIANCE])
        covariance[0, 1] = covariance[1, 0] = xy
        hypothesis = _hypothesis(vehicle, pose, covariance)
        detections.append(_detection("Detection3D", header, vehicle, hypothesis, box))
    return build(DETECTIONS_3D, header=header, detections=detections)


STANDARD_TOPICS = (
    DerivedTopic(f"{Lane.topic}/centre", PATH, Lane, centre_path),
    DerivedTopic("road_context/obstacles", POINT_CLOUD, Vehicles, obstacle_cloud),
    DerivedTopic("road_context/detections", DETECTIONS_2D, Vehicles, detections_2d),
    DerivedTopic("road_context/detections_3d", DETECTIONS_3D, Vehicles, detections_3d),
)


def _on_road(result: Vehicles) -> list[Vehicle]:
    return [v for v in result.vehicles if math.isfinite(v.position.x + v.position.y + v.width)]


def _length(vehicle: Vehicle) -> float:
    return vehicle.length if math.isfinite(vehicle.length) else vehicle.width


def _to_base(vehicle: Vehicle, points: Array) -> Array:
    """Complex points: from the middle of the near side, into the body and to its left."""
    near = complex(vehicle.position.x, vehicle.position.y)
    return np.asarray(near + points * np.exp(1j * vehicle.facing))


def _outline(vehicle: Vehicle) -> Array:
    length, width = (min(side, MAX_OUTLINE_SIDE) for side in (_length(vehicle), vehicle.width))
    along = np.linspace(0, length, 2 + int(length / OUTLINE_STEP))
    across = 1j * np.linspace(-width / 2, width / 2, 2 + int(width / OUTLINE_STEP))
    sides = [across, across + length, along[1:-1] + across[0], along[1:-1] + across[-1]]
    return _to_base(vehicle, np.concatenate(sides))


def _pose(x: float, y: float, z: float, yaw: float) -> Any:
    half = yaw / 2
    return build(
        "geometry_msgs/msg/Pose",
        position=build("geometry_msgs/msg/Point", x=x, y=y, z=z),
        orientation=build(
            "geometry_msgs/msg/Quaternion", x=0.0, y=0.0, z=math.sin(half), w=math.cos(half)
        ),
    )


def _hypothesis(vehicle: Vehicle, pose: Any, covariance: Array) -> Any:
    named = {"class_id": vehicle.label.text, "score": vehicle.score}
    return build(
        "vision_msgs/msg/ObjectHypothesisWithPose",
        hypothesis=build("vision_msgs/msg/ObjectHypothesis", **named),
        pose=build(
            "geometry_msgs/msg/PoseWithCovariance", pose=pose, covariance=covariance.ravel()
        ),
    )


def _detection(kind: str, header: Any, vehicle: Vehicle, hypothesis: Any, box: Any) -> Any:
    fields = {"header": header, "results": [hypothesis], "bbox": box, "id": str(vehicle.track_id)}
    return build(f"vision_msgs/msg/{kind}", **fields)
