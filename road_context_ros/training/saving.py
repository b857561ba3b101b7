"""Writing a trained model's folder."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from road_context_ros.core.types import Json
from road_context_ros.inference.model_folder import ModelCard, ModelFolder, save_model
from road_context_ros.task import Training


def score_and_save(
    request: Training,
    card: ModelCard,
    networks: Mapping[str, bytes],
    score: Callable[[ModelFolder], Json],
) -> Json:
    """Score a draft of the folder, opened as a node opens it, and save it with those scores."""
    with TemporaryDirectory() as draft:
        save_model(Path(draft), card, networks)
        scores = score(ModelFolder.load(card.task, draft))
    save_model(request.out, replace(card, scores=scores), networks, overwrite=request.overwrite)
    return scores
