"""Finds the sensor that the others keep contradicting.

Evidence is counted in vehicles and gaps, not in seconds: a correlation detector is rightly silent
for as long as a vehicle stands.
"""

from dataclasses import dataclass, field
from functools import cache

from road_context_ros.core.samples import GATE_SENSORS
from road_context_ros.core.signal_frames import ABSENT, CLEAR, COUPLER, FRAME_RATE, OCCUPIED

MAX_FAULTS = 8
FAULTS_FORGIVEN = 2
MIN_FRAMES = {OCCUPIED: 6, CLEAR: 20}
"""Frames that the others must agree for, before that counts as a vehicle or a gap."""


@dataclass
class _Episode:
    """One sensor, over a vehicle or a gap on which the others agree."""

    expected: int = ABSENT
    voters: int = 0
    frames: int = 0
    agreed: int = 0
    pulses: int = 0
    previous: int = ABSENT

    @property
    def failed(self) -> bool:
        chatters = self.expected == CLEAR and self.pulses > 2 + self.frames / FRAME_RATE
        return chatters or not self.agreed


@dataclass
class _Record:
    episode: _Episode = field(default_factory=_Episode)
    fault_counts: dict[int, float] = field(default_factory=lambda: {CLEAR: 0.0, OCCUPIED: 0.0})


@cache
def _consensus(states: tuple[int, ...], trusted: tuple[int, ...]) -> list[tuple[int, int, int]]:
    """Each sensor whose peers all agree, with their state and how many they are."""
    found = []
    for sensor in range(len(trusted)):
        others = [state for at, state in enumerate(trusted[:COUPLER]) if state and at != sensor]
        if states[sensor] and len(set(others)) == 1:
            found.append((sensor, others[0], len(others)))
    return found


class SensorHealth:
    """A leaky fault counter for each sensor and state, against the other sensors' consensus."""

    def __init__(self) -> None:
        self._records = [_Record() for _ in GATE_SENSORS]
        self._faults: dict[int, str] = {}

    def observe(self, states: tuple[int, ...], frames: int) -> tuple[int, ...]:
        """Take `frames` frames of `states`, and give those states with faulty sensors absent."""
        trusted = self.trusted(states)
        consensus = _consensus(states, trusted)
        for sensor, expected, voters in consensus:
            record = self._records[sensor]
            if expected != record.episode.expected:
                self._check(sensor, record)
                record.episode = _Episode(expected, voters)
                if self.trusted(states) != trusted:
                    return self.observe(states, frames)
        for sensor, expected, _ in consensus:
            state, episode = states[sensor], self._records[sensor].episode
            episode.frames += frames
            if state == expected:
                episode.agreed += frames
            elif state != episode.previous:
                episode.pulses += 1
            episode.previous = state
        return trusted

    def notices(self) -> list[str]:
        return [f"{GATE_SENSORS[at]} is left out: {fault}" for at, fault in self._faults.items()]

    def trusted(self, states: tuple[int, ...]) -> tuple[int, ...]:
        """The states with faulty sensors absent, unless that would leave none to count with."""
        if not self._faults:
            return states
        trusted = tuple(ABSENT if at in self._faults else state for at, state in enumerate(states))
        return trusted if any(trusted[:COUPLER]) else states

    def _check(self, sensor: int, record: _Record) -> None:
        episode, fault_counts = record.episode, record.fault_counts
        if not episode.expected or (sensor == COUPLER and episode.expected == OCCUPIED):
            return
        weight = min(episode.voters, 2) / 2  # A single other sensor may be the one at fault.
        if episode.frames * weight < MIN_FRAMES[episode.expected]:
            return
        change = weight if episode.failed else -FAULTS_FORGIVEN
        fault_counts[episode.expected] = min(
            max(fault_counts[episode.expected] + change, 0), MAX_FAULTS
        )
        if fault_counts[OCCUPIED] == MAX_FAULTS:
            self._faults[sensor] = "it misses the vehicles that the other sensors see"
        elif fault_counts[CLEAR] == MAX_FAULTS:
            self._faults[sensor] = "it reads occupied where the other sensors see an empty lane"
        elif not any(fault_counts.values()):
            self._faults.pop(sensor, None)
