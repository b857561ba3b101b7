import pytest

from road_context_ros.core.results import Road
from road_context_ros.training.samples import find_vanishing


def test_the_vanishing_point_is_found_from_the_lines_alone(samples):
    for scene, sample in samples:
        found = find_vanishing(sample.lines, sample.size)
        if scene.road is Road.HIGHWAY:
            assert found == pytest.approx(sample.vanishing, abs=4)
        elif scene.winter:
            assert found is None
