"""Training traffic: a site's own logs among simulated sites, with any set of sensors."""

from collections.abc import Sequence
from random import Random

import numpy as np

from road_context_ros.core.samples import GATE_SENSORS
from road_context_ros.core.signal_frames import (
    ABSENT,
    CLEAR,
    COUPLER,
    FRAME_RATE,
    LOOP,
    OCCUPIED,
    SignalFrames,
)
from road_context_ros.passage.intervals import find_intervals
from road_context_ros.scenery.toll_lane import Site, add_faults, simulate_lane

EPOCH_FRAMES = 200_000
EPISODE_SECONDS = 60
SENSOR_SETS = {
    ("loop", "shield", "correlation"): 16,
    ("loop", "shield"): 1,
    ("loop", "correlation"): 1,
    ("shield", "correlation"): 1,
    ("loop",): 1.5,
    ("shield",): 0.5,
    ("correlation",): 0.5,
}


def draw_mixture(own: Sequence[SignalFrames], own_fraction: float, random: Random) -> SignalFrames:
    episodes, frames = [], 0
    while frames < EPOCH_FRAMES:
        if random.random() < own_fraction:
            lane = _augmented(_excerpt(own, random), random)
        else:
            lane = simulate_lane(Site.draw(random), EPISODE_SECONDS, random)
        episodes.append(_with_sensor_dropout(lane, random).without_pauses())
        frames += len(episodes[-1])
    return SignalFrames.join(episodes)


def _excerpt(own: Sequence[SignalFrames], random: Random) -> SignalFrames:
    """A few short logs in a row, or a part of a long one."""
    parts: list[SignalFrames] = []
    frames = EPISODE_SECONDS * FRAME_RATE
    while sum(map(len, parts)) < frames:
        lane = random.choice(own)
        start = random.randrange(max(1, len(lane) - 4 * frames))
        parts.append(lane[start : start + 4 * frames])
    return SignalFrames.join(parts)


def _augmented(lane: SignalFrames, random: Random) -> SignalFrames:
    """The same traffic at another speed, and at times through noisier sensors."""
    lane = lane[np.arange(0, len(lane) - 0.5, random.uniform(0.75, 1.5)).astype(np.int64)]
    if random.random() < 0.5:
        add_faults(lane.states, (random.uniform(0, 1.5),) * len(GATE_SENSORS), random)
    return lane


def _with_sensor_dropout(lane: SignalFrames, random: Random) -> SignalFrames:
    """Leave sensors out, and now and then sample slowly or break one."""
    [sensors] = random.choices(list(SENSOR_SETS), list(SENSOR_SETS.values()))
    fewer = lane.with_sensors(sensors + ("coupler",) * (random.random() < 0.25))
    lane = fewer if fewer.states[:, :COUPLER].any() else lane
    if sensors == ("loop",) and random.random() < 0.25:
        return _pulsed(lane, random)
    if random.random() < 0.06:
        period = random.uniform(1.5, 5.0)
        sampled = (np.arange(len(lane)) // period * period).astype(np.int64)
        lane = SignalFrames(lane.states[sampled], lane.reference)
    if lane.states[0, :COUPLER].all() and random.random() < 0.03:
        lane.states[:, random.randrange(len(GATE_SENSORS))] = random.choice((CLEAR, OCCUPIED))
    elif random.random() < 0.08:  # sent only on change, so unheard of until the first vehicle
        lane.states[~np.logical_or.accumulate(lane.states == OCCUPIED)] = ABSENT
    return lane


def _pulsed(lane: SignalFrames, random: Random) -> SignalFrames:
    """A loop in pulse mode, as at junctions: one short pulse for each vehicle, however slow."""
    pulses, width = np.zeros(len(lane), dtype=bool), random.randint(2, 5)
    for start, stop in find_intervals(lane.reference):
        pulses[start : min(stop, start + width + random.randint(0, 3))] = True
    states = np.zeros_like(lane.states)
    states[:, LOOP] = np.where(pulses, OCCUPIED, CLEAR)
    return SignalFrames(states, pulses)
