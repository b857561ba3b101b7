"""What a model's card says of its training."""

from road_context_ros.core.types import Json
from road_context_ros.task import Training


def describe_training(request: Training, samples: int) -> Json:
    data = {"name": request.manifest.name, "terms": request.terms}
    return {"data": [data], "samples": samples, "seed": request.seed}
