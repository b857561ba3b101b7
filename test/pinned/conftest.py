"""Compares what `road-context predict` prints with what it once printed."""

import json
from pathlib import Path

import numpy as np
import pytest

INPUTS = Path(__file__).parents[1] / "stored" / "inputs"

# Room for another CPU: over twice what running the int8 networks in floats changes.
LOG_PROBABILITY = 0.2
CUE_CONFIDENCE = 0.06
FLOAT_CUES = {"colour": 0.003, "spectrum": 0.003, "snow_boundary": 0.02}
BOX_SCORE = 0.04
BOX_PIXELS = 3.0
EDGE_PIXELS = 3.0
EDGE_END_PIXELS = 14.0
MIN_BOX_SCORE = 0.45
"""Fainter boxes come and go with rounding."""


def assert_boxes_among(some, others):
    for box, name in zip(some["boxes"], some["classes"], strict=True):
        if box[4] >= MIN_BOX_SCORE:
            errors = np.abs(np.reshape(others["boxes"], (-1, 5)) - box)
            close = (errors <= [*[BOX_PIXELS] * 4, BOX_SCORE]).all(axis=1)
            assert name in np.array(others["classes"])[close], f"no match for the {name} at {box}"


def assert_same_edge(now, then):
    """Compares columns at the same rows, so an edge may be sampled at other points."""
    assert bool(now) == bool(then)
    if then:
        (x_now, y_now), (x_then, y_then) = (np.array(edge)[::-1].T for edge in (now, then))
        assert y_now[[0, -1]] == pytest.approx(y_then[[0, -1]], abs=EDGE_END_PIXELS)
        rows = np.linspace(max(y_now[0], y_then[0]), min(y_now[-1], y_then[-1]), 9)[1:]
        expected = np.interp(rows, y_then, x_then)
        assert np.interp(rows, y_now, x_now) == pytest.approx(expected, abs=EDGE_PIXELS)


def assert_same_probabilities(now, then, tolerance):
    """Compares logarithms, which still show a change when one class has nearly everything."""
    assert list(now) == list(then)
    now, then = (np.log(np.clip(list(each.values()), 1e-6, 1)) for each in (now, then))
    assert now == pytest.approx(then, abs=tolerance)


def ranking(line):
    return sorted(line["probabilities"], key=line["probabilities"].get)


def assert_same(name, now, then, tolerance):
    if name.startswith("scan_"):  # How sure radar alone may be is policy, not the model's.
        assert ranking(now) == ranking(then)
        return
    for key in then.keys() & {"label", "status", "passages"}:
        assert now[key] == then[key]
    for side in then.keys() & {"left", "right"}:
        assert_same_edge(now[side], then[side])
    if "probabilities" in then:
        assert_same_probabilities(now["probabilities"], then["probabilities"], tolerance)
    for cue, confidence in then.get("cues", {}).items():
        expected = pytest.approx(confidence, abs=FLOAT_CUES.get(cue, CUE_CONFIDENCE))
        assert now["cues"][cue] == expected, cue
    if "face" in then:
        assert now["face"] == pytest.approx(then["face"], abs=1)
        for key in ("yaw", "pitch", "roll", "eyes_closed", "yawning", "phone"):
            assert now[key] == pytest.approx(then[key], abs=0.02), key
    if "boxes" in then:
        assert_boxes_among(then, now)
        assert_boxes_among(now, then)


@pytest.fixture
def predict(cli):
    """Gives `predict`'s line for each stored input that matches, by the file's name."""

    def run(task, pattern, *options):
        outcome = cli("predict", task, *sorted(INPUTS.glob(pattern)), *options)
        assert outcome.code == 0, outcome.err
        return {Path(line.pop("file")).name: line for line in outcome.lines}

    return run


@pytest.fixture
def assert_pinned():
    def check(lines, path, tolerance=LOG_PROBABILITY):
        pinned = {line.pop("file"): line for line in map(json.loads, path.read_text().splitlines())}
        assert pinned
        for name, then in pinned.items():
            print(name)  # Shown on a failure.
            assert_same(name, lines[name], then, tolerance)

    return check
