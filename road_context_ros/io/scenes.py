"""Pictures with boxes and lanes: a manifest, with `boxes.csv` and `lanes.jsonl` beside it."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from road_context_ros.core.picture import Array, Picture
from road_context_ros.core.results import ObjectClass
from road_context_ros.io.image_files import read_image
from road_context_ros.io.tables import read_rows

MASKS = ("lane_mask", "drivable_mask", "bank_mask")
SYNONYMS = {"bicycle": "two_wheeler", "motorcycle": "two_wheeler", "rider": "person"}


@dataclass(frozen=True)
class Scene:
    path: Path
    group: str
    boxes: Array | None = None
    """Nx6 as a detector gives them, with a score of 1. None where nobody has looked for any."""
    lanes: list[Array] | None = None
    """Every painted line's pixels. None where they are not labelled so."""
    masks: Mapping[str, Path] = field(default_factory=dict)
    """Pictures of any size, by the names in MASKS. The brighter, the surer."""
    cells: Mapping[str, str] = field(default_factory=dict)
    """The manifest's row."""

    def picture(self) -> Picture:
        return read_image(self.path)


def read_scenes(manifest: Path) -> list[Scene]:
    folder = manifest.parent
    boxes = defaultdict(list)
    if (folder / "boxes.csv").exists():
        for row in read_rows(folder / "boxes.csv", {"path", "class"}.issubset, "path and class"):
            kind = ObjectClass[SYNONYMS.get(row.cells["class"], row.cells["class"]).upper()]
            corners = [row.number(name) for name in ("x0", "y0", "x1", "y1")]
            score = row.number("score") if row.cells.get("score") else 1
            boxes[row.cells["path"]].append([*corners, score, kind])
    lanes = {}
    if (folder / "lanes.jsonl").exists():
        for line in (folder / "lanes.jsonl").read_text().splitlines():
            entry = json.loads(line)
            lanes[entry["path"]] = entry
    scenes = []
    for row in read_rows(manifest, {"path"}.issubset, "path"):
        name = row.cells["path"]
        entry = lanes.get(name, {})
        boxed = name in boxes or row.cells.get("has_boxes") == "1"
        scenes.append(
            Scene(
                folder / name,
                row.cells.get("group") or name,
                np.array(boxes[name], float).reshape(-1, 6) if boxed else None,
                [np.array(line, float) for line in entry["lanes"]] if "lanes" in entry else None,
                {mask: folder / entry[mask] for mask in MASKS if mask in entry},
                row.cells,
            )
        )
    return scenes
