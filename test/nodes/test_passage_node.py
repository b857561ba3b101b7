"""The real passage node and its journal."""

import signal
import time

import pytest

pytest.importorskip("road_context_ros.msg", reason="the package is not built; use scripts/test")

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from road_context_ros.msg import GateSignals, LaneCounts, Passage

from road_context_ros.core import results
from road_context_ros.io.journal import read_journal
from road_context_ros.nodes.topics import result_qos

CLEAR, OCCUPIED = GateSignals.CLEAR, GateSignals.OCCUPIED


class Gate:
    """A lane's sensors. Their stamps run ahead of the clock, so that no test waits for a car."""

    def __init__(self, bench):
        self.bench, self.time = bench, int(time.time())
        self.publisher = bench.node.create_publisher(GateSignals, "gate/signals", 100)
        self.counts = bench.collect(LaneCounts, "road_context/lane_counts")

    def passages(self):
        return self.bench.collect(Passage, "road_context/passage", result_qos(results.Passage))

    def send(self, state, seconds=2):
        for _ in range(seconds):
            self.time += 1
            message = GateSignals(loop=state, shield=state, correlation=state)
            message.header.stamp.sec = self.time
            self.publisher.publish(message)

    def hold(self, state):
        """Until the node has seen it."""

        def seen():
            last = self.counts[-1] if self.counts else None
            fresh = last and last.header.stamp.sec > since + 1 and last.status == last.STATUS_OK
            return fresh and last.occupied == (state == OCCUPIED) and last

        since = self.time
        self.counts.clear()
        return self.bench.wait(seen, lambda: self.send(state, 1))


def ids(passages):
    return [(passage.run_id, passage.sequence) for passage in passages]


def test_no_kill_parameter_pause_or_replay_changes_a_lanes_count(bench, tmp_path):
    journal, gate, find = tmp_path / "journal.sqlite", Gate(bench), bench.diagnostics()
    node, live = bench.start("passage", {"passage.journal": journal}), gate.passages()

    def set_parameter(name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return bench.call(SetParameters, "passage/set_parameters", parameters=parameters).results[0]

    gate.hold(CLEAR), gate.hold(OCCUPIED)
    assert set_parameter("passage.interval", 60.0).successful
    assert "when the node starts" in set_parameter("passage.journal", "elsewhere").reason
    gate.hold(OCCUPIED)
    for change in (Transition.TRANSITION_DEACTIVATE, Transition.TRANSITION_ACTIVATE):
        assert bench.call(
            ChangeState, "passage/change_state", transition=Transition(id=change)
        ).success
    gate.hold(OCCUPIED)
    assert gate.hold(CLEAR).total == 1
    gate.hold(OCCUPIED)
    assert gate.hold(CLEAR).total == 2
    bench.wait(lambda: len(live) == 2)
    before = ids(live)

    node.send_signal(signal.SIGKILL)
    node.wait()
    gate.counts.clear()
    bench.start("passage", {"passage.journal": journal})
    idle = bench.wait(lambda: [c for c in gate.counts if c.run_id != before[0][0]])[0]
    assert (idle.total, idle.status) == (2, LaneCounts.STATUS_STALE)
    late = gate.passages()
    gate.hold(CLEAR), gate.hold(OCCUPIED)
    assert gate.hold(CLEAR).total == 3
    bench.wait(lambda: len(late) == 3)
    assert ids(late) == [*before, (idle.run_id, 3)]

    (tmp_path / "log.csv").write_text("time,loop,shield\n0,0,0\n1,1,1\n3,0,0\n6,0,0\n")
    bench.start("player", {"bag": tmp_path / "log.csv", "speed": 5})
    bench.wait(lambda: len(late) == 4 and find("journal: the input is replayed"))
    assert late[3].run_id != idle.run_id
    entries = (each.entry for each in read_journal(journal))
    assert ids(e for e in entries if isinstance(e, results.Passage)) == ids(late[:3])


def test_a_journal_that_cannot_be_written_is_an_error_and_publishing_goes_on(bench, tmp_path):
    (tmp_path / "disk").touch()
    journal, gate, find = tmp_path / "disk" / "journal.sqlite", Gate(bench), bench.diagnostics()
    bench.start("passage", {"passage.journal": journal})
    passages = gate.passages()
    gate.hold(CLEAR), gate.hold(OCCUPIED), gate.hold(CLEAR)
    status = bench.wait(lambda: passages and find("journal: passages are published but not stored"))
    assert status.level == status.ERROR
    (tmp_path / "disk").unlink()
    bench.wait(lambda: find("journal: OK"))
    assert any(isinstance(each.entry, results.Passage) for each in read_journal(journal))
