import pytest

from road_context_ros.core.image import CameraImage
from road_context_ros.core.samples import Frame
from road_context_ros.core.streams import FRONT
from road_context_ros.viz.synchronizer import MAX_WAITING, Synchronizer

MS = 10**6


def shown(frames, results):
    """From (arrival, stamp) and (arrival, result), in ms, to each frame's stamp and results'."""
    synchronizer, log = Synchronizer(), []
    for arrival, what in sorted([*frames, *results], key=lambda event: event[0]):
        if isinstance(what, int | None):
            frame = Frame(stream=FRONT, stamp=what and what * MS, image=CameraImage(list))
            synchronizer.add_frame(frame, arrival * MS)
        else:
            synchronizer.add_result(what, arrival * MS)
        if released := synchronizer.release(arrival * MS):
            log.append((released[0].time // MS, [result.stamp // MS for result in released[1]]))
    return log


def camera(end):
    return [(time, time) for time in range(50, end, 50)]


@pytest.mark.parametrize("latency", [-5, 10, 120, 900])
def test_results_meet_their_own_frame_however_late(made, latency):
    results = [(t + latency, made.traffic(time=t / 1000)) for _, t in camera(3000)]
    results += [(t + latency + 3, made.lane(t / 1000)) for _, t in camera(3000)]
    assert shown(camera(3000), results)[-30:] == [(t, [t, t]) for _, t in camera(3000)[-30:]]


def test_a_slow_task_sets_the_pace(made):
    results = [(t + 200, made.lane(t / 1000)) for t in range(250, 2000, 250)]
    assert shown(camera(2000), results)[-4:] == [(t, [t]) for t in (1000, 1250, 1500, 1750)]


def test_frames_flow_with_no_task_and_again_after_one_has_died(made):
    assert shown(camera(300), []) == [(t, []) for _, t in camera(300)]
    after = shown(camera(3000), [(110, made.lane(0.1))])
    assert after[-25:] == [(t, []) for _, t in camera(3000)[-25:]]


@pytest.mark.parametrize("stamp", [None, 7])
def test_frames_with_no_stamp_of_their_own_get_the_newest_result(made, stamp):
    frames = [(100, stamp), (150, stamp), (200, stamp)]
    assert shown(frames, [(110, made.lane(0.1)), (160, made.lane(0.15))])[-1][1] == [150]


def test_a_stopped_clock_builds_no_endless_queue(made):
    frames = [(1, stamp) for stamp in range(1, 100)]
    assert shown(frames, [(0, made.lane(0))])[-1][0] == 99 - MAX_WAITING
