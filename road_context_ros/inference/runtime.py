"""Inference, on ONNX Runtime."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar
from weakref import WeakValueDictionary

import onnxruntime

from road_context_ros.core.errors import InputError, error_context
from road_context_ros.core.parameters import Parameters, parameter
from road_context_ros.core.types import Array
from road_context_ros.inference.model_folder import ModelFolder

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}


@dataclass(frozen=True, kw_only=True)
class Runtime(Parameters):
    device: str = parameter("cpu", "Where networks run.", choices=tuple(_PROVIDERS))
    threads: int = parameter(1, "CPU threads for each network.", limits=(1, 64))

    def open(self, model: ModelFolder, name: str) -> "Network":
        """Load one of the model's networks. Models that name the same file share it."""
        if _PROVIDERS[self.device] not in onnxruntime.get_available_providers():
            raise InputError(f"device {self.device} needs onnxruntime-gpu in place of onnxruntime")
        content = model.network(name)
        key = (self, model.hashes[name])
        if (network := _open_networks.get(key)) is None:
            with error_context(model.folder, Exception):
                network = _open_networks[key] = Network(content, self)
        return network


class Network:
    busy: ClassVar[float] = 0.0
    """Seconds of this process's CPU time that all networks have taken."""

    def __init__(self, content: bytes, runtime: Runtime) -> None:
        provider = _PROVIDERS[runtime.device]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = runtime.threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(content, options, providers=[provider])
        # ONNX Runtime falls back to the CPU by itself when a provider fails to start.
        if provider not in session.get_providers():
            raise InputError(f"device {runtime.device} did not start: it needs a working GPU")
        session.disable_fallback()
        self._session = session
        self.inputs = [port.name for port in session.get_inputs()]
        self.outputs = [port.name for port in session.get_outputs()]

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        """Run on those of `inputs` that the network takes."""
        feed = {name: inputs[name] for name in self.inputs}
        start = time.process_time()
        outputs = self._session.run(self.outputs, feed)
        Network.busy += time.process_time() - start
        return dict(zip(self.outputs, outputs, strict=True))


_open_networks: WeakValueDictionary[tuple[Runtime, str], Network] = WeakValueDictionary()
