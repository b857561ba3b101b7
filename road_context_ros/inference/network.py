"""One ONNX network, on ONNX Runtime."""

import os
from collections.abc import Mapping

from road_context_ros.core.errors import InputError
from road_context_ros.core.types import Array

# ONNX Runtime would otherwise start a thread that sends usage reports to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}


def check_device(device: str) -> None:
    if PROVIDERS[device] not in onnxruntime.get_available_providers():
        raise InputError(f"device {device} needs onnxruntime-gpu in place of onnxruntime")


class Network:
    """An inference session that takes and gives arrays by name."""

    def __init__(self, content: bytes, device: str = "cpu", threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(content, options, providers=[PROVIDERS[device]])
        # ONNX Runtime falls back to the CPU by itself when a provider fails to start.
        if PROVIDERS[device] not in session.get_providers():
            raise InputError(f"device {device} did not start: it needs a working GPU")
        session.disable_fallback()
        self._session = session
        self.input_ports = session.get_inputs()
        self.inputs = [port.name for port in self.input_ports]
        self.outputs = [port.name for port in session.get_outputs()]

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        """Run on those of `inputs` that the network takes."""
        outputs = self._session.run(self.outputs, {name: inputs[name] for name in self.inputs})
        return dict(zip(self.outputs, outputs, strict=True))
