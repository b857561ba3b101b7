"""A toll lane, simulated.

Traffic is a strip of vehicles and gaps, in metres, that is drawn past the gate at each vehicle's
speed. Each sensor responds to its own parts of that strip, and then errs in its own ways.
"""

from dataclasses import dataclass
from math import ceil, exp, log
from random import Random

import numpy as np

from road_context_ros.core.signal_frames import (
    CLEAR,
    CORRELATION,
    COUPLER,
    FRAME_RATE,
    LOOP,
    OCCUPIED,
    SHIELD,
    SignalFrames,
    States,
)

REFERENCE = 4
CAR_LENGTH, MOTORCYCLE_LENGTH, TRUCK_LENGTH = (3.4, 5.8), (1.7, 2.5), (6.5, 17.0)

# For each sensor at a usual site: faults a second, and their mean length in seconds.
FALSE_PULSES = ((0.012, 0.4), (0.07, 0.17), (0.09, 0.2), (0.01, 0.15))
DROPOUTS = ((0.002, 0.2), (0.18, 0.14), (0.13, 0.12), (0.05, 0.1))


@dataclass(frozen=True)
class Site:
    """What differs between lanes. Shares are of all vehicles."""

    speed: float = 4.5
    """Median, in m/s."""
    headway: float = 3.5
    """Mean seconds between vehicles that are not queueing."""
    queueing: float = 0.2
    stopping: float = 0.08
    longest_stop: float = 8.0
    trucks: float = 0.18
    trailers: float = 0.08
    motorcycles: float = 0.05
    pedestrians: float = 0.015
    shadows: float = 0.02
    thin_drawbars: float = 0.05
    """The share of drawbars that the loop misses, and likewise the correlation."""
    noise: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    """How often each sensor errs, as a multiple of the usual."""
    reach: tuple[tuple[float, float], ...] = ((0.95, 0.55), (0.1, -0.2), (0.35, 0.35))
    """Metres before and behind a vehicle at which loop, shield and correlation respond."""

    @staticmethod
    def draw(random: Random) -> "Site":
        """A site from a wide range: crawling queues to open road, clean sensors to poor ones."""
        noise = _log_uniform(random, 0.7, 3.0) if random.random() < 0.93 else 0.05
        usual, reach = random.random() < 0.8, Site.reach
        if not usual:
            ranges = ((0.0, 2.0), (-0.3, 0.6), (-0.2, 0.9))
            reach = tuple((random.uniform(*span), random.uniform(*span)) for span in ranges)
        return Site(
            speed=_log_uniform(random, *((3.0, 9.0) if usual else (1.5, 25.0))),
            headway=_log_uniform(random, 1.0, 5.0),
            queueing=random.uniform(0.05, 0.42),
            stopping=random.uniform(0.0, 0.2),
            longest_stop=8.0 if random.random() < 0.9 else 90.0,
            trucks=random.uniform(0.05, 0.4),
            trailers=random.uniform(0.02, 0.2),
            motorcycles=random.uniform(0.0, 0.12),
            pedestrians=random.uniform(0.0, 0.035),
            shadows=random.uniform(0.0, 0.05 if usual else 0.25),
            thin_drawbars=random.uniform(0.0, 0.1 if usual else 0.7),
            noise=tuple(noise * _log_uniform(random, 0.7, 1.4) for _ in Site.noise),
            reach=reach,
        )


def simulate_lane(site: Site, seconds: float, random: Random) -> SignalFrames:
    """At least ``seconds`` of traffic, beginning and ending with an empty lane."""
    strip = _Strip(site, random)
    strip.add_vehicle(queueing=False)
    while strip.times[-1] < seconds:
        strip.add_vehicle(queueing=random.random() < site.queueing)
    strip.drive(8.0, strip.speed)
    strip.drive(0.1, 0.1)
    lane = strip.signals()
    add_faults(lane.states, site.noise, random)
    return lane


def add_faults(states: States, noise: tuple[float, ...], random: Random) -> None:
    """Scatter false pulses and dropouts over ``states``, in place."""
    for state, faults in ((CLEAR, DROPOUTS), (OCCUPIED, FALSE_PULSES)):
        for signal, level, (rate, length) in zip(states.T, noise, faults, strict=True):
            frame, chance = 0.0, level * rate / FRAME_RATE
            while chance and (frame := frame + random.expovariate(chance)) < len(signal):
                stretch = signal[int(frame) :][: ceil(random.expovariate(1 / length / FRAME_RATE))]
                stretch[:] = state * stretch.astype(bool)


def _log_uniform(random: Random, low: float, high: float) -> float:
    return exp(random.uniform(log(low), log(high)))


class _Strip:
    """Vehicles laid out in metres, with the time at which each place passes the gate."""

    def __init__(self, site: Site, random: Random) -> None:
        self.site, self.random, self.speed = site, random, site.speed
        self.places, self.times = [0.0], [0.0]
        self.responses: list[tuple[int, float, float]] = []
        self.blind_spots: list[tuple[int, float, float]] = []
        self.overrides: list[tuple[int, float, float, bool]] = []
        """Signal, start and end in seconds, and the value that it is forced to."""

    def drive(self, metres: float, speed: float) -> None:
        self.places.append(self.places[-1] + metres)
        self.times.append(self.times[-1] + metres / speed)

    def add_vehicle(self, *, queueing: bool) -> None:
        site, random = self.site, self.random
        kind = random.random()
        motorcycle, truck = kind < site.motorcycles, kind > 1 - site.trucks
        own_speed = site.speed * random.uniform(0.35, 1.55)
        if queueing:
            self.drive(0.4, self.speed)
            self.speed = own_speed
            self.drive(max(random.uniform(0.8, 3.1), 0.1 * self.speed), self.speed)
        else:
            self._leave_gap(own_speed)

        front = self.places[-1]
        lengths = MOTORCYCLE_LENGTH if motorcycle else TRUCK_LENGTH if truck else CAR_LENGTH
        rear = front + random.uniform(*lengths)
        if truck:
            self._add_truck_body(front, rear)
        if not motorcycle and random.random() < site.trailers * (1.6 if truck else 0.85):
            rear = self._add_drawbar(rear) + random.uniform(*((4, 9) if truck else (2, 5.5)))
        self._add_responses(front, rear, motorcycle=motorcycle)

        entered = self.times[-1]
        if random.random() < site.stopping:
            self.drive((rear - front) * random.uniform(0.05, 0.95), self.speed)
            self._stand()
        self.drive(rear - self.places[-1], self.speed)
        if random.random() < 0.04 * site.noise[SHIELD]:  # painted like the shield
            self._flicker(SHIELD, entered, self.times[-1])

    def _leave_gap(self, next_speed: float) -> None:
        random, left = self.random, self.times[-1]
        self.drive(1.6, self.speed)
        self.drive(1.0, 1 / (0.4 + random.expovariate(1 / self.site.headway)))
        if random.random() < self.site.pedestrians:
            start = random.uniform(left, self.times[-1])
            self.overrides += [
                (SHIELD, start, start + random.uniform(0.3, 1.0), True),
                (CORRELATION, start - 0.12, start + random.uniform(0.5, 1.1), True),
            ]
        self.speed = next_speed
        short_of_gate = random.uniform(0.2, 1.5)
        self.drive(1.6 - short_of_gate, self.speed)
        if random.random() < 0.08 * self.site.stopping:
            self._stand()
        self.drive(short_of_gate, self.speed)

    def _stand(self) -> None:
        start = self.times[-1]
        self.drive(1e-6, 1e-6 / _log_uniform(self.random, 0.6, self.site.longest_stop))
        if self.random.random() < 0.9:  # correlation sees change, and there is none
            self.overrides.append(
                (CORRELATION, start + self.random.uniform(0, 0.3), self.times[-1], False)
            )

    def _flicker(self, sensor: int, start: float, end: float) -> None:
        end = min(end, start + 10)
        while (start := start + self.random.expovariate(1 / 0.45)) < end:
            length = self.random.expovariate(1 / 0.14)
            self.overrides.append((sensor, start, min(start + length, end), False))
            start += length

    def _add_truck_body(self, front: float, rear: float) -> None:
        random, length = self.random, rear - front
        if random.random() < 0.35:  # a high chassis between the axles
            start = front + length * random.uniform(0.3, 0.6)
            self.blind_spots.append((LOOP, start, start + length * random.uniform(0.1, 0.28)))
        if random.random() < 0.08:  # a plain side
            start = front + length * random.uniform(0.2, 0.6)
            self.blind_spots.append((CORRELATION, start, start + length * random.uniform(0.1, 0.3)))
        if random.random() < 0.06:  # daylight behind the cab
            start = front + random.uniform(2.0, 3.0)
            self.blind_spots.append((SHIELD, start, start + random.uniform(0.3, 1.0)))

    def _add_drawbar(self, start: float) -> float:
        random = self.random
        end = start + random.uniform(0.7, 1.8)
        thin = self.site.thin_drawbars
        for sensor, unseen in ((SHIELD, 0.85), (LOOP, thin), (CORRELATION, thin / 2)):
            if random.random() < unseen:
                self.blind_spots.append((sensor, start, end))
        if random.random() < 0.93:
            margins = random.uniform(-0.2, 0.4), random.uniform(-0.2, 0.4)
            self.responses.append((COUPLER, start - margins[0], end + margins[1]))
        return end

    def _add_responses(self, front: float, rear: float, *, motorcycle: bool) -> None:
        random = self.random
        self.responses.append((REFERENCE, front, rear))
        for sensor, (before, behind) in enumerate(self.site.reach):
            if sensor == LOOP and random.random() < (0.25 if motorcycle else 0.002):
                continue
            spread = 0.15 if sensor == SHIELD else 0.3
            before += random.uniform(-spread, spread)
            behind += random.uniform(-spread, spread)
            if sensor != LOOP and random.random() < self.site.shadows:
                shadow = random.uniform(0.3, 2.5)
                before, behind = random.choice(((shadow, behind), (before, shadow)))
            self.responses.append((sensor, front - before, rear + behind))

    def signals(self) -> SignalFrames:
        on = np.zeros((ceil(self.times[-1] * FRAME_RATE), REFERENCE + 1), dtype=bool)
        painted: list[tuple[int, float, float, bool]] = []
        for value, parts in ((True, self.responses), (False, self.blind_spots)):
            times = np.interp([part[1:] for part in parts], self.places, self.times).tolist()
            for (signal, *_), (start, end) in zip(parts, times, strict=True):
                painted.append((signal, start, end, value))
        for signal, start, end, value in painted + self.overrides:
            on[max(0, ceil(start * FRAME_RATE)) : ceil(end * FRAME_RATE), signal] = value
        return SignalFrames(on[:, :REFERENCE].astype(np.uint8) + np.uint8(CLEAR), on[:, REFERENCE])
