"""Real nodes in their own processes, watched by a real node in this one."""

import itertools
import json
import os
import random
import signal
import subprocess
import time

import pytest

TIMEOUT = 60
namespaces = (f"/test{number}" for number in itertools.count())


class Bench:
    def __init__(self, node, folder):
        self.node, self.folder, self.processes = node, folder, []
        self.namespace = node.get_namespace()

    def spawn(self, *command):
        log = self.folder / f"{len(self.processes)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(command, stdout=file, stderr=file, start_new_session=True)
        process.output = log.read_text
        self.processes.append(process)
        return process

    def start(self, name, parameters=(), *ros_arguments, namespace=""):
        from road_context_ros.nodes.installed import executable

        arguments = [
            "--ros-args",
            "-r",
            f"__ns:={self.namespace}/{namespace}".rstrip("/"),
            *ros_arguments,
        ]
        for key, value in dict(parameters).items():
            arguments += ["-p", f"{key}:={json.dumps(value, default=str)}"]
        return self.spawn(executable(name), *arguments)

    def collect(self, kind, topic, qos=1000):
        heard = []
        self.node.create_subscription(kind, topic, heard.append, qos)
        return heard

    def wait(self, condition, meanwhile=lambda: None):
        import rclpy

        deadline = time.monotonic() + TIMEOUT
        while not (outcome := condition()):
            assert time.monotonic() < deadline, "\n".join(p.output() for p in self.processes)
            meanwhile()
            pause = time.monotonic() + 0.03
            while (left := pause - time.monotonic()) > 0:
                rclpy.spin_once(self.node, timeout_sec=left)
        return outcome

    def call(self, kind, service, **request):
        client = self.node.create_client(kind, service)
        self.wait(client.service_is_ready)
        future = client.call_async(kind.Request(**request))
        self.wait(future.done)
        return future.result()

    def diagnostics(self):
        """Gives a function that finds the newest status from our namespace with these words."""
        from diagnostic_msgs.msg import DiagnosticArray

        heard = self.collect(DiagnosticArray, "/diagnostics")

        def find(words):
            ours = (
                s for a in heard[::-1] for s in a.status if s.name.startswith(f"{self.namespace}/")
            )
            return next((s for s in ours if words in f"{s.name}: {s.message}"), None)

        return find


@pytest.fixture(scope="session")
def ros(tmp_path_factory):
    pytest.importorskip("road_context_ros.msg", reason="the package is not built; use scripts/test")
    from road_context_ros.nodes.context import ros_running

    # scripts/test has two workers, which must not hear each other: one is odd and one even.
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    os.environ["ROS_DOMAIN_ID"] = str(random.SystemRandom().randrange(1 + worker % 2, 102, 2))
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_HOME"] = str(tmp_path_factory.mktemp("ros"))  # For logs, and a lane's journal.
    os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
    with ros_running():
        yield


@pytest.fixture
def bench(ros, tmp_path):
    from rclpy.node import Node

    bench = Bench(Node("bench", namespace=next(namespaces)), tmp_path)
    yield bench
    running = [process for process in bench.processes if process.poll() is None]
    for process in running:
        os.killpg(process.pid, signal.SIGINT)
    for process in running:
        try:
            process.wait(TIMEOUT)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
    bench.node.destroy_node()
    for process in running:
        assert process.returncode == 0, f"Ctrl-C was not clean:\n{process.output()}"
    for process in bench.processes:
        assert "Traceback" not in process.output()
