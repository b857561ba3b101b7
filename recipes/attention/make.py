"""Train, export and score the default attention model. README.md says how to lay out DATA."""

import csv
import hashlib
import json
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

import cv2
from alerts import score_turns, score_videos
from scoring import score
from sources import Item, listed_files, read_items

from road_context_ros.attention.labels import Cue
from road_context_ros.attention.model import AttentionModel
from road_context_ros.attention.train.default import PARTS, export, fit, mine_false_faces
from road_context_ros.core.types import Json
from road_context_ros.inference.model_folder import ModelCard, ModelFolder, save_model
from road_context_ros.inference.runtime import Runtime
from road_context_ros.task import Training
from road_context_ros.training.checkpoints import discard_checkpoints
from road_context_ros.training.loop import Trainer

DATA_LIST = Path(__file__).with_name("data.csv")
SOURCES = ("infrared", "web", "yawns", "masked", "side", "pointing", "portraits", "eyes")
UNMINED = {"eyes", "masked", "pointing"}
SHARES = {
    "face": (17, 18, 15, 11, 10, 24, 5, 0),
    "scene": (22, 30, 14, 12, 12, 6, 4, 0),
    "eye": (45, 20, 7, 4, 0, 3, 1, 20),
}
# Each round's peak learning rate, and each network's steps and frozen layers. The first learns from
# `train` alone, and the last from hard negatives too.
ROUNDS = (
    (2e-3, {"face": (1500, 0), "scene": (1200, 3), "eye": (900, 0)}),
    (1.5e-3, {"eye": (2200, 0), "face": (1500, 3)}),
    (1.2e-3, {"face": (800, 3), "scene": (2200, 3)}),
)


def digest(files: Sequence[Path]) -> str:
    return hashlib.sha256(
        b"".join(hashlib.sha256(f.read_bytes()).digest() for f in files)
    ).hexdigest()


def checked_data_list(data: Path) -> list[dict[str, str]]:
    with DATA_LIST.open(newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        files = listed_files(data, row["pattern"])
        if digest(files) != row["sha256"]:
            found = f"{len(files)} files where {row['files']} are listed"
            raise SystemExit(f"{data / row['pattern']}: differs from data.csv, with {found}")
    return rows


def make(data: Path, request: Training) -> Json:
    rows = checked_data_list(data)
    patterns = {row["name"]: row["pattern"] for row in rows}
    items = list(read_items(data, patterns, data / "answers.jsonl"))
    trainer = Trainer(request, [])  # The data list's hashes have pinned the data.
    networks, exported, scores = {}, {}, {}

    def split(*names: str) -> list[Item]:
        return [item for item in items if item.split in names]

    def save() -> AttentionModel:
        data_list = [{"name": row["credit"], "terms": row["terms"]} for row in rows]
        training = {"data": data_list, "samples": len(examples), "seed": request.seed}
        card = ModelCard(
            task="attention",
            method="mobilenet",
            labels=list(Cue.texts()),
            scores=scores,
            training=training,
        )
        save_model(request.out, card, exported, overwrite=True)
        return AttentionModel(ModelFolder.load("attention", request.out), Runtime())

    def score_split(name: str) -> Json:
        model, paths = save(), [item.path for item in split(name)]
        return score(model, split(name)) | {"seconds_to_alert": score_turns(model, paths)}

    for number, (learning_rate, stages) in enumerate(ROUNDS):
        learned = split("train", "validation") if number else split("train")
        examples = [item.example for item in learned]
        if number == len(ROUNDS) - 1:
            mine_false_faces(save().finder, [e for e in examples if e.source not in UNMINED][::3])
        for name, (steps, frozen_layers) in stages.items():
            if name not in networks:
                networks[name] = PARTS[name].network()
            shares = dict(zip(SOURCES, SHARES[name], strict=True))
            fit(
                trainer,
                name,
                networks[name],
                examples,
                shares,
                steps=steps,
                learning_rate=learning_rate,
                frozen_layers=frozen_layers,
                hard=number > 0,
            )
        exported |= {name: export(name, networks[name]) for name in stages}
        if number == 0:
            scores["validation, after the first round"] = score_split("validation")
    scores["test"] = score_split("test")
    scores["videos"] = score_videos(save(), listed_files(data, patterns["videos"]))
    save()
    discard_checkpoints(request)
    return scores


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="is replaced")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--resume", action="store_true")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    request = Training(
        manifest=DATA_LIST, out=options.out, device=options.device, resume=options.resume
    )
    print(json.dumps(make(options.data, request), indent=2))
