from random import Random

import numpy as np
import pytest

from road_context_ros.core.samples import GATE_SENSORS, GateSignals, Reading
from road_context_ros.core.signal_frames import CLEAR, OCCUPIED, time_of
from road_context_ros.core.stamps import SECOND
from road_context_ros.core.streams import GATE, STREAMS
from road_context_ros.passage.estimator import PassageEstimator
from road_context_ros.passage.logs import LabelledLog
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.scenery.toll_lane import Site, simulate_lane

FAULTS = {
    "dead": lambda frames: CLEAR,
    "stuck": lambda frames: OCCUPIED,
    "chattering": lambda frames: CLEAR + np.arange(frames) // 3 % 2,
}


def play(estimator, lane):
    """The passages, and every notice that was given on the way."""
    passages, notices = [], set()
    for sample in LabelledLog.of(lane, "lane").samples:
        passages += estimator.step(sample)
        notices.update(estimator.notices())
    return passages + estimator.finish(), notices


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("sensor", GATE_SENSORS[:3])
def test_a_contradicted_sensor_is_left_out_until_it_recovers(model, cars, sensor, fault):
    lane, estimator = cars(30), PassageEstimator(model, PassageSettings())
    lane.states[:2000, GATE_SENSORS.index(sensor)] = FAULTS[fault](2000)
    passages, [notice] = play(estimator, lane)
    assert notice.startswith(f"{sensor} is left out")
    without = [p for p in passages if time_of(1200) < p.start < time_of(2000)]
    assert len(without) == 8
    assert all(set(p.sensors) == set(GATE_SENSORS[:3]) - {sensor} for p in without)
    assert passages[-1].sensors == GATE_SENSORS[:3]
    assert not estimator.notices()


@pytest.mark.parametrize("fault", FAULTS)
def test_of_two_sensors_the_sound_one_is_kept(model, cars, fault):
    lane = cars(25).with_sensors(("loop", "shield"))
    lane.states[:, 1] = FAULTS[fault](len(lane))
    passages, [notice] = play(PassageEstimator(model, PassageSettings()), lane)
    assert notice.startswith("shield is left out")
    assert passages[-1].sensors == ("loop",)


@pytest.mark.parametrize("site", [Site(noise=(2.5,) * 4), Site(stopping=1.0, longest_stop=60)])
def test_noise_and_stops_blame_no_sensor(model, site):
    lane = simulate_lane(site, 900, Random(0))
    assert play(PassageEstimator(model, PassageSettings()), lane)[1] == set()


def test_a_sensor_that_misses_its_heartbeat_is_left_out(model, cars):
    lane, estimator = cars(4), PassageEstimator(model, PassageSettings(heartbeat=1.0))
    passages = []
    for frame, states in enumerate(lane.states):
        for name, state in zip(GATE_SENSORS[:3], states, strict=False):
            if name != "loop" or frame < 40:  # It dies while it reads occupied.
                value = float(state == OCCUPIED)
                reading = Reading(stream=STREAMS[name], stamp=time_of(frame), value=value)
                passages += estimator.step(reading)
    assert estimator.notices() == ["loop is left out: no message for 1 s"]
    assert [p.sensors for p in passages[1:]] == [("shield", "correlation")] * 3
    estimator.advance(60 * SECOND)
    assert len(estimator.notices()) == 4


def test_a_lane_with_no_sensor_counts_nothing_and_says_so(model):
    estimator = PassageEstimator(model, PassageSettings())
    passages = estimator.step(GateSignals(stream=GATE, stamp=0)) + estimator.advance(9 * SECOND)
    assert passages == []
    assert "nothing can be counted" in estimator.notices()[0]
