import gc
import sys
import tracemalloc
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from road_context_ros.core.runner import TICK, Runner
from road_context_ros.core.samples import GATE_SENSORS, GateSignals, Reading, Signal
from road_context_ros.core.signal_frames import CLEAR, CORRELATION, OCCUPIED, frame_at, time_of
from road_context_ros.core.stamps import SECOND
from road_context_ros.core.streams import GATE, GATE_LOOP, STREAMS
from road_context_ros.passage.estimator import PassageEstimator, find_passages
from road_context_ros.passage.logs import LabelledLog, simulate_log
from road_context_ros.passage.model import PostProcessing
from road_context_ros.passage.settings import PassageSettings
from road_context_ros.passage.task import TASK
from road_context_ros.scenery.toll_lane import Site, simulate_lane

DEFAULTS = PassageSettings()
START = 1_700_000_000 * SECOND + 123


def essentials(passages):
    return [(p.sequence, p.start, p.end, p.confidence, p.sensors) for p in passages]


def samples_of(lane):
    return LabelledLog.of(lane, "lane").samples


def play_live(estimator, samples, arrivals):
    """Each passage with the time at which it came, under a node's timer."""
    runner, heard = Runner(estimator, TASK.streams), []
    ticks = [(clock, None) for clock in range(arrivals[0], arrivals[-1] + 3 * SECOND, TICK)]
    for clock, sample in sorted([*zip(arrivals, samples, strict=True), *ticks], key=lambda e: e[0]):
        results = runner.feed(sample, clock) if sample else runner.tick(clock)
        heard += [(clock, passage) for passage in results]
    return heard


@pytest.mark.parametrize("slowdown", [1, 1.05])
def test_live_equals_offline_although_samples_come_late(model, slowdown):
    samples, random = simulate_log(120, 1, start=START).samples, Random(0)
    delays = [random.randrange(SECOND // 15) for _ in samples]
    arrivals = np.maximum.accumulate(
        [START + int((s.time - START) * slowdown) + d for s, d in zip(samples, delays, strict=True)]
    ).tolist()
    live = [
        passage for _, passage in play_live(PassageEstimator(model, DEFAULTS), samples, arrivals)
    ]
    assert len(live) > 15
    assert essentials(live) == essentials(find_passages(model, DEFAULTS, samples))


def test_samples_from_within_a_long_silence_still_count(model, cars):
    samples, estimator = samples_of(cars(3)), PassageEstimator(model, DEFAULTS)
    passages = estimator.step(samples[0]) + estimator.advance(600 * SECOND)
    passages += [passage for sample in samples[1:] for passage in estimator.step(sample)]
    assert essentials(passages + estimator.finish()) == essentials(
        find_passages(model, DEFAULTS, samples)
    )


def test_a_passage_comes_within_a_second_with_no_further_message(model, cars):
    log = LabelledLog.of(cars(5), "lane", START)
    samples = log.samples[:-1]
    heard = play_live(PassageEstimator(model, DEFAULTS), samples, [s.time for s in samples])
    assert len(heard) == 5
    for (clock, passage), (start, end) in zip(heard, log.passages, strict=True):
        assert 0 < clock - end <= SECOND
        assert max(abs(passage.start - start), abs(passage.end - end)) <= SECOND // 5


@pytest.mark.parametrize("sensors", [("loop",), ("loop", "shield"), GATE_SENSORS[:3]])
def test_a_vehicle_that_stands_ten_minutes_is_one_passage(model, cars, sensors):
    lane = cars(1, frames=15_000)
    lane.states[50:15_010, CORRELATION] = CLEAR
    [passage] = find_passages(model, DEFAULTS, samples_of(lane.with_sensors(sensors)))
    assert passage.end - passage.start == pytest.approx(600 * SECOND, abs=SECOND // 2)
    assert passage.sensors == sensors


def test_two_samples_a_year_apart_are_not_expanded(model):
    year = 365 * 86_400 * SECOND
    samples = [
        GateSignals(stream=GATE, stamp=stamp, loop=state)
        for stamp, state in ((0, Signal.OCCUPIED), (year, Signal.CLEAR))
    ]
    tracemalloc.start()
    [passage] = find_passages(model, DEFAULTS, samples)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert passage.end == pytest.approx(year, abs=SECOND)
    assert peak < 1_000_000


def test_memory_does_not_grow(model, cars):
    samples, estimator, sizes = samples_of(cars(60)), PassageEstimator(model, DEFAULTS), []
    tracemalloc.start()
    for hour in range(4):
        for sample in samples:
            estimator.step(replace(sample, stamp=sample.time + hour * 3600 * SECOND))
        sys._clear_type_cache()
        gc.collect()  # Also empties the free lists, which fill slowly.
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[1] < 5000


@pytest.mark.parametrize("rate", [25, 100, 250])
def test_sampling_gives_what_changes_give(model, rate):
    changes = simulate_log(40, 2).samples
    stamps = np.arange(0, changes[-1].time, SECOND // rate).tolist()
    latest = np.searchsorted([sample.time for sample in changes], stamps, "right") - 1
    sampled = [replace(changes[at], stamp=stamp) for at, stamp in zip(latest, stamps, strict=True)]
    assert essentials(find_passages(model, DEFAULTS, sampled)) == essentials(
        find_passages(model, DEFAULTS, changes)
    )


def test_five_samples_a_second_are_enough(model, cars):
    lane = cars(6)
    assert len(find_passages(model, DEFAULTS, samples_of(lane[np.arange(600) // 5 * 5]))) == 6


@pytest.mark.parametrize("own_topics", [GATE_SENSORS[:3], ("loop",)])
def test_a_topic_for_each_sensor_gives_what_gate_signals_give(model, own_topics):
    log, mixed = simulate_log(60, 3), []
    rest = log.with_sensors(set(GATE_SENSORS) - set(own_topics))
    for whole, part in zip(log.samples, rest.samples, strict=True):
        for name in own_topics:
            value = float(getattr(whole, name) == OCCUPIED)
            mixed.append(Reading(stream=STREAMS[name], stamp=whole.time, value=value))
        mixed.append(part)
    assert essentials(find_passages(model, DEFAULTS, mixed)) == essentials(
        find_passages(model, DEFAULTS, log.samples)
    )


@pytest.mark.parametrize(
    "decision", [PostProcessing(0.5, 0, 0), PostProcessing(0.9, 12, 0), PostProcessing(0.2, 3, 20)]
)
def test_streaming_decides_as_training_does(model, decision):
    model = replace(model, decision=decision)
    site = Site(noise=(3,) * 4, longest_stop=1.0, headway=0.5)
    lane = simulate_lane(site, 200, Random(4)).with_sensors(GATE_SENSORS[:3]).without_pauses()
    estimator = PassageEstimator(model, PassageSettings(check_sensors=False))
    passages = [p for sample in samples_of(lane) for p in estimator.step(sample)]
    frames = [[frame_at(p.start), frame_at(p.end)] for p in passages + estimator.finish()]
    assert len(frames) > 20
    assert frames == decision.passages(model.probabilities(lane.states)).tolist()


def test_a_looping_recording_repeats_its_passages_under_new_numbers(model, cars):
    runner = Runner(PassageEstimator(model, PassageSettings(lane_id="north")), TASK.streams)
    passages = [p for sample in samples_of(cars(2)) * 2 for p in runner.feed(sample, 0)]
    assert [(p.lane_id, p.sequence) for p in passages] == [("north", n) for n in (1, 2, 3, 4)]
    assert [p.start for p in passages[:2]] == [p.start for p in passages[2:]]
    assert len({p.run_id for p in passages}) == 1
    assert find_passages(model, DEFAULTS, samples_of(cars(1)))[0].run_id != passages[0].run_id


def test_a_vehicle_that_is_there_at_the_end_is_counted(model, cars):
    [passage] = find_passages(model, DEFAULTS, samples_of(cars(1)[:55]))
    assert passage.end == time_of(55)


def test_topics_on_different_clocks_are_reported(model):
    estimator = PassageEstimator(model, DEFAULTS)
    estimator.step(Reading(stream=GATE_LOOP, stamp=START, value=0))
    estimator.step(GateSignals(stream=GATE, stamp=SECOND, shield=Signal.CLEAR))
    [notice] = estimator.notices()
    assert notice.startswith("gate/signals is stamped over a second behind")
