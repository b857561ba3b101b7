"""Prints each message's stamp and its time of arrival, in nanoseconds, for the benchmark."""

import argparse
import signal
import sys
import time
from contextlib import suppress

import rclpy

from road_context_ros.core.process_tuning import reuse_frame_memory
from road_context_ros.io.messages.serialization import peek_stamp
from road_context_ros.nodes.context import ros_running
from road_context_ros.nodes.topics import message_class

DEPTH = 10


def _note(data: bytes) -> None:
    sys.stdout.write(f"{peek_stamp(data)} {time.time_ns()}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="+", metavar="TOPIC=TYPE", help="must begin with a header")
    parser.add_argument("--tuned", action="store_true", help="reuse memory, as our nodes do")
    options = parser.parse_args()
    if options.tuned:
        reuse_frame_memory()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ros_running():
        node = rclpy.create_node("stopwatch")
        for topic, kind in (argument.split("=") for argument in options.topics):
            node.create_subscription(message_class(kind), topic, _note, DEPTH, raw=True)
        node.create_timer(0.25, lambda: None)  # A signal is seen only between waits.
        rclpy.spin(node)


if __name__ == "__main__":
    main()
