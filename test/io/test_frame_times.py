from pathlib import Path

import pytest

from road_context_ros.core.notices import Notices
from road_context_ros.io.frame_times import timed_frames


def times(names, fps=0.0):
    timed = timed_frames([Path(f"{name}.png") for name in names.split()], fps, Notices())
    return {file.stem: round((stamp - timed[0][0]) / 1e9, 6) for stamp, file in timed}


@pytest.mark.parametrize(
    "names",
    [
        "1700000000.95 1700000001.0 1700000001.25",
        "1700000000950 1700000001000 1700000001250",
        "1700000000950000000 1700000001000000000 1700000001250000000",
        "n015-2018-07-24-11-22-45__CAM__1700000000950000 a_1700000001000000 a_1700000001250000",
        "f_1700000000_950000000 f_1700000001_0 f_1700000001_250000000",
        "20231231_235959_950 20240101_000000_000 20240101_000000_250",
        "2024-03-05T14-22-01.95 2024-03-05T14-22-02 2024-03-05T14-22-02.25",
        "20240305142201950 20240305142202000 20240305142202250",
        "9.95 10.0 10.25",
    ],
)
def test_names_give_the_times_and_the_order(names):
    backwards = " ".join(names.split()[::-1])
    assert times(backwards) == dict(zip(names.split(), (0, 0.05, 0.3), strict=True))
    assert times(backwards, fps=2) == dict(zip(names.split(), (0, 0.5, 1), strict=True))


@pytest.mark.parametrize(
    "names",
    [
        "0000000000 0000000001 0000000002",
        "frame1 frame2 frame10",
        "1700000000_001 1700000000_002 1700000000_003",
        "20240305_142201_0001 20240305_142201_0002 20240305_142201_0003",
        "IMG_20240305_142201 IMG_20240306_090000 IMG_20240401_120000",
        "1700000000.1 1700000000.2 cover",
    ],
)
def test_counters_and_separate_photos_are_at_the_usual_rate(names):
    assert list(times(names).values()) == [0, 0.1, 0.2]
