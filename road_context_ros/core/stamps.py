"""Stamps are whole nanoseconds, because a float cannot hold a ROS stamp exactly."""

from typing import TypeAlias

Stamp: TypeAlias = int
SECOND = 1_000_000_000
EARLIEST_DATE = 10**8 * SECOND
"""A later stamp is a calendar time; an earlier one counts from a boot or a file's start."""


def nanoseconds(duration: float) -> int:
    return round(duration * SECOND)


def seconds(duration: int) -> float:
    return duration / SECOND
