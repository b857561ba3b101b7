"""The inputs that tasks listen to, and their default topics."""

from dataclasses import dataclass

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
FFMPEG_PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
COMPRESSED_VIDEO = "foxglove_msgs/msg/CompressedVideo"
VIDEO_TYPES = (FFMPEG_PACKET, COMPRESSED_VIDEO)
IMAGE_TYPES = (IMAGE, COMPRESSED_IMAGE, *VIDEO_TYPES)
TRANSPORTS = {"compressed": COMPRESSED_IMAGE, "ffmpeg": FFMPEG_PACKET, "foxglove": COMPRESSED_VIDEO}
"""image_transport's suffixes, and the type that each usually carries."""
POINT_CLOUD = "sensor_msgs/msg/PointCloud2"
SCANS = (POINT_CLOUD, "radar_msgs/msg/RadarScan", "radar_msgs/msg/RadarTracks")
BOOL = ("std_msgs/msg/Bool",)
FLOATS = ("std_msgs/msg/Float64", "std_msgs/msg/Float32")


@dataclass(frozen=True)
class Stream:
    """One input of the tasks, with its default topic and how its samples are treated."""

    name: str
    topic: str
    types: tuple[str, ...]
    """Accepted message types, the usual one first."""
    lossless: bool = False
    """Every sample counts. Otherwise only the newest does."""
    optional: bool = False
    """Side information: a task neither runs on it alone nor takes its time from it."""
    standby: bool = False
    """It may be on a clock of its own, so it sets the time only while nothing else has."""
    lasting: bool = False
    """A sample holds until the next, so it may be published only once, transient local."""

    @property
    def is_camera(self) -> bool:
        return self.types == IMAGE_TYPES


FRONT = Stream("front", "camera/front/image_raw", IMAGE_TYPES)
FRONT_INFO = Stream(
    "camera_info",
    "camera/front/camera_info",
    ("sensor_msgs/msg/CameraInfo",),
    optional=True,
    lasting=True,
)
DETECTIONS = Stream(
    "detections", "camera/front/detections", ("vision_msgs/msg/Detection2DArray",), standby=True
)
TF_STATIC = Stream(
    "tf_static", "/tf_static", ("tf2_msgs/msg/TFMessage",), optional=True, lasting=True
)
CABIN = Stream("cabin", "camera/cabin/image_raw", IMAGE_TYPES)
RADAR = Stream("radar", "radar/points", SCANS, standby=True)
ODOM = Stream("odom", "odom", ("nav_msgs/msg/Odometry",), optional=True)
GPS = Stream("gps", "gps/fix", ("sensor_msgs/msg/NavSatFix",), optional=True)
INDICATOR = Stream("indicator", "turn_indicator", ("std_msgs/msg/UInt8",), optional=True)
"""The direction indicator: 0 off, 1 left, 2 right, as Lane's SIDE constants; 3 is both."""
GATE = Stream("signals", "gate/signals", ("road_context_ros/msg/GateSignals",), lossless=True)
GATE_LOOP = Stream("loop", "gate/loop", BOOL, lossless=True)
GATE_SHIELD = Stream("shield", "gate/shield", BOOL, lossless=True)
GATE_CORRELATION = Stream("correlation", "gate/correlation", BOOL, lossless=True)
GATE_COUPLER = Stream("coupler", "gate/coupler", BOOL, lossless=True)
GATE_INDUCTANCE = Stream("inductance", "gate/inductance", FLOATS, lossless=True)
GATE_CAMERA = Stream("gate_camera", "camera/gate/image_raw", IMAGE_TYPES)

STREAMS = {stream.name: stream for stream in list(globals().values()) if isinstance(stream, Stream)}


def base_topic(image_topic: str) -> str:
    """A camera's topic without its transport's suffix."""
    base, _, suffix = image_topic.rstrip("/").rpartition("/")
    return base if base and suffix in TRANSPORTS else image_topic.rstrip("/")


def camera_info_beside(image_topic: str) -> str:
    """A camera's CameraInfo topic, as image_transport names it."""
    folder, slash, _ = base_topic(image_topic).rpartition("/")
    return f"{folder}{slash}camera_info"
