import pytest

from road_context_ros.core.estimator import Estimator
from road_context_ros.core.runner import Runner
from road_context_ros.core.samples import Reading
from road_context_ros.core.stamps import nanoseconds, seconds
from road_context_ros.core.streams import GATE_LOOP, GATE_SHIELD, ODOM


class Diary(Estimator):
    def __init__(self):
        self.entries = []

    def step(self, sample):
        self.entries.append(seconds(sample.stamp))
        return ()

    def advance(self, stamp):
        self.entries.append(("silence", seconds(stamp)))
        return ()

    def reset(self):
        self.entries.append("reset")


def tell(*events):
    """Each event is (clock,) for a tick, or (clock, stamp) or (clock, stamp, stream)."""
    runner = Runner(Diary(), [GATE_LOOP, ODOM])
    for clock, *rest in events:
        if not rest:
            runner.tick(nanoseconds(clock))
            continue
        stamp, stream = (*rest, GATE_LOOP)[:2]
        sample = Reading(stream=stream, stamp=stamp and nanoseconds(stamp), value=1)
        runner.feed(sample, nanoseconds(clock))
    return runner.estimator.entries


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        pytest.param([(900, 5), (901,)], [5, ("silence", 6)], id="silence follows the clock"),
        pytest.param([(900,), (901,)], [], id="no time before the first sample"),
        pytest.param([(900, None)], [900], id="no stamp means arrival"),
        pytest.param([(1, 5), (2, 4.5), (3, 6)], [5, 6], id="late is dropped"),
        pytest.param([(1, 5), (2, 3)], [5, "reset", 3], id="a jump back resets"),
        pytest.param([(1, 5), (2, 9e6), (3, 6)], [5, 9e6, "reset", 6], id="one stamp far ahead"),
        pytest.param([(1, 5), (1.1, 5), (2, 5)], [5, 5, 6], id="a stuck stamp moves on"),
        pytest.param([(1, 5), (2,), (2, 5.5)], [5, ("silence", 6), 5.5], id="silence drops none"),
        pytest.param([(0, 5), (900,), (901,)], [5, ("silence", 6)], id="/clock begins late"),
        pytest.param([(9, 5), (2,), (3,)], [5, ("silence", 6)], id="/clock jumps back"),
        pytest.param([(1, 5, GATE_SHIELD)], [], id="another task's stream"),
        pytest.param(
            [(1, 5), (1, 70, ODOM), (1, 20, ODOM), (2,)],
            [5, 5, 5, ("silence", 6)],
            id="side information has no say in time",
        ),
        pytest.param(
            [(1, 5), (1, 4.75, ODOM), (2, 5.75, ODOM), (3, 6.75, ODOM)],
            [5, 4.75, 5.75, 6.75],
            id="latency is no other clock",
        ),
        pytest.param(
            [(1, 5), (1, 7, ODOM), (1.5, 7.5, ODOM), (2, 8, ODOM), (3, 9, ODOM)],
            [5, 7, 7.5, 6, 7],
            id="a small offset must hold for a second",
        ),
        pytest.param(
            [(1, 5), (1, 5, ODOM), (9, 6, ODOM), (9, 7, ODOM), (9, 13, ODOM)],
            [5, 5, 6, 7, 13],
            id="a backlog keeps its stamps",
        ),
        pytest.param(
            [(1, 5), (1, 5, ODOM), (2, 906, ODOM), (3, 907, ODOM), (4, 908, ODOM)],
            [5, 5, 906, 7, 8],
            id="a clock that is set is followed",
        ),
    ],
)
def test_time_policy(events, expected):
    assert tell(*events) == expected


def test_a_drifting_clock_is_followed_and_named_once():
    runner, notices = Runner(Diary(), [GATE_LOOP, ODOM]), set()
    for second in range(1, 2000):
        for stream, stamp in ((GATE_LOOP, second), (ODOM, 18 + second * 1.001)):
            runner.feed(Reading(stream=stream, stamp=nanoseconds(stamp), value=1), second * 10**9)
        notices.update(runner.notices())
    assert runner.estimator.entries[-1] == pytest.approx(1999, abs=0.02)
    assert notices == {"odom is stamped by another clock, 18.0 s ahead; that offset is taken out"}
