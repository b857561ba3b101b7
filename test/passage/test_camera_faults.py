import cv2
import numpy as np
import pytest

from road_context_ros.core.image import CameraImage
from road_context_ros.core.results import LaneCounts, Passage, SensorStatus
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import SECOND, nanoseconds
from road_context_ros.core.status import Status
from road_context_ros.core.streams import GATE_CAMERA
from road_context_ros.passage.estimator import PassageEstimator, find_passages
from road_context_ros.passage.region import propose_region
from road_context_ros.passage.settings import PassageSettings

RANDOM = np.random.default_rng(0)
ROAD = cv2.resize(RANDOM.uniform(60, 140, (9, 16, 3)), (160, 90), interpolation=cv2.INTER_NEAREST)
CAR = cv2.resize(RANDOM.uniform(190, 250, (3, 6, 3)), (48, 24), interpolation=cv2.INTER_NEAREST)
NOISE = RANDOM.normal(0, 1.5, (7, *ROAD.shape))
FAULTS = {
    Status.DARK: lambda pixels, _: 0 * pixels,
    Status.OVEREXPOSED: lambda pixels, _: 0 * pixels + 255,
    Status.NOISY: lambda pixels, _: RANDOM.uniform(0, 255, pixels.shape),
    Status.SMEARED: lambda pixels, _: 0 * pixels + 170,
    Status.FROZEN: lambda _, last: last,
}


def film(duration, path=((0,), (0,)), top=33, spoil=lambda time, pixels, last: pixels):
    """At 10 Hz. `path` has times, and where the car's front then is; it wraps round at 208."""
    pixels = None
    for number in range(10 * duration):
        time, scene = number / 10, np.pad(ROAD, ((0, 0), (48, 48), (0, 0)))
        front = round(np.interp(time, *path)) % 208
        scene[top : top + 24, front : front + 48] = CAR
        pixels = spoil(time, scene[:, 48:208] + NOISE[number % 7], pixels)
        image = CameraImage.of(pixels.clip(0, 255).astype(np.uint8))
        yield Frame(stream=GATE_CAMERA, stamp=nanoseconds(time), image=image)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    "path", [((7, 9), (0, 208)), ((1.5, 2.5, 7, 8), (0, 104, 104, 208))], ids=["later", "standing"]
)
def test_a_faulty_picture_is_named_and_counts_no_vehicle(model, fault, path):
    def spoil(time, pixels, last):
        return FAULTS[fault](pixels, last) if 3 <= time < 6 else pixels

    estimator, results = PassageEstimator(model, PassageSettings(), counts=True), []
    for frame in film(10, path, spoil=spoil):
        results += estimator.step(frame)
        if frame.time == 5 * SECOND:
            assert f"the gate camera is left out: {fault.reason}" in estimator.notices()
            assert (results[-1].status, results[-1].sensor_states) == (fault, (0, 0, 0, 0))
            assert results[-1].sensor_statuses[1:3] == (SensorStatus.LEFT_OUT,) * 2
    assert not estimator.notices()
    last = estimator.finish()[-1]
    assert last.total == 1
    assert last.interval_left_out[1] == pytest.approx(2 if fault is Status.FROZEN else 3, abs=0.2)


@pytest.mark.parametrize("gain", [0.02, 12])
def test_a_fade_is_no_vehicle(model, gain):
    def spoil(time, pixels, _):
        return pixels * gain ** np.interp(time, (2, 4, 5, 7), (0, 1, 1, 0))

    assert find_passages(model, PassageSettings(), film(9, spoil=spoil)) == []


def test_a_cap_that_comes_off_is_no_vehicle(model):
    def spoil(time, pixels, _):
        return 0 * pixels + 170 if time < 2 else pixels

    [passage] = find_passages(model, PassageSettings(), film(7, ((4, 6), (0, 208)), spoil=spoil))
    assert passage.start > 4 * SECOND


def test_a_start_under_a_standing_vehicle_mends_itself_with_the_next(model):
    path = ((2, 3, 5, 7, 9, 11, 12, 14), (104, 208, 208, 416, 416, 624, 624, 832))
    passages = find_passages(model, PassageSettings(), film(15, path))
    assert [round(p.end / SECOND) for p in passages][-3:] == [6, 10, 13]


def test_a_camera_that_stops_is_left_out(model):
    estimator = PassageEstimator(model, PassageSettings(), counts=True)
    results = [r for frame in film(3, ((1, 2), (0, 104))) for r in estimator.step(frame)]
    results += estimator.advance(7 * SECOND)
    assert [type(result) for result in results[-2:]] == [Passage, LaneCounts]
    assert (results[-1].status, results[-1].occupied) == (Status.STALE, False)
    assert "shield is left out: no message for 2 s" in estimator.notices()


def test_moving_the_region_under_a_vehicle_counts_it_once(model):
    estimator, passages = PassageEstimator(model, PassageSettings()), []
    for frame in film(12, ((1, 2, 7, 8, 9, 11), (0, 104, 104, 208, 208, 416))):
        if frame.time == 4 * SECOND:
            moved = PassageEstimator(model, PassageSettings(camera_region="0.42,0.4,0.62,0.58"))
            estimator.hand_over(moved)
            estimator = moved
        passages += estimator.step(frame)
    assert [round(p.end / SECOND) for p in passages + estimator.finish()] == [7, 10]


def test_a_region_is_proposed_where_vehicles_pass(model):
    frames = list(film(10, ((1, 3, 6, 8), (0, 208, 208, 416)), top=62))
    assert find_passages(model, PassageSettings(), frames) == []
    proposal = propose_region(lambda: frames, model)
    settings = PassageSettings(camera_region=proposal.region)
    assert proposal.vehicles == len(find_passages(model, settings, frames)) == 2
    assert settings.region()[1] > 0.6


def test_no_region_is_proposed_for_a_still_scene_or_a_moving_camera(model):
    def pan(time, pixels, _):
        return np.roll(pixels, round(70 * time), axis=1)

    assert propose_region(lambda: film(2), model) is None
    assert propose_region(lambda: film(2, spoil=pan), model) is None
