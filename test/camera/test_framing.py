import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from road_context_ros.api import RoadContext
from road_context_ros.camera.framing import Framer, Framing
from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import DriverAttention, Road
from road_context_ros.core.samples import Calibration, Frame
from road_context_ros.core.status import Status
from road_context_ros.core.streams import CABIN, FRONT, FRONT_INFO
from road_context_ros.core.viewport import Viewport
from road_context_ros.io.messages.samples import read_sample, write_sample
from road_context_ros.io.messages.serialization import SerializedMessage
from road_context_ros.scenery.road import Scene, stage_road
from road_context_ros.scenery.stage import Pose

WIDTH, HEIGHT = 960, 540
# The change to the picture, the camera's roll, and where a pixel goes.
LAYOUTS = {
    "letterbox": (lambda p: np.pad(p, ((90, 90), (0, 0), (0, 0))), 0, lambda x, y: (x, y + 90)),
    "pillarbox": (lambda p: np.pad(p, ((0, 0), (60, 60), (0, 0))), 0, lambda x, y: (x + 60, y)),
    "side by side": (lambda p: np.hstack([p, np.roll(p, -12, 1)]), 0, lambda x, y: (x, y)),
    "stacked": (lambda p: np.vstack([p, np.roll(p, -12, 1)]), 0, lambda x, y: (x, y)),
    "upside down": (lambda p: p[::-1, ::-1], math.pi, lambda x, y: (WIDTH - x, HEIGHT - y)),
    "rolled right": (np.rot90, math.pi / 2, lambda x, y: (y, WIDTH - x)),
    "rolled left": (lambda p: np.rot90(p, -1), -math.pi / 2, lambda x, y: (HEIGHT - y, x)),
}


@pytest.fixture(scope="module")
def scene():
    return stage_road(Scene(Road.MAJOR), 0, (WIDTH, HEIGHT), Pose(), 12).pixels


def answers(bgr, roll=0.0):
    context = RoadContext(["vehicles", "lane"], {"camera_height": 1.4, "camera_roll": roll})
    return {result.task: result for result in context.frame(0.0, np.ascontiguousarray(bgr))}


@pytest.fixture(scope="module")
def plain(scene):
    return answers(scene)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_metres_are_the_same_and_the_pixels_are_the_cameras(scene, plain, layout):
    change, roll, moved = LAYOUTS[layout]
    lane, vehicles = map(answers(bgr := change(scene), roll).get, ("lane", "vehicles"))
    assert (lane.image_height, vehicles.image_width) == bgr.shape[:2]
    assert lane.offset == pytest.approx(plain["lane"].offset, abs=0.01)
    assert lane.left.pixels[0][:2] == pytest.approx(moved(*plain["lane"].left.pixels[0][:2]), abs=1)
    assert plain["vehicles"].vehicles
    for car, same in zip(vehicles.vehicles, plain["vehicles"].vehicles, strict=True):
        corners = np.sort([moved(*same.box[:2]), moved(*same.box[2:])], axis=0)
        assert car.box == pytest.approx(corners.ravel(), abs=1)
        assert car.position == pytest.approx(same.position, rel=0.01, nan_ok=True)


def test_a_face_in_a_pillarboxed_cabin_is_put_back(scene):
    framing, boxed = Framing(), CameraImage.of(LAYOUTS["pillarbox"][0](scene))
    framing.apply(Frame(stream=CABIN, stamp=1, image=boxed))
    seen = DriverAttention(stamp=1, status=Status.OK, face=(10, 20, 90, 120), eyes=(70, 50, 30, 52))
    placed = framing.restore(seen, [CABIN])
    assert (placed.face, placed.eyes) == ((70, 20, 150, 120), (130, 50, 90, 52))


def test_bars_hold_through_the_night_and_go_with_the_next_scene(scene):
    framer, boxed = Framer(), LAYOUTS["letterbox"][0](scene)
    cv2.putText(boxed, "2024/03/05 14:22:01", (20, 690), 0, 1, (255, 255, 255), 2)
    pictures = (boxed, boxed // 50, cv2.resize(scene, (WIDTH, 720)))
    sizes = [framer.frame(CameraImage.of(bgr), second).size for second, bgr in enumerate(pictures)]
    assert sizes == [(WIDTH, HEIGHT), (WIDTH, HEIGHT), (WIDTH, 720)]


def test_a_plain_frame_that_no_task_wants_is_not_decoded(scene):
    framer, unread = Framer(), CameraImage(pytest.fail)
    framer.frame(CameraImage.of(scene))
    assert framer.frame(unread) is unread


def test_unequal_binning_gives_square_pixels_and_the_same_rays(scene):
    matrix = np.array([[800.0, 0, 470], [0, 800, 280], [0, 0, 1]])
    common = {"stamp": 1, "window": (0, 0, WIDTH, HEIGHT), "matrix": matrix, "projection": matrix}
    info = write_sample(Calibration(stream=FRONT_INFO, **common)).parse()
    binned = read_sample(FRONT_INFO, SerializedMessage.of(replace(info, binning_x=2)))
    framing, squeezed = Framing(), CameraImage.of(cv2.resize(scene, (WIDTH // 2, HEIGHT)))
    framing.apply(binned)
    image = framing.apply(Frame(stream=FRONT, stamp=1, image=squeezed)).image
    lens = Intrinsics.of(binned).through(image.viewport)
    assert (lens.size, lens.focal, lens.centre) == ((WIDTH, HEIGHT), (800, 800), (470, 280))
    assert cv2.absdiff(image.bgr, scene).mean() < 3


@pytest.mark.parametrize("turns", range(4))
def test_a_turned_lens_sees_each_pixel_along_the_turned_ray(turns):
    distortion = (-0.2, 0.03, 0.01, -0.02, 0, 0, 0, 0, 0.01, 0.002, -0.02, 0.003)
    lens = Intrinsics((1280, 720), (1000, 990), (650, 340), distortion)
    viewport, pixels = Viewport((1280, 720), (40, 60), (1100, 600), turns), np.array([[200.0, 600]])
    seen = lens.through(viewport).rays(viewport.from_source(pixels))
    assert seen == pytest.approx(lens.rays(pixels) @ viewport.rotation)


def test_real_images_are_left_whole(real_data):
    for file in sorted(real_data.glob("[nrs]*/*/*.jpg"))[::10]:
        image = CameraImage.of(cv2.imread(str(file)))
        assert Framer().frame(image) is image, file
