"""Labelled logs: read from a manifest, simulated, and turned into frames for training."""

import csv
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from tqdm import tqdm

from road_context_ros.core.errors import InputError
from road_context_ros.core.samples import GATE_SENSORS, GateSignals, Signal
from road_context_ros.core.signal_frames import SETTLED_FRAMES, SignalFrames, frame_at, time_of
from road_context_ros.core.stamps import Stamp, seconds
from road_context_ros.core.streams import GATE
from road_context_ros.datasets.manifests import read_manifest
from road_context_ros.io.signal_logs import LogOptions, LogRow, read_signal_log
from road_context_ros.passage.intervals import Intervals, find_intervals
from road_context_ros.scenery.toll_lane import Site, simulate_lane

TAIL_FRAMES = 25


@dataclass(frozen=True)
class LabelledLog:
    """One lane's rows, each with whether a vehicle was truly there."""

    name: str
    group: str
    rows: list[LogRow]

    @classmethod
    def of(cls, lane: SignalFrames, name: str, start: Stamp = 0) -> "LabelledLog":
        """A row for each change, and one for the last frame."""
        kept = lane.changes() | np.diff(lane.reference, prepend=False)
        kept[-1] = True
        rows = []
        for frame in np.flatnonzero(kept).tolist():
            loop, shield, correlation, coupler = map(Signal, lane.states[frame].tolist())
            signals = GateSignals(
                stream=GATE,
                stamp=start + time_of(frame),
                loop=loop,
                shield=shield,
                correlation=correlation,
                coupler=coupler,
            )
            rows.append(LogRow(signals, bool(lane.reference[frame])))
        return cls(name, name, rows)

    @property
    def samples(self) -> list[GateSignals]:
        return [row.signals for row in self.rows]

    @property
    def passages(self) -> Intervals:
        """When each true passage starts and ends."""
        stamps = [row.signals.time for row in self.rows]
        edges = find_intervals(np.array([row.reference for row in self.rows], dtype=bool))
        return np.array([*stamps, stamps[-1] + time_of(1)], dtype=np.int64)[edges]

    @property
    def states(self) -> list[list[Signal]]:
        return [[getattr(row.signals, sensor) for sensor in GATE_SENSORS] for row in self.rows]

    def with_sensors(self, sensors: Collection[str]) -> "LabelledLog":
        absent: dict[str, Any] = dict.fromkeys(set(GATE_SENSORS) - set(sensors), Signal.ABSENT)
        rows = [LogRow(replace(signals, **absent), truth) for signals, truth in self.rows]
        return replace(self, rows=rows)

    def lane(self) -> SignalFrames:
        """The frames that a network would see, so with long pauses cut short."""
        frames = [frame_at(row.signals.time - self.rows[0].signals.time) for row in self.rows]
        lengths = np.diff(frames, append=frames[-1] + TAIL_FRAMES).clip(max=SETTLED_FRAMES)
        reference = np.array([row.reference for row in self.rows], dtype=bool)
        rows = SignalFrames(np.array(self.states, np.uint8), reference)
        return rows[np.arange(len(rows)).repeat(lengths)].without_pauses()

    def save(self, path: Path) -> None:
        words = ("absent", 0, 1)
        with path.open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file)
            table.writerow(("time", *GATE_SENSORS, "reference"))
            for row, states in zip(self.rows, self.states, strict=True):
                cells = (words[state] for state in states)
                table.writerow((seconds(row.signals.time), *cells, int(bool(row.reference))))


def read_labelled_logs(manifest: Path, options: LogOptions | None = None) -> list[LabelledLog]:
    logs = []
    for example in tqdm(read_manifest(manifest), "reading", unit="log", leave=False, delay=1):
        rows = []
        for row in read_signal_log(example.path, options, one_lane=True):
            if row.reference is None:
                raise InputError(f"{example.path}: needs a reference column, 0 or 1 in every row")
            rows.append(row)
        logs.append(LabelledLog(example.path.stem, example.group, rows))
    return logs


def simulate_log(
    duration: float,
    seed: int,
    *,
    site: Site | None = None,
    sensors: Collection[str] = GATE_SENSORS[:-1],
    start: Stamp = 0,
) -> LabelledLog:
    """At least `duration` seconds of a simulated lane, which ends empty."""
    lane = simulate_lane(site or Site(), duration, Random(seed)).with_sensors(sensors)
    return LabelledLog.of(lane, f"simulated_{seed}", start)
