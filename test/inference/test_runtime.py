import os
import subprocess
import sys

import onnxruntime
import pytest

from road_context_ros.core.errors import InputError
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime


@pytest.mark.skipif(
    "CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="CUDA is installed"
)
def test_a_missing_device_is_an_error():
    with pytest.raises(InputError, match=r"^device cuda needs onnxruntime-gpu"):
        Runtime(device="cuda").open(ModelFolder.load("driver"), "head")


@pytest.mark.skipif(sys.platform != "linux", reason="threads are counted in /proc")
def test_process_keeps_to_one_thread(highway_video):
    program = (
        "import os, sys, tqdm; from road_context_ros.cli.main import main;"
        "tqdm.tqdm.monitor_interval = 0; main(sys.argv[1:]);"
        "print(len(os.listdir('/proc/self/task')))"
    )
    unset = ("ORT_DISABLE_TELEMETRY", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS")
    plain = {name: value for name, value in os.environ.items() if name not in unset}
    command = [sys.executable, "-c", program, "process", highway_video]
    assert subprocess.check_output(command, env=plain, text=True).split()[-1] == "1"
