import cv2
import numpy as np
import pytest

from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.core.samples import Frame, Reading
from road_context_ros.core.stamps import SECOND, nanoseconds
from road_context_ros.core.streams import GATE_CAMERA, GATE_INDUCTANCE
from road_context_ros.passage.estimator import PassageEstimator, find_passages
from road_context_ros.passage.settings import PassageSettings


def loop_passages(model, times, values, **settings):
    readings = [
        Reading(stream=GATE_INDUCTANCE, stamp=nanoseconds(time), value=value)
        for time, value in zip(times.tolist(), values.tolist(), strict=True)
    ]
    passages = find_passages(model, PassageSettings(**settings), readings)
    return [(round(p.start / SECOND), round(p.end / SECOND)) for p in passages]


@pytest.mark.parametrize("drift", [-0.03, 0.03])
@pytest.mark.parametrize("falls", [True, False])
def test_the_baseline_follows_drift_even_under_a_standing_vehicle(model, drift, falls):
    times, stays = (
        np.arange(0, 1000, 0.2),
        [(20, 22), (100, 103), (200, 800), (810, 812), (990, 992)],
    )
    metal = sum((times >= start) & (times < end) for start, end in stays) * (-1 if falls else 1)
    noise = np.random.default_rng(0).normal(0, 2e-4, len(times))
    values = 120e-6 * (1 + drift * times / 1000 + 0.015 * metal + noise)
    assert loop_passages(model, times, values, inductance_falls=falls) == stays


def test_the_threshold_rises_above_the_noise(model):
    times = np.arange(0, 60, 0.04)
    values = np.random.default_rng(0).normal(100, 0.3, len(times)) - 4 * (abs(times - 41) < 1)
    assert loop_passages(model, times, values) == [(40, 42)]


def test_starting_under_a_vehicle_does_not_spoil_the_baseline(model):
    times = np.arange(0, 20, 0.04)
    values = 100.0 - 2 * ((times < 5) | (abs(times - 9) < 1))
    assert loop_passages(model, times, values) == [(8, 10)]


@pytest.mark.parametrize("value", [0.0, -1.0, float("nan"), float("inf")])
def test_an_impossible_inductance_is_refused(model, value):
    with pytest.raises(InputError, match="above zero"):
        PassageEstimator(model, PassageSettings()).step(
            Reading(stream=GATE_INDUCTANCE, stamp=0, value=value)
        )


def test_a_camera_counts_vehicles_and_not_changes_of_light(model):
    random = np.random.default_rng(0)
    road = random.normal(110, 5, (90, 160, 3))
    car = cv2.resize(
        random.uniform(150, 255, (4, 10, 3)), (80, 40), interpolation=cv2.INTER_NEAREST
    )
    car[8:20, 20:60] = 30
    # Where the car's front is: it passes, then stands at the gate for 8 s, then passes.
    path = ([1, 3, 5, 6.2, 14, 14.8, 18, 20], [0, 240, 240, 384, 384, 480, 480, 720])
    frames = []
    for time in np.arange(0, 23, 0.08):
        scene = np.pad(road, ((0, 0), (80, 80), (0, 0)))
        front = round(np.interp(time, *path)) % 240
        scene[25:65, front : front + 80] = car
        light = 0.6 if 4 < time < 16.5 else 1.0
        pixels = (scene[:, 80:240] * light + random.normal(0, 2, road.shape)).clip(0, 255)
        image = CameraImage.of(pixels.astype(np.uint8))
        frames.append(Frame(stream=GATE_CAMERA, stamp=nanoseconds(time), image=image))
    passages = find_passages(model, PassageSettings(), frames)
    assert [p.start / SECOND for p in passages] == pytest.approx([1.6, 5.6, 18.6], abs=0.3)
    assert passages[1].end / SECOND == pytest.approx(14.2, abs=0.3)
    assert passages[0].sensors == ("shield", "correlation")


@pytest.mark.parametrize("region", ["", "0,0,1", "0.6,0,0.4,1", "10,20,300,400", "a,b,c,d"])
def test_a_bad_region_is_refused(region):
    with pytest.raises(InputError, match="camera_region must be"):
        PassageSettings(camera_region=region)
