"""Range and closing speed from a simulated radar, sound or faulty."""

from dataclasses import replace

import numpy as np
import pytest

from road_context_ros.api import main_results
from road_context_ros.core.samples import Scan
from road_context_ros.pipeline import Pipeline
from road_context_ros.registry import Configuration
from road_context_ros.scenery.traffic import CAMERA, Actor, Traffic
from road_context_ros.vehicles.radar_matching import Returns, match_returns
from road_context_ros.vehicles.views import Views

# The boxes are cut short, as those of low cars would be, so that the camera is far out.
TRAFFIC = Traffic(Actor(speed=12), [Actor(60), Actor(45, 3.5, 8)])


def follow(change=lambda scan: scan.columns, duration=3.0, radar=True, **parameters):
    """The car ahead in the last frame, and the notices."""
    values = {"camera_height": 1.4, "vehicles.detector": "topic"} | parameters
    pipeline, results = Pipeline(["vehicles"], Configuration(values)), []
    for sample in TRAFFIC.samples(duration + 1e-3, 10, radar=radar):
        if isinstance(sample, Scan):
            if (columns := change(sample)) is None:
                continue
            sample = replace(sample, columns=columns)
        elif hasattr(sample, "xyxy"):
            sample.xyxy[:, 1] += 0.15 * (sample.xyxy[:, 3] - sample.xyxy[:, 1])
        results += main_results(pipeline.feed(sample, sample.time + 1))
    car = min(results[-1].vehicles, key=lambda vehicle: abs(vehicle.position.y))
    return car, " ".join(pipeline.notices("vehicles"))


def turned(scan, angle):
    places = (scan.columns["x"] + 1j * scan.columns["y"]) * np.exp(1j * angle)
    return scan.columns | {"x": places.real, "y": places.imag}


def test_the_first_frame_has_the_radars_range():
    assert follow(duration=0, radar=False)[0].position.x > 66
    assert follow(duration=0)[0].position.x == pytest.approx(60, abs=0.4)


@pytest.mark.parametrize(
    "speeds",
    [lambda v: v, lambda v: -v, lambda v: (v + 5) % 10 - 5, lambda v: (5 - v) % 10 - 5],
    ids=["plain", "negated", "aliased", "both"],
)
def test_doppler_is_used_whatever_its_sign_and_aliasing(speeds):
    car, notices = follow(lambda scan: scan.columns | {"vr": speeds(scan.columns["vr"])})
    assert (car.position.x, car.closing_speed) == pytest.approx((24, 12), abs=0.25)
    assert car.velocity_covariance[0] < 0.3**2
    assert (car.radar, notices) == (True, "")


def test_speeds_over_the_ground_are_left_out_and_named():
    car, notices = follow(lambda scan: scan.columns | {"vr": scan.columns["vr"] + 12})
    assert car.closing_speed == pytest.approx(12, abs=0.7)
    assert "speeds do not fit" in notices


@pytest.mark.parametrize("angle", [0.3, -1.6, 3.1])
def test_a_turned_radar_is_named_and_changes_nothing_until_its_yaw_is_given(angle):
    car, notices = follow(lambda scan: turned(scan, angle))
    assert car.position.x == pytest.approx(follow(**{"vehicles.use_radar": False})[0].position.x)
    assert "check its mounting" in notices
    car, notices = follow(lambda scan: turned(scan, angle), radar_yaw=-angle)
    assert (car.position.x, notices) == (pytest.approx(24, abs=0.3), "")


def test_a_radar_that_repeats_one_scan_does_not_hide_the_approach():
    first = next(
        sample for sample in TRAFFIC.samples(1, 10, radar=True) if isinstance(sample, Scan)
    )
    car, _ = follow(lambda _: first.columns)
    assert car.time_to_collision == pytest.approx(2, abs=0.4)


def test_a_radar_that_stops_is_named_and_the_size_that_it_gave_is_kept():
    car, notices = follow(lambda scan: scan.columns if scan.time < 1e9 else None)
    assert car.position.x == pytest.approx(24, rel=0.05)
    assert not car.radar
    assert "the radar is not used" in notices


def test_of_a_sparse_radars_two_returns_from_one_van_the_nearer_is_taken():
    views = Views.of(np.array([[610.0, 330, 670, 390]]), CAMERA)
    rail = [(x, -6, -30) for x in range(30, 70, 2)]
    returns = Returns(*np.array([(45, 0.2, -5), (51, -0.3, -5), *rail], float).T)
    (depth,), (doppler,), (evidence,) = match_returns(returns, views, np.array([51.0]))
    assert (depth, doppler) == (45, -5)
    assert evidence > 0.5
