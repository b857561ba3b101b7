"""Starting and stopping each executable."""

import signal
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from road_context_ros.core.process_tuning import keep_blas_to_one_thread, reuse_frame_memory
from road_context_ros.nodes.faults import describe


def main(executable: str) -> int:
    keep_blas_to_one_thread()
    reuse_frame_memory()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, _interrupt_once)
    try:
        _run(executable)
    except KeyboardInterrupt:
        pass
    except ModuleNotFoundError as error:
        print(f"{executable}: {sys.executable} has no module {error.name}", file=sys.stderr)
        return 1
    except Exception as error:
        print(f"{executable}: {describe(error)}", file=sys.stderr)
        return 1
    return 0


def _interrupt_once(*_: object) -> None:
    """Under `ros2 launch` one Ctrl-C arrives twice: from the terminal, then from launch."""
    _ignore_interrupts()
    raise KeyboardInterrupt


def _ignore_interrupts() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)


def _run(executable: str) -> None:
    import cv2

    from road_context_ros.nodes.context import ros_running

    cv2.setNumThreads(1)
    with ros_running():
        node = _factory(executable)()
        try:
            node.run()
        finally:
            _ignore_interrupts()
            node.destroy_node()


def _factory(executable: str) -> Callable[[], Any]:
    if executable == "player":
        from road_context_ros.nodes.player import Player

        return Player
    if executable == "visualizer":
        from road_context_ros.nodes.visualizer import Visualizer

        return Visualizer
    if executable == "passage":
        from road_context_ros.nodes.passage_node import PassageNode

        return PassageNode
    from road_context_ros.nodes.task_node import TaskNode

    return partial(TaskNode, executable)
