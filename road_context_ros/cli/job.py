"""Processing one recording, the same in this process, in another, or on another machine."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import cv2
from tqdm import tqdm

from road_context_ros.api import main_results, prepare
from road_context_ros.cli.lookahead import looking_ahead
from road_context_ros.cli.outputs import OUTPUTS, Replay, Sink
from road_context_ros.cli.reruns import check_not_stale, mark_done
from road_context_ros.core.atomic import staged
from road_context_ros.io.bags.reader import METADATA
from road_context_ros.io.messages.results import result_json
from road_context_ros.io.recording import Recording
from road_context_ros.pipeline import Pipeline
from road_context_ros.registry import Configuration
from road_context_ros.viz.events import EventLog

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Job:
    """One input, and the outputs to make of it."""

    input: Path
    outputs: Mapping[str, Path]
    """By their names in OUTPUTS."""
    tasks: Sequence[str]
    """Empty for all that the input can feed."""
    configuration: Configuration
    topics: Mapping[str, str]
    fps: float
    json: bool
    show_cabin: bool
    activation: bool
    overwrite: bool
    notices: Sequence[str] = ()
    """Those of the whole command, for the report."""
    fingerprint: str = ""
    """In a batch, what a rerun knows this job's outputs by."""

    def run(self, say: Callable[[str], None], *, alone: bool = True) -> None:
        """Write the outputs, and `say` each line that is meant for standard output.

        A job that runs `alone` shows its progress, and may use a second core.
        """
        kept = [target for flag, target in self.outputs.items() if flag != "track"]
        for target in kept if self.fingerprint and not self.overwrite else ():
            check_not_stale(target)
        cv2.setNumThreads(self.configuration.runtime.threads)
        recording, pipeline = prepare(
            self.input, list(self.tasks), self.configuration, self.topics, self.fps
        )
        if alone:
            recording = looking_ahead(recording, pipeline.runtime)
        event_log, counts = EventLog(), Counter[str]()
        with ExitStack() as stack:
            sinks = self._open_outputs(stack, recording, pipeline)
            steps = tqdm(
                pipeline.replay(recording),
                self.input.name,
                recording.count,
                leave=False,
                delay=2,
                disable=None if alone else True,
            )
            for clock, sample, results in steps:
                for sink in sinks:
                    sink(clock, sample, results)
                for result in main_results(results):
                    counts[result.task] += 1
                    if self.json:
                        say(json.dumps(result_json(result) | {"input": recording.name}))
                    else:
                        for line in event_log.tell(result):
                            say(line)
        for target in kept if self.fingerprint else ():
            mark_done(target, self.fingerprint)
        summary = ", ".join(f"{counts[task]} {task}" for task in pipeline.tasks)
        log.info("%s: %s results", recording.name, summary)

    def _open_outputs(
        self, stack: ExitStack, recording: Recording, pipeline: Pipeline
    ) -> list[Sink]:
        # Every draft is staged before any is opened, so that none appears unless all are whole.
        drafts = {
            flag: stack.enter_context(
                staged(target, overwrite=self.overwrite, marker=METADATA if flag == "out" else "")
            )
            for flag, target in self.outputs.items()
        }
        replay = Replay(
            recording=recording,
            pipeline=pipeline,
            configuration=self.configuration,
            notices=lambda: [*self.notices, *recording.notices],
            show_cabin=self.show_cabin,
            activation=self.activation,
        )
        return [stack.enter_context(OUTPUTS[flag](draft, replay)) for flag, draft in drafts.items()]
