"""The passage task's node, which writes each passage to the lane's journal before publishing it."""

import re
import time
from collections.abc import Iterable, Sequence
from typing import Any

from rcl_interfaces.msg import SetParametersResult

from road_context_ros.core.results import Passage, Result
from road_context_ros.core.samples import Sample
from road_context_ros.core.streams import Stream
from road_context_ros.nodes.diagnostics import Health
from road_context_ros.nodes.task_node import TaskNode
from road_context_ros.nodes.topics import PASSAGES_KEPT
from road_context_ros.passage.estimator import PassageEstimator
from road_context_ros.passage.keeper import PAST, JournalKeeper
from road_context_ros.pipeline import Pipeline

PLAYERS = re.compile(r"player|rosbag2_player.*")
"""The names of our own player and of `ros2 bag play`."""
LOOKUP_PERIOD = 0.1
IDLE_PERIOD = 1.0
REPLAY_ENDS_AFTER = 5.0


class PassageNode(TaskNode):
    """With a journal, a replayed recording is counted apart, so that it cannot add to the lane."""

    def __init__(self) -> None:
        super().__init__(Passage.task)
        self._keeper: JournalKeeper | None = None
        self._unloaded: PassageEstimator | None = None
        self._replay: Pipeline | None = None
        self._last_replayed = self._last_counts = -REPLAY_ENDS_AFTER
        self._replay_may_end = False
        """Old stamps with no player may be a sensor's wrong clock, whose silence ends nothing."""
        self._players: dict[Stream, tuple[float, list[bool]]] = {}
        self.add_on_set_parameters_callback(self._refuse_another_journal)

    def load(self) -> None:
        super().load()
        estimator, settings = self._estimator, self._estimator.settings
        if self._unloaded:
            self._unloaded.hand_over(estimator)
        elif settings.journal and not self.get_parameter("use_sim_time").value:
            self._keeper = JournalKeeper(settings.journal, settings.journal_size)
            self._keeper.restore(estimator)
        if self._keeper:
            super()._publish(self._keeper.recent(settings.lane_id, PASSAGES_KEPT))

    def unload(self) -> None:
        if self._pipeline.runners:
            self._unloaded = self._estimator
        super().unload()

    def disconnect(self) -> None:
        super().disconnect()
        self._end_replay()
        if self._keeper:
            self._keeper.flush()

    def destroy_node(self) -> Any:
        """On Ctrl-C, a vehicle that has just left is not lost."""
        if self.active:
            self.disconnect()
        return super().destroy_node()

    def tick(self) -> None:
        super().tick()
        now = time.monotonic()
        if self._replay:
            self._publish_replayed(self._replay.tick(self._now()))
            if (
                self._replay_may_end
                and now - self._last_replayed > REPLAY_ENDS_AFTER
                and not self._has_player()
            ):
                self._end_replay()
        elif not self._estimator.live and now - self._last_counts >= IDLE_PERIOD:
            # Sensors that send on change may say nothing for hours after a start.
            self._last_counts = now
            super()._publish([self._estimator.counts(self._now())])

    def health(self) -> list[Health]:
        if not (keeper := self._keeper):
            off = self._estimator.settings.journal
            notes = ["not kept under use_sim_time, since that is no real lane"]
            return super().health() + ([Health("journal", notes=notes)] if off else [])
        if keeper.error:
            keeper.flush()
        problems = (
            [f"passages are published but not stored: {keeper.error}"] if keeper.error else []
        )
        if self._replay:
            problems.append("the input is replayed, or dated in the past, so it is not stored")
        values = {"file": keeper.path, "passages waiting": keeper.backlog}
        return [*super().health(), Health("journal", problems, values, failed=bool(problems))]

    @property
    def _estimator(self) -> PassageEstimator:
        estimator = self._pipeline.runners[Passage.task].estimator
        assert isinstance(estimator, PassageEstimator)
        return estimator

    def _take(self, sample: Sample) -> None:
        if not self._is_replayed(sample):
            self._replay_may_end = True
            super()._take(sample)
            return
        self._replay_may_end = self._has_player()
        self._replay = self._replay or Pipeline(self.tasks, self._configuration(self._values))
        self._last_replayed = time.monotonic()
        self._publish_replayed(self._replay.feed(sample, self._now()))

    def _publish(self, results: Iterable[Result]) -> None:
        results = list(results)
        if self._keeper:
            self._keeper.record(results)
        super()._publish(results)

    def _publish_replayed(self, results: Iterable[Result]) -> None:
        """Under a run id of their own, and never a vehicle that the lane has already counted."""
        assert self._keeper
        holds = self._keeper.holds
        super()._publish(r for r in results if not (isinstance(r, Passage) and holds(r)))

    def _end_replay(self) -> None:
        if self._replay:
            self._publish_replayed(self._replay.finish())
            self._replay = None

    def _is_replayed(self, sample: Sample) -> bool:
        if not self._keeper:
            return False
        players, now = self._are_players(sample.stream), self._now()
        if any(players):  # Beside a real sensor, only its stamp tells whose a message is.
            return all(players) or sample.stamp is None or abs(now - sample.stamp) > PAST
        return sample.stamp is not None and self._keeper.is_past(sample.stamp, now)

    def _has_player(self) -> bool:
        return any(any(self._are_players(stream)) for stream in list(self._players))

    def _are_players(self, stream: Stream) -> list[bool]:
        """For each of the stream's publishers."""
        looked_up, players = self._players.get(stream, (-LOOKUP_PERIOD, []))
        if time.monotonic() - looked_up >= LOOKUP_PERIOD:
            topics = [m.input.link.name for m in self._monitors if m.input.stream is stream]
            found = (info for topic in topics for info in self.get_publishers_info_by_topic(topic))
            # A player's last messages may be read after it has gone.
            lingers = time.monotonic() - self._last_replayed < REPLAY_ENDS_AFTER
            named = [bool(PLAYERS.fullmatch(info.node_name)) for info in found]
            players = named or (players if lingers else [])
            self._players[stream] = time.monotonic(), players
        return players

    def _refuse_another_journal(self, parameters: Sequence[Any]) -> SetParametersResult:
        started = self._unloaded or self._pipeline.runners
        for p in parameters:
            fixed = started and p.name.startswith("passage.journal")
            if fixed and p.value != self.get_parameter(p.name).value:
                reason = f"{p.name} is read only when the node starts"
                return SetParametersResult(successful=False, reason=reason)
        return SetParametersResult(successful=True)
