import numpy as np
import pytest

from road_context_ros.core.signal_frames import ABSENT, CLEAR, OCCUPIED, SignalFrames
from road_context_ros.inference.runtime import Runtime
from road_context_ros.passage.logs import simulate_log
from road_context_ros.passage.model import PassageModel


@pytest.fixture(scope="session")
def model():
    return PassageModel.load("", Runtime())


@pytest.fixture(scope="session")
def cars():
    """Makes a clean lane of cars, one every 4 s, each at the gate for `frames`."""

    def make(count, frames=30):
        one = np.full((frames + 70, 4), (CLEAR, CLEAR, CLEAR, ABSENT), np.uint8)
        for sensor, (before, behind) in enumerate(((6, 3), (1, -1), (2, 2))):
            one[30 - before : 30 + frames + behind, sensor] = OCCUPIED
        reference = np.zeros(len(one), dtype=bool)
        reference[30 : 30 + frames] = True
        return SignalFrames.join([SignalFrames(one, reference)] * count)

    return make


@pytest.fixture(scope="session")
def manifest(tmp_path_factory):
    """Thirty simulated logs of a site with a loop and a shield."""
    folder = tmp_path_factory.mktemp("site")
    for seed in range(30):
        simulate_log(30, seed, sensors=("loop", "shield")).save(folder / f"{seed}.csv")
    path = folder / "manifest.csv"
    path.write_text("path,label,group\n" + "".join(f"{n}.csv,,day{n // 3}\n" for n in range(30)))
    return path
