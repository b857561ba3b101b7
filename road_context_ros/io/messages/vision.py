"""The layout of the vision_msgs types that we use, so that bags need no ROS."""

from rosbags.interfaces.typing import Typesdict
from rosbags.typesys import get_types_from_msg

DETECTIONS_2D = "vision_msgs/msg/Detection2DArray"
DETECTIONS_3D = "vision_msgs/msg/Detection3DArray"

_HEADER = "std_msgs/Header header"
_RESULTS = "ObjectHypothesisWithPose[] results"
# Version 4, which every distro from Humble on has.
_FIELDS = {
    "Point2D": ("float64 x", "float64 y"),
    "Pose2D": ("Point2D position", "float64 theta"),
    "BoundingBox2D": ("Pose2D center", "float64 size_x", "float64 size_y"),
    "BoundingBox3D": ("geometry_msgs/Pose center", "geometry_msgs/Vector3 size"),
    "ObjectHypothesis": ("string class_id", "float64 score"),
    "ObjectHypothesisWithPose": (
        "ObjectHypothesis hypothesis",
        "geometry_msgs/PoseWithCovariance pose",
    ),
    "Detection2D": (_HEADER, _RESULTS, "BoundingBox2D bbox", "string id"),
    "Detection3D": (_HEADER, _RESULTS, "BoundingBox3D bbox", "string id"),
    "Detection2DArray": (_HEADER, "Detection2D[] detections"),
    "Detection3DArray": (_HEADER, "Detection3D[] detections"),
}


def vision_types() -> Typesdict:
    types = {}
    for name, fields in _FIELDS.items():
        types.update(get_types_from_msg("\n".join(fields), f"vision_msgs/msg/{name}"))
    return types
