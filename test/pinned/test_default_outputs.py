"""Each default model's outputs on simulated inputs, one file at a time.

After retraining a model, pin it again with `REPIN=1 pytest test/pinned -k NAME`, and read the diff.
"""

import json
import os
from pathlib import Path

import pytest

OUTPUTS = Path(__file__).with_name("outputs")
CASES = {
    "road_type_camera": ("road_type", "*road*"),
    "road_type_radar": ("road_type", "scan_*"),
    "vehicles": ("vehicles", "*road*"),
    "lane": ("lane", "road_*"),  # Of two roads mixed, either lane may win.
    "narrowing": ("narrowing", "*road*"),
    "attention": ("attention", "face_*"),
    "driver": ("driver", "cabin_*"),
    "passage": ("passage", "log_*"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_default_model_gives_its_pinned_outputs(name, predict, assert_pinned):
    lines, path = predict(*CASES[name]), OUTPUTS / f"{name}.jsonl"
    if os.environ.get("REPIN"):
        path.write_text("".join(f"{json.dumps({'file': k} | v)}\n" for k, v in lines.items()))
        pytest.skip(f"wrote {path.name}")
    assert_pinned(lines, path)
