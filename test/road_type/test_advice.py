"""The advised speed, from probabilities and narrowing levels, and from simulated images."""

from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from road_context_ros.api import Level, Road, RoadContext, RoadType
from road_context_ros.core.stamps import SECOND
from road_context_ros.road_type.advice import AdviceSettings, SpeedAdvice

HIGHWAY, MAJOR, CITY = SPEEDS = (30.5, 22.2, 13.9)


def advised(*story, **values):
    """The advice for probabilities that come a second apart."""
    advice = SpeedAdvice(AdviceSettings(**values))
    return [advice.step(n * SECOND, each and np.array(each)) for n, each in enumerate(story)]


@pytest.mark.parametrize(
    ("probabilities", "speed"),
    [
        ((0.95, 0.03, 0.02), HIGHWAY),
        ((0.57, 0.40, 0.03), MAJOR),
        ((0.57, 0.03, 0.40), CITY),
        ((0.70, 0.15, 0.15), MAJOR),  # Neither is plausible alone, but one of the two is.
        ((0.40, 0.57, 0.03), MAJOR),
    ],
)
def test_the_slowest_plausible_road_sets_the_advice(probabilities, speed):
    assert advised(probabilities) == [speed]


def test_slowest_goes_by_the_speeds_that_are_set():
    assert advised((0.5, 0, 0.5), highway_speed=10.0) == [10]


def test_a_probability_that_hovers_does_not_flicker_the_advice():
    story = [(1 - major, major, 0) for major in (0.19, 0.21, 0.19, 0.21, 0.12, 0.08, 0.19)]
    assert advised(*story) == [HIGHWAY, MAJOR, MAJOR, MAJOR, MAJOR, HIGHWAY, HIGHWAY]


@given(st.lists(st.none() | st.tuples(*[st.floats(0.001, 1)] * 3), min_size=1, max_size=12))
def test_no_plausible_road_is_slower_and_unknown_never_raises_it(weights):
    story = [each and tuple(np.divide(each, sum(each))) for each in weights]
    speeds = advised(*story)
    for each, speed, before in zip(story, speeds, [CITY, *speeds], strict=False):
        limits = [s for s, p in zip(SPEEDS, each, strict=True) if p >= 0.2] if each else [before]
        assert speed <= min(limits)


def test_snow_banks_lower_it_until_the_road_is_seen_to_be_wider(road):
    context = RoadContext("road_type", {"narrowing.smoothing": 0.0})
    black = np.zeros((90, 160, 3), np.uint8)
    levels = (Level.LEVEL_3, None, None, Level.LEVEL_2, Level.LEVEL_1)
    images = [road(Road.MAJOR, 0, level) if level else black for level in levels]
    results = [r for n, image in enumerate(images) for r in context.frame(4 * n, image)]
    assert {type(result) for result in results} == {RoadType}
    speeds = [speed for speed, _ in groupby(result.advised_speed for result in results)]
    assert speeds[:2] == [5.6, 11.1]
    assert speeds[2] >= CITY
