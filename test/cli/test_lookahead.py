import os
import threading

import pytest

from road_context_ros.inference.network import Network


@pytest.mark.parametrize(("task", "ahead"), [("lane", 17), ("road_type", 0)])
def test_a_second_core_changes_no_result_and_adds_no_work(
    cli, highway_video, monkeypatch, task, ahead
):
    threads, run, outcomes = [], Network.run, []

    def noted(network, inputs):
        threads.append(threading.current_thread())
        return run(network, inputs)

    monkeypatch.setattr(Network, "run", noted)
    for cores in ({0}, {0, 1}):
        monkeypatch.setattr(os, "sched_getaffinity", lambda _, cores=cores: cores, raising=False)
        threads.clear()
        outcomes.append(
            (cli("process", highway_video, "--tasks", task, "--json").out, len(threads))
        )
    assert outcomes[0] == outcomes[1]
    assert sum(thread is not threading.main_thread() for thread in threads) == ahead
