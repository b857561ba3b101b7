import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from road_context_ros.camera.detector import read_cells
from road_context_ros.camera.line_fit import Ridges, fit_ego_lines, ridge_points, ridge_slants
from road_context_ros.core.filters import LinearTrend

DEPTHS = np.linspace(0.03, 0.35, 40)
ANYWHERE = (-0.6, 0.03, -1.4), (0.6, 0.35, 1.4)
ROW = DEPTHS[1] - DEPTHS[0]


def line(lean, bend=0.0, u=0.0, depths=DEPTHS):
    """Rows of x, y and slant."""
    slants = np.arctan(lean - bend / depths**2)
    return np.column_stack([u + lean * depths + bend / depths, depths, slants])


def fit(*parts, guess=(0.0, 0.0), last=None, search=True):
    points = np.vstack(parts)
    ridges = Ridges(points[:, :2], np.full(len(points), ROW), points[:, 2])
    return fit_ego_lines(ridges, np.array(guess), last, search=search)


@settings(max_examples=60)
@given(
    st.floats(-0.8, 0.8),
    st.floats(-0.004, 0.004),
    st.floats(-0.03, 0.03),
    st.floats(-0.008, 0.008),
    st.integers(0, 99),
)
def test_the_ego_lines_are_found_among_others_and_clutter(aside, bend, u, horizon_error, seed):
    random = np.random.default_rng(seed)
    leans = np.array([-3.75, -1.25, 1.25, 3.75]) + aside
    lines = [line(lean, bend, u) + random.normal(0, 0.001, (40, 3)) for lean in leans]
    clutter = random.uniform(*ANYWHERE, (12, 3))
    found = fit(*lines, clutter, guess=(0, horizon_error))
    assert found.leans == pytest.approx(leans[1:3], abs=0.06)
    assert (found.u, found.v) == pytest.approx((u, 0), abs=0.012)
    assert found.bend == pytest.approx(bend, abs=0.0006)


def test_an_arrow_in_the_lane_is_not_its_edge():
    found = fit(line(-1.25), line(1.25), line(0.1, depths=DEPTHS[20:28]))
    assert found.leans == pytest.approx([-1.25, 1.25], abs=0.02)


def test_the_next_lanes_line_does_not_stand_in_for_a_missing_edge():
    assert fit(line(-1.25), line(3.75)).leans == pytest.approx([-1.25], abs=0.05)


def test_clutter_supports_no_line_by_more_than_a_few_points():
    clutter = np.random.default_rng(0).uniform(*ANYWHERE, (8, 3))
    found = fit(clutter)
    assert found is None or found.support.max() < 3.5 * ROW
    assert fit(clutter[:1]) is None


@pytest.mark.parametrize("slant", [1.55, -1.55, 0.3])
def test_marks_that_lie_in_a_row_but_run_another_way_are_no_line(slant):
    marks = line(-1.25)
    marks[:, 2] = slant
    assert fit(marks) is None


@pytest.mark.parametrize("lean", [-3, -0.5, 0, 1])
def test_a_ridge_slants_as_it_was_drawn(lean):
    heat = np.zeros((60, 160), np.float32)
    cv2.line(heat, (round(80 - 20 * lean), 10), (round(80 + 20 * lean), 50), 1, 2)
    heat = cv2.GaussianBlur(heat, (0, 0), 1)
    slants = ridge_slants(heat, ridge_points(heat, 0.15)[0])
    assert np.median(slants) == pytest.approx(np.arctan(lean), abs=0.1)


@pytest.mark.parametrize("search", [True, False])
def test_the_lane_is_kept_until_the_camera_is_well_over_its_edge(search):
    last, kept = fit(line(-2.6), line(-0.1), line(2.4)), []
    for middle in (0.05, -0.05, 0.1, 0.35, 0.1, -0.05):
        last = fit(*(line(middle + lean) for lean in (-2.5, 0, 2.5)), last=last, search=search)
        kept.append(bool(last.leans.mean() > 0))
    assert kept == [True, True, True, False, False, False]


def test_cells_that_propose_one_object_give_one_box_and_other_families_stay():
    cells = np.full((11, 10, 20), -9.0, np.float32)
    cells[7:] = np.arcsinh(1.0)
    cells[0, 5, 10], cells[0, 5, 11], cells[2, 5, 10], cells[5, 5, 10] = 2, 1, 0, 3
    boxes = read_cells(cells, (320, 160))
    found = np.column_stack([boxes.xyxy, boxes.scores, boxes.classes])
    assert found[:, :4] == pytest.approx(np.array([[136, 56, 200, 120]] * 2), abs=0.01)
    assert found[:, 4:] == pytest.approx(np.array([[0.881, 2], [0.5, 5]]), abs=0.001)
    assert len(read_cells(cells - 20, (320, 160))) == 0


@given(st.lists(st.integers(3 * 10**7, 3 * 10**8), min_size=30, max_size=40), st.floats(-9, 9))
def test_a_trend_is_exact_on_a_line_however_the_stamps_fall(steps, rate):
    trend = LinearTrend(0.4)
    for stamp in np.cumsum(steps):
        trend.add(1_700_000_000 * 10**9 + int(stamp), 3 + rate * stamp / 1e9)
    assert (trend.rate, trend.value) == pytest.approx((rate, 3 + rate * stamp / 1e9), abs=1e-6)
