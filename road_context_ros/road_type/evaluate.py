"""`evaluate`, on images, target lists, or both."""

from collections.abc import Sequence
from dataclasses import replace

from tqdm import tqdm

from road_context_ros.core.notices import Notices
from road_context_ros.core.predictions import Classification
from road_context_ros.core.results import Road
from road_context_ros.core.types import Json
from road_context_ros.datasets.manifests import Example, read_manifest
from road_context_ros.evaluation.classification import report_predictions, score_predictions
from road_context_ros.evaluation.request import Evaluation
from road_context_ros.io.radar_targets import read_target_list
from road_context_ros.road_type.model import NO_DOPPLER, CameraRadarModel


def evaluate(model: CameraRadarModel, request: Evaluation) -> Json:
    examples = read_manifest(request.manifest, Road.texts())
    predictions = predict_all(model, examples)
    report_predictions(request, examples, predictions)
    scores = score_predictions(Road.texts(), examples, predictions)
    return scores | score_each_sensor(model, examples)


def predict_all(
    model: CameraRadarModel, examples: Sequence[Example], *, camera: bool = True, radar: bool = True
) -> list[Classification[Road]]:
    notices = Notices()
    notices.log_as("road-context")

    def predict(example: Example) -> Classification[Road]:
        image = example.image() if camera and model.camera and example.has_image else None
        scan = example.radar if radar else None
        targets = read_target_list(scan, model.radar_options) if scan else None
        if targets and model.misses_doppler(targets):
            notices.add(NO_DOPPLER)
        return replace(model.predict(image, targets), outputs={})

    return [predict(example) for example in tqdm(examples, "scoring", leave=False, delay=1)]


def score_each_sensor(model: CameraRadarModel, examples: Sequence[Example]) -> Json:
    """Where rows have both, what each sensor scores alone, and the two together."""
    paired = [example for example in examples if example.radar and example.has_image]
    uses = {"radar": (False, True), "camera": (True, False), "both": (True, True)}
    return {
        name: score_predictions(Road.texts(), paired, predict_all(model, paired, camera=c, radar=r))
        for name, (c, r) in uses.items()
        if paired and model.camera and model.has_radar_network
    }
