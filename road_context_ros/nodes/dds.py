"""The Fast DDS profile that large best-effort images need."""

import os
from pathlib import Path

from road_context_ros.nodes.installed import shared_file

PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")


def profile_path() -> Path:
    return shared_file("config", "fastdds_large_images.xml")


def large_image_environment() -> dict[str, str]:
    """The variables that select our profile, unless the user has set up DDS their own way."""
    own_setup = (
        any(name in os.environ for name in (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS"))
        or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists()
        or Path("DEFAULT_FASTDDS_PROFILES.xml").exists()
        # Humble keeps to loopback with a restricted UDP transport, which ours would bypass.
        or os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    )
    return {} if own_setup else {_profile_variable(): str(profile_path())}


def large_image_advice(rmw: str) -> str:
    """What to do when large best-effort images are lost, under the middleware named `rmw`."""
    if rmw.startswith("rmw_fastrtps"):
        return (
            "Fast DDS loses large best-effort images, so make the camera's publisher reliable, or "
            f"start it with {_profile_variable()}={profile_path()}"
        )
    return (
        "large best-effort images are easily lost, so make the camera's publisher reliable, or "
        f"enlarge the receive buffers of {rmw}"
    )


def _profile_variable() -> str:
    renamed = os.environ.get("ROS_DISTRO", "jazzy") > "jazzy"  # Fast DDS 3 came with Kilted.
    return PROFILE_VARIABLES[not renamed]
