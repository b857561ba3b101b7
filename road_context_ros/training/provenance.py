"""What a model's card says of its training."""

from road_context_ros.inference.model_folder import DataSource, TrainingRecord
from road_context_ros.task import Training


def describe_training(request: Training, samples: int) -> TrainingRecord:
    data = DataSource(name=request.manifest.name, terms=request.terms)
    return TrainingRecord(data=[data], samples=samples, seed=request.seed)
