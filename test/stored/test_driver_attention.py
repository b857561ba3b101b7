"""Bags of DriverAttention must open in every release. A failure calls for a migration."""

from pathlib import Path

from road_context_ros.io.messages.serialization import DEFINITIONS


def test_driver_attention_keeps_its_fields_and_constants():
    then = Path(__file__).with_name("driver_attention.txt").read_text().splitlines()
    text = (DEFINITIONS / "DriverAttention.msg").read_text()
    now = [kept for line in text.splitlines() if (kept := line.partition("#")[0].strip())]
    assert [line for line in now if "=" not in line or line in then] == then
