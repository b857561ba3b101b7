"""Training any of the paper's methods, which svc.py, cnn.py and vgg.py fit."""

from collections.abc import Callable

from road_context_ros.core.types import Json
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.driver.train.dataset import CabinDataset
from road_context_ros.driver.train.export import export_and_calibrate, save
from road_context_ros.driver.train.network import CabinNetwork
from road_context_ros.task import Training


def train(
    request: Training, settings: DriverSettings, fit: Callable[[CabinDataset], CabinNetwork]
) -> Json:
    dataset = CabinDataset.prepare(request, settings)
    return save(request, *export_and_calibrate(fit(dataset), dataset))
