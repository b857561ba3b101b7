"""What a run is to measure, and on which images."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from road_context_ros.core.errors import InputError
from road_context_ros.core.results import Road
from road_context_ros.core.stamps import nanoseconds
from road_context_ros.core.streams import FRONT
from road_context_ros.core.types import Array
from road_context_ros.io.camera_frames import camera_frames
from road_context_ros.io.videos import video_writer
from road_context_ros.scenery.cabin import render_cabin
from road_context_ros.scenery.road import Scene, render_road

SIZES = {"480p": (640, 480), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
FPS = 30
IMAGES = 16


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A run's options, and the images that it uses."""

    folder: Path
    """For files that the run makes."""
    own_video: Path | None
    peer: Path | None
    """An ONNX network to time beside the front tasks."""
    repeats: int
    seconds: float
    """Of video, in each repeat."""
    tasks: Sequence[str]
    sizes: Sequence[str]

    @property
    def frames(self) -> int:
        """One more than `seconds` holds, to warm up on."""
        return max(round(self.seconds * FPS), 1) + 1

    @cached_property
    def video(self) -> Path:
        if self.own_video:
            return self.own_video
        path = self.folder / "simulated.mp4"
        with video_writer(path) as write:
            for index in range(max(self.frames, IMAGES)):
                road = render_road(Scene(Road.HIGHWAY), 0.8 * index, SIZES["720p"])
                write(nanoseconds(index / FPS), road)
        return path

    @cached_property
    def road(self) -> list[Array]:
        frames = islice(camera_frames(self.video, FRONT, {}), IMAGES)
        if len(images := [frame.image().bgr for frame in frames]) < IMAGES:
            raise InputError(f"{self.video}: has under {IMAGES} frames")
        return images

    @cached_property
    def cabin(self) -> list[Array]:
        return [render_cabin("texting_right", index / FPS) for index in range(IMAGES)]
