"""Bags of Tracks and CollisionWarning must open in every release."""

from pathlib import Path

import pytest

from road_context_ros.io.messages.serialization import DEFINITIONS

PINNED = Path(__file__).with_name("tracks.txt").read_text().splitlines()


@pytest.mark.parametrize("message", ["Track", "Tracks", "CollisionWarning"])
def test_a_message_keeps_its_fields_and_constants(message):
    then = [line.split(": ")[1] for line in PINNED if line.startswith(f"{message}: ")]
    lines = (DEFINITIONS / f"{message}.msg").read_text().splitlines()
    now = [kept for line in lines if (kept := line.partition("#")[0].strip())]
    assert [line for line in now if "=" not in line or line in then] == then
