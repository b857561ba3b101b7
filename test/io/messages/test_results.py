import re
from dataclasses import replace

import numpy as np
import pytest

from road_context_ros.camera.intrinsics import Intrinsics
from road_context_ros.core import results
from road_context_ros.core.samples import Signal
from road_context_ros.core.status import Status
from road_context_ros.demo.simulated import calibration
from road_context_ros.io.messages.results import read_result, result_json, write_result
from road_context_ros.io.messages.samples import read_sample, write_sample
from road_context_ros.io.messages.serialization import DEFINITIONS
from road_context_ros.io.sources import ReadOptions, open_recording
from road_context_ros.pipeline import Pipeline
from road_context_ros.registry import FRONT_TASKS, TASKS, Configuration, streams_of

STATUS = {"STATUS_": Status}
CONSTANTS = {
    "RoadType": {"": results.Road, **STATUS},
    "NarrowingLevel": {"": results.Level, **STATUS},
    "DriverState": {
        "": results.Activity,
        "ALERT_": results.Alert,
        "CAUSE_": results.AlertCause,
        **STATUS,
    },
    "DriverAttention": STATUS,
    "Vehicles": STATUS,
    "Vehicle": {"": results.ObjectClass},
    "Lane": {"SIDE_": results.Side, **STATUS},
    "GateSignals": {"": Signal},
}


@pytest.mark.parametrize("name", CONSTANTS)
def test_message_constants_equal_the_enums(name):
    text = (DEFINITIONS / f"{name}.msg").read_text()
    stated = {key: int(value) for key, value in re.findall(r"^uint8 (\w+)=(\d+)", text, re.M)}
    enums = CONSTANTS[name].items()
    assert stated == {prefix + item.name: item.value for prefix, kind in enums for item in kind}


def test_results_survive_the_wire(drive_bag, leaves):
    recording = open_recording(drive_bag, ReadOptions(wanted=streams_of(TASKS)))
    slow = Configuration({f"{task}.rate": 1 for task in (*FRONT_TASKS[:4], "driver")})
    found = [r for *_, some in Pipeline(TASKS, slow).replay(recording) for r in some]
    assert {result.task for result in found} == set(TASKS)
    for result in found:
        result = replace(result, frame_id="caméra")
        again = result_json(read_result(type(result), write_result(result).data))
        for (path, value), back in zip(
            leaves(result_json(result)).items(), leaves(again).values(), strict=True
        ):
            assert back == value or np.float32(back) == np.float32(value), path


def test_a_camera_info_that_we_build_reads_back():
    ours = replace(calibration((640, 360)), window=(8, 4, 600, 300), distortion=(0.1, 0, 0, 0, 0))
    again = read_sample(ours.stream, write_sample(ours))
    assert Intrinsics.of(again) == Intrinsics.of(ours)
    assert again.projection.tolist() == ours.projection.tolist()
