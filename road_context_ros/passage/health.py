"""Finds the sensor that the others keep contradicting.

Evidence is counted in vehicles and gaps, not in seconds: a correlation detector is rightly silent
for as long as a vehicle stands.
"""

from dataclasses import dataclass, field
from functools import cache

from road_context_ros.core.samples import GATE_SENSORS
from road_context_ros.core.signal_frames import ABSENT, CLEAR, COUPLER, FRAME_RATE, OCCUPIED

STRIKES = 8
FORGIVEN = 2
SHORTEST = {OCCUPIED: 6, CLEAR: 20}
"""Frames that the others must agree for, before that counts as a vehicle or a gap."""


@dataclass
class _Trial:
    """One sensor, over a vehicle or a gap on which the others agree."""

    prediction: int = ABSENT
    voters: int = 0
    frames: int = 0
    agreed: int = 0
    outbursts: int = 0
    previous: int = ABSENT

    @property
    def failed(self) -> bool:
        chatters = self.prediction == CLEAR and self.outbursts > 2 + self.frames / FRAME_RATE
        return chatters or not self.agreed


@dataclass
class _Record:
    trial: _Trial = field(default_factory=_Trial)
    strikes: dict[int, float] = field(default_factory=lambda: {CLEAR: 0.0, OCCUPIED: 0.0})


@cache
def _testimony(states: tuple[int, ...], trusted: tuple[int, ...]) -> list[tuple[int, int, int]]:
    """Each sensor about which the others are unanimous, their verdict and their number."""
    found = []
    for sensor in range(len(trusted)):
        others = [state for at, state in enumerate(trusted[:COUPLER]) if state and at != sensor]
        if states[sensor] and len(set(others)) == 1:
            found.append((sensor, others[0], len(others)))
    return found


class SensorHealth:
    def __init__(self) -> None:
        self._records = [_Record() for _ in GATE_SENSORS]
        self._faults: dict[int, str] = {}

    def observe(self, states: tuple[int, ...], frames: int) -> tuple[int, ...]:
        """Take `frames` frames of `states`, and give those states with faulty sensors absent."""
        trusted = self.trusted(states)
        testimony = _testimony(states, trusted)
        for sensor, prediction, voters in testimony:
            record = self._records[sensor]
            if prediction != record.trial.prediction:
                self._check(sensor, record)
                record.trial = _Trial(prediction, voters)
                if self.trusted(states) != trusted:
                    return self.observe(states, frames)
        for sensor, prediction, _ in testimony:
            state, trial = states[sensor], self._records[sensor].trial
            trial.frames += frames
            if state == prediction:
                trial.agreed += frames
            elif state != trial.previous:
                trial.outbursts += 1
            trial.previous = state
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
        trial, strikes = record.trial, record.strikes
        if not trial.prediction or (sensor == COUPLER and trial.prediction == OCCUPIED):
            return
        weight = min(trial.voters, 2) / 2  # A lone witness may be the one at fault.
        if trial.frames * weight < SHORTEST[trial.prediction]:
            return
        change = weight if trial.failed else -FORGIVEN
        strikes[trial.prediction] = min(max(strikes[trial.prediction] + change, 0), STRIKES)
        if strikes[OCCUPIED] == STRIKES:
            self._faults[sensor] = "it misses the vehicles that the other sensors see"
        elif strikes[CLEAR] == STRIKES:
            self._faults[sensor] = "it reads occupied where the other sensors see an empty lane"
        elif not any(strikes.values()):
            self._faults.pop(sensor, None)
