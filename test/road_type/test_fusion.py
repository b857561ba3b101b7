"""Camera and radar together, with simulated images and scans."""

from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from road_context_ros.core.results import Road
from road_context_ros.core.stamps import SECOND
from road_context_ros.core.status import Status
from road_context_ros.io.radar_targets import RadarOptions, read_targets
from road_context_ros.road_type.radar_features import features
from road_context_ros.scenery.radar import simulate_scan

BOTH, CAMERA, RADAR_ALONE = ("camera", "radar"), ("camera",), ("radar",)
ROADS = [kind for kind in Road if kind]


def runs(results, key):
    return [value for value, _ in groupby(getattr(result, key) for result in results)]


def test_it_answers_while_either_sensor_works(drive):
    on, off, black = Road.HIGHWAY, None, Road.UNKNOWN
    results = drive(
        (1, on, off), (2, on, on), (2, off, on), (2, on, off), (2, black, on), (2, off, off)
    )
    assert runs(results, "sensors") == [CAMERA, BOTH, RADAR_ALONE, BOTH, CAMERA, RADAR_ALONE, ()]
    assert runs(results, "road_type") == [Road.HIGHWAY, Road.UNKNOWN]
    assert results[-1].status is Status.STALE


@pytest.mark.parametrize("seen", ROADS)
@pytest.mark.parametrize("heard", ROADS)
def test_the_default_radar_never_overturns_a_clear_image(drive, seen, heard):
    results = [r for r in drive((2, seen, heard)) if r.sensors != RADAR_ALONE]
    assert (runs(results, "road_type"), runs(results, "sensors")) == ([seen], [BOTH])


def test_the_default_radar_alone_does_not_raise_the_advice(drive):
    results = drive((3, None, Road.HIGHWAY), (1, None, None))
    assert runs(results, "road_type")[-2:] == [Road.HIGHWAY, Road.UNKNOWN]
    assert runs(results, "advised_speed") == [13.9]


@pytest.mark.parametrize("offset", [-90 * SECOND, 10**6 * SECOND])
def test_a_radar_on_its_own_clock_is_fused(drive, offset):
    on = Road.HIGHWAY
    results = drive((1, on, None), (2, on, on), (3, None, on), (2, None, None), radar_clock=offset)
    assert runs(results, "sensors") == [CAMERA, BOTH, RADAR_ALONE, ()]
    assert [r.stamp for r in results] == sorted(r.stamp for r in results)


@given(st.integers(0, 999), st.sampled_from(ROADS))
def test_features_ignore_order_side_sign_and_strength(seed, kind):
    random = np.random.default_rng(seed)
    scan = simulate_scan(kind, random, ideal=True)
    order = random.permutation(len(scan["x"]))
    other = {"x": scan["x"][order], "y": -scan["y"][order], "vr": -scan["vr"][order]}
    first, second = (features(read_targets(columns, RadarOptions())) for columns in (scan, other))
    assert first == pytest.approx(second, abs=0.05)


def test_ego_speed_comes_from_the_static_returns():
    scan = simulate_scan(Road.HIGHWAY, np.random.default_rng(1), ideal=True)
    assert 30 * features(read_targets(scan, RadarOptions()))[1] == pytest.approx(29, abs=0.3)
