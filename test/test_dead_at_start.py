"""A camera that never starts is reported as one that stops is."""

import pytest

from road_context_ros.core.image import CameraImage
from road_context_ros.core.runner import TICK
from road_context_ros.core.samples import Frame
from road_context_ros.core.stamps import SECOND
from road_context_ros.core.status import Status
from road_context_ros.core.streams import FRONT
from road_context_ros.pipeline import Pipeline
from road_context_ros.registry import FRONT_TASKS, TASKS, Configuration

START = 1_700_000_000 * SECOND


def silence(pipeline, start, seconds):
    ticks = range(start, start + seconds * SECOND, TICK)
    return [result for clock in ticks for result in pipeline.tick(clock) if not result.secondary]


@pytest.fixture(scope="module")
def waited():
    pipeline = Pipeline(TASKS, Configuration())
    return pipeline, silence(pipeline, START, 2), silence(pipeline, START + 2 * SECOND, 15)


def test_each_camera_task_says_stale_once_a_second_after_time_to_connect(waited):
    _, early, later = waited
    assert not early
    assert {result.status for result in later} == {Status.STALE}
    for task in TASKS:
        count = sum(result.task == task for result in later)
        assert count == 0 if task == "passage" else count >= 14
    assert [result for result in later if result.task == "driver"][-1].camera_unusable


def test_a_camera_on_another_clock_is_answered_when_it_comes(waited, road):
    pipeline, now = waited[0], START + 17 * SECOND
    results = pipeline.feed(Frame(stream=FRONT, stamp=5, image=CameraImage.of(road())), now)
    assert {r.task for r in results if r.status is Status.OK} >= set(FRONT_TASKS)
    after = [result for result in silence(pipeline, now, 2) if result.task == "lane"]
    assert [(r.status, r.stamp < 2 * SECOND) for r in after] == [(Status.STALE, True)] * 2
