import pytest

from road_context_ros.training.backbone.simulated import simulated_samples


@pytest.fixture(scope="session")
def samples():
    return list(simulated_samples(10))
