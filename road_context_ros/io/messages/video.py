"""The messages that carry H.264 and H.265."""

import re

from rosbags.interfaces.typing import Typesdict
from rosbags.typesys import get_types_from_msg

from road_context_ros.core.streams import COMPRESSED_VIDEO, FFMPEG_PACKET

FIELDS = {
    FFMPEG_PACKET: "std_msgs/Header header, int32 width, int32 height, string encoding, "
    "uint64 pts, uint8 flags, bool is_bigendian, uint8[] data",
    COMPRESSED_VIDEO: "builtin_interfaces/Time timestamp, string frame_id, uint8[] data, "
    "string format",
}
# Publishers name the codec or their encoder: h264, H.264, libx264, hevc_nvenc.
CODECS = {"h264": re.compile(r"264|\bavc", re.I), "hevc": re.compile(r"265|hevc|hvc1", re.I)}


def video_types() -> Typesdict:
    """Described here, so that a bag is read without their packages."""
    types: Typesdict = {}
    for name, fields in FIELDS.items():
        types |= get_types_from_msg(fields.replace(", ", "\n"), name)
    return types


def codec_of(encoding: str) -> str:
    """FFmpeg's name for the video codec of a message's format text; empty for any other."""
    return next((name for name, words in CODECS.items() if words.search(encoding)), "")
