"""`predict` and `evaluate`, on pictures, target lists, or both."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from road_context_ros.core.image import Picture
from road_context_ros.core.predictions import Verdict
from road_context_ros.core.results import Road
from road_context_ros.core.types import Json
from road_context_ros.datasets.manifests import Example
from road_context_ros.evaluation.classification import score_verdicts
from road_context_ros.inference.model_folder import Card, Model, save_model
from road_context_ros.inference.runtime import Runtime
from road_context_ros.io.radar_targets import Targets, read_target_list
from road_context_ros.road_type.model import NO_CAMERA, Judges
from road_context_ros.task import Training


def judge_once(judges: Judges, picture: Picture | None, targets: Targets | None) -> Verdict:
    judges.show(targets)
    seen = judges.camera.judge(picture) if judges.camera and picture else NO_CAMERA
    return replace(judges.combine(seen, targets)[0], outputs={})


def judge_all(
    judges: Judges, examples: Sequence[Example], *, camera: bool = True, radar: bool = True
) -> list[Verdict]:
    return [
        judge_once(
            judges,
            example.picture() if camera and example.has_picture else None,
            read_target_list(example.radar) if radar and example.radar else None,
        )
        for example in tqdm(examples, "scoring", leave=False, delay=1)
    ]


def score_each_sensor(judges: Judges, examples: Sequence[Example]) -> Json:
    """Where rows have both, what each sensor scores alone, and the two together."""
    paired = [example for example in examples if example.radar and example.has_picture]
    uses = {"radar": (False, True), "camera": (True, False), "both": (True, True)}
    return {
        name: score_verdicts(Road.texts(), paired, judge_all(judges, paired, camera=c, radar=r))
        for name, (c, r) in uses.items()
        if paired and judges.camera and judges.hears_radar_alone
    }


def score_and_save(
    request: Training, card: Card, networks: Mapping[str, bytes], held_out: Sequence[Example]
) -> Json:
    """Score the exported networks as a node would run them, and save them with those scores."""
    with TemporaryDirectory() as draft:
        save_model(Path(draft), card, networks)
        judges = Judges(Model.load(card.task, draft), Runtime())
    scores = score_verdicts(Road.texts(), held_out, judge_all(judges, held_out))
    save_model(request.out, replace(card, scores=scores), networks, overwrite=request.overwrite)
    return scores
