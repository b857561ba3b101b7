import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from road_context_ros.api import draw
from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import (
    CollisionLevel,
    CollisionWarning,
    Lane,
    LaneEdge,
    ObjectClass,
    Point,
    Side,
)
from road_context_ros.core.samples import Frame
from road_context_ros.core.status import Status
from road_context_ros.core.streams import FRONT
from road_context_ros.viz.captions import BLUE, GREEN, INK, ORANGE, RED
from road_context_ros.viz.dashboard import CARD_ROW, Dashboard
from road_context_ros.viz.road_view import wordings

ASPHALT = 90


def blank(width=960, height=540):
    return np.full((height, width, 3), ASPHALT, np.uint8)


def following(level=CollisionLevel.NONE):
    return CollisionWarning(stamp=0, status=Status.OK, track_id=1, level=level)


def painted(bgr, colour):
    return (bgr == colour[::-1]).all(axis=-1)


@pytest.mark.parametrize(("size", "strip"), [((3840, 2160), 0), ((320, 240), 0), ((1242, 374), 1)])
def test_a_box_lands_on_its_object_in_any_image(made, size, strip):
    car = replace(made.car(20), box=tuple(np.multiply((0.25, 0.6, 0.5, 0.8), size * 2)))
    traffic = made.traffic(car, image_width=size[0], image_height=size[1])
    canvas = draw(blank(*size), [traffic, following()])
    image = canvas[strip * CARD_ROW :]
    assert len(image) == pytest.approx(960 * size[1] / size[0], abs=2)
    across = np.flatnonzero(painted(image[round(0.7 * len(image)), :800], BLUE))
    down = np.flatnonzero(painted(image[:, 250], BLUE))
    assert across[[0, -1]] == pytest.approx([240, 480], abs=2)
    assert down[[0, -1]] / len(image) == pytest.approx([0.6, 0.8], abs=0.01)


def test_only_the_collision_message_makes_a_warning(made):
    traffic = made.traffic(made.car(12, closing=10))
    assert not painted(draw(blank(), [traffic, following()]), RED).any()
    assert painted(draw(blank(), [traffic, following(CollisionLevel.CRITICAL)]), RED).any()
    assert painted(draw(blank(), [following(CollisionLevel.WARNING)]), ORANGE).any()


def test_the_lane_is_tinted_but_not_over_a_vehicle(made):
    canvas = draw(blank(), [made.traffic(made.car(10)), made.lane()])
    (blue, green, red), car, verge = canvas[500, 400], canvas[370, 450], canvas[500, 20]
    assert green > max(blue, red)
    assert {*car, *verge} == {ASPHALT}


def test_the_edge_that_is_being_crossed_stands_out(made):
    canvas = draw(blank(), [made.lane(departure_warning=Side.RIGHT)])
    left, right = (made.pixel(8, y) for y in (1.75, -1.75))
    for point, colour in ((left, GREEN), (right, ORANGE)):
        assert painted(canvas[round(point.y), round(point.x)], colour)


def test_a_crowd_gets_few_tags_and_none_hides_the_vehicle_ahead(made):
    places = np.random.default_rng(0).uniform((8, 2), (60, 9), (100, 2))
    crowd = [made.car(x, y * (-1) ** n, 9, n + 2) for n, (x, y) in enumerate(places)]
    ahead = made.car(12)
    canvas = draw(blank(), [made.traffic(*crowd, ahead), following()])
    left, top, right, bottom = map(round, ahead.box)
    assert 0 < painted(canvas[:, :800], INK).mean() < 0.03
    assert not painted(canvas[top:bottom, left:right], INK).any()


def test_a_tag_says_what_is_known_and_marks_rough_metres(made):
    car = made.car(24.4, closing=3.2, number=7)
    assert wordings(car, made.traffic()) == ("car #7  ~24 m  ▼3 m/s", "~24 m")
    fresh = replace(car, closing_speed=math.nan)
    assert wordings(fresh, made.traffic(approximate=False))[0] == "car #7  24 m"


@pytest.mark.parametrize(("age", "shown"), [(0, True), (0.1, True), (0.3, False)])
def test_old_boxes_do_not_linger(made, age, shown):
    dashboard = Dashboard()
    frame = Frame(stream=FRONT, stamp=round((1 + age) * 1e9), image=CameraImage.of(blank()))
    dashboard.take(frame, [made.traffic(made.car(20), time=1), made.lane(1)])
    assert (dashboard.overlay(FRONT)[:, :800] != ASPHALT).any() == shown


def test_with_no_results_the_image_is_left_as_it_is():
    assert (draw(blank(), []) == ASPHALT).all()


@settings(max_examples=40)
@given(
    size=st.tuples(st.integers(1, 1500), st.integers(1, 1500)),
    box=st.tuples(*[st.floats(-0.2, 1.2)] * 4),
    distance=st.sampled_from([math.nan, -3.0, 0.1, 20.0, 1e9]),
    kind=st.sampled_from(ObjectClass),
    status=st.sampled_from(Status),
)
def test_any_result_can_be_drawn_and_the_input_is_untouched(
    made, size, box, distance, kind, status
):
    odd = {"box": tuple(np.multiply(box, size * 2)), "position": Point(distance, 0.0)}
    traffic = made.traffic(replace(made.car(9, closing=9, kind=kind), **odd))
    lane = replace(made.lane(), left=LaneEdge(), path_pixels=())
    results = [replace(r, image_width=size[0], image_height=size[1]) for r in (traffic, lane)]
    bgr = blank(*size)
    assert draw(bgr, results).shape == draw(bgr, [Lane(stamp=0, status=status)]).shape
    assert (bgr == ASPHALT).all()
