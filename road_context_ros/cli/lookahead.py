"""Running the backbone on the next frame, on a second core, while the tasks work on this one."""

import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from road_context_ros.core.errors import InputError
from road_context_ros.core.samples import Frame
from road_context_ros.core.streams import FRONT
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.recording import Record, Recording

MAX_HELD = 200
"""Records that may wait for the next frame."""


def looking_ahead(recording: Recording, runtime: Runtime) -> Recording:
    """The same records in the same order, each front frame read one frame early."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if FRONT not in recording.streams or (cores or 1) <= runtime.threads:
        return recording

    def records() -> Iterator[Record]:
        held = deque[Record]()
        with ThreadPoolExecutor(1) as executor:
            for record in recording.records():
                if record.stream is not FRONT:
                    held.append(record)
                    if len(held) > MAX_HELD:
                        yield held.popleft()
                    continue
                try:
                    frame = record.sample()
                except InputError as error:
                    recording.skipped[str(error)] += 1
                    continue
                assert isinstance(frame, Frame)
                with suppress(InputError):  # A task that looks at the frame will count it.
                    for backbone in runtime.backbones():
                        backbone.prefetch(frame.image, executor)
                while held:
                    yield held.popleft()
                held.append(Record(record.arrival, FRONT, frame))
            yield from held

    return replace(recording, records=records)
