import pytest

from road_context_ros.core.results import Activity
from road_context_ros.driver.settings import DriverSettings
from road_context_ros.driver.task import MODELS
from road_context_ros.driver.train import ood
from road_context_ros.evaluation.classification import predict_manifest, score_predictions
from road_context_ros.evaluation.request import Evaluation
from road_context_ros.inference.runtime import Runtime
from road_context_ros.task import Training


@pytest.fixture(autouse=True)
def few_augmentations(monkeypatch):
    monkeypatch.setattr(ood, "MIN_AUGMENTED", 100)


@pytest.fixture
def train(tmp_path):
    """Trains into tmp_path/model."""

    def run(manifest, right_hand_drive=False, **options):
        request = Training(manifest=manifest, out=tmp_path / "model", **options)
        return MODELS.train(request, DriverSettings(right_hand_drive=right_hand_drive))

    return run


@pytest.fixture
def score(tmp_path):
    def run(manifest, model=tmp_path / "model"):
        classifier = MODELS.load(DriverSettings(model=str(model)), Runtime())
        predictions = predict_manifest(classifier, Evaluation(manifest=manifest))
        return score_predictions(Activity.texts(), *predictions)

    return run
