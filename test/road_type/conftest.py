import numpy as np
import pytest

from road_context_ros.core.image import CameraImage
from road_context_ros.core.samples import Frame, Scan
from road_context_ros.core.stamps import SECOND
from road_context_ros.core.streams import FRONT, RADAR
from road_context_ros.registry import Configuration
from road_context_ros.scenery.radar import simulate_scan


@pytest.fixture
def drive(road):
    """Tells a story of (seconds, what the camera sees, what the radar hears) at 10 Hz."""

    def tell(*story, radar_clock=0, **values):
        runner, random = Configuration(values).runner("road_type"), np.random.default_rng(0)
        tenths = [(seen, heard) for seconds, seen, heard in story for _ in range(10 * seconds)]
        results = []
        for index, (seen, heard) in enumerate(tenths):
            now = 100 * SECOND + index * SECOND // 10
            results += runner.tick(now)
            if heard:
                columns = simulate_scan(heard, random, ideal=True)
                results += runner.feed(
                    Scan(stream=RADAR, stamp=now + radar_clock, columns=columns), now
                )
            if seen is not None:
                bgr = road(seen, index % 7) if seen else np.zeros((90, 160, 3), np.uint8)
                results += runner.feed(
                    Frame(stream=FRONT, stamp=now, image=CameraImage.of(bgr)), now
                )
        return results

    return tell
