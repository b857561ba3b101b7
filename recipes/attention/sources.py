"""Each source's pictures as examples: its own labels, completed by the teachers' answers."""

import math
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from teachers import Array, cached_answers

from road_context_ros.attention.train.examples import Eye, FaceExample
from road_context_ros.camera.face_views import box_centre, box_size

MIN_SCORE = 0.7
MAX_FACE_PIXELS = 170
MAX_SIDE = 640
# The mesh understates a turn. These are its median yaws at Pointing'04's pans, in degrees.
MESH_YAW, TRUE_YAW = (0, 14, 26, 36.5, 45.5, 52, 60), (0, 15, 30, 45, 60, 72, 85)
PITCH_GAIN, PITCH_OFFSET = 1.4, 2
# Kept for independent tests, and never read.
RESERVED = re.compile(r"/(-s4-|CHANNEL_0[34]|_-[234]-|_-5[3-9]-)[^/]*$|/Person(09|1\d)/")
LEFT_OUT = re.compile(r"/masks/.*/(\d_\d_|augmented|with_mask057)[^/]*$")
# Two lorry drivers, by their clips. The first is one of only two who hold a phone.
VALIDATION_CLIPS = re.compile(r"_-(1|3[04-9]|4\d|5[02]|8\d)-|CHANNEL_05_2022(0623|0709)")
TEST_CLIPS = re.compile(r"CHANNEL_05_2022(0723|0601)|_-51-")
TEST_DRIVERS = {"p012", "p026", "p049", "p064"}


@dataclass
class Item:
    path: Path
    split: str
    """`train`; `validation`, which is scored and then learned; or `test`, never learned."""
    example: FaceExample


def listed_files(data: Path, pattern: str) -> list[Path]:
    found = sorted(data.glob(pattern))
    return [p for p in found if not RESERVED.search(str(p)) and not LEFT_OUT.search(str(p))]


def _one_in_ten(name: str) -> str:
    return "test" if zlib.crc32(name.encode()) % 10 == 0 else "train"


def _mesh_pose(mesh: dict[str, Array]) -> Array:
    def axis(start: str, end: str) -> Array:
        right, down, away = mesh[end].mean(0) - mesh[start].mean(0)
        return np.array([-away, right, -down])

    left = axis("left_side", "right_side")
    forward = np.cross(left, axis("upper_jaw", "forehead"))
    forward, left = forward / np.linalg.norm(forward), left / np.linalg.norm(left)
    yaw = np.degrees(np.arctan2(forward[1], forward[0]))
    pitch = PITCH_GAIN * (PITCH_OFFSET - np.degrees(np.arcsin(forward[2])))
    roll = np.degrees(np.arctan2(left[2], np.cross(forward, left)[2]))
    return np.radians([np.sign(yaw) * np.interp(abs(yaw), MESH_YAW, TRUE_YAW), pitch, roll])


def _mesh_eyes(example: FaceExample, mesh: dict[str, Array]) -> tuple[Eye, Eye]:
    """Hidden if far darker than the cheeks; open if the lids are well apart."""
    side = int(0.17 * box_size(example.faces[0])) + 1
    left, right, cheeks = (
        np.median(cv2.getRectSubPix(example.image, (side, side), mesh[part].mean(0)[:2].tolist()))
        for part in ("left_eye", "right_eye", "upper_jaw")
    )
    brightness = max(left, right) / (cheeks + 1)
    gaps = [math.dist(*mesh[e][2:]) / math.dist(*mesh[e][:2]) for e in ("left_eye", "right_eye")]
    if side < 10 or abs(example.pose[0]) > np.radians(50):
        return Eye.UNLABELLED, Eye.UNLABELLED
    if brightness < 0.43:
        return Eye.HIDDEN, Eye.HIDDEN
    state = Eye.OPEN if brightness > 0.9 and min(gaps) > 0.24 else Eye.UNLABELLED
    return state, state


def _taught(path: Path, answer: dict[str, Any]) -> FaceExample:
    bgr = np.asarray(cv2.imread(str(path)))
    # Skin is bright in the red channel, as it is in infrared.
    red = zlib.crc32(path.name.encode()) % 3 == 0
    image = bgr[..., 2].copy() if red else cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    rows = np.array(answer["faces"]).reshape(-1, 15)
    sure = (rows[:, 14] >= MIN_SCORE) & (rows[:1, 14] >= MIN_SCORE).all()
    example = FaceExample(image=image, source="", faces=rows[sure, :4], doubtful=rows[~sure, :4])
    if not sure.any():
        return example
    points = rows[0, 4:14].reshape(5, 2)
    example.landmarks = np.vstack([points[:3], points[3:].mean(0)])
    if "mesh" in answer:
        mesh = {name: np.array(vertices) for name, vertices in answer["mesh"].items()}
        parts = ("left_eye", "right_eye", "nose", "lips")
        example.landmarks = np.array([mesh[part].mean(0)[:2] for part in parts])
        example.pose = _mesh_pose(mesh)
        example.eyes = _mesh_eyes(example, mesh)
        gape = math.dist(*mesh["lips"]) / math.dist(mesh["left_eye"][0], mesh["right_eye"][0])
        example.yawning = 1.0 if gape > 0.27 else 0.0 if gape < 0.12 else math.nan
    return example


def _cabin(path: Path, example: FaceExample) -> str:
    """YOLO boxes: 0 open eye, 1 closed eye, 2 cigarette, 3 phone."""
    text = (path.parents[1] / "labels" / f"{path.stem}.txt").read_text()
    rows = np.array([line.split()[:5] for line in text.splitlines() if line], float).reshape(-1, 5)
    centres, sizes = (rows[:, n : n + 2] * example.image.shape[::-1] for n in (1, 3))
    boxes = np.hstack([centres - sizes / 2, centres + sizes / 2])
    infrared = "_mp4-" in path.name
    example.source = "infrared" if infrared else "web"
    example.phones = boxes[rows[:, 0] == 3]
    example.phone = float(len(example.phones) > 0)
    if len(example.faces):
        size = box_size(example.faces[0])
        eyes = [e if e is Eye.HIDDEN and not infrared else Eye.UNLABELLED for e in example.eyes]
        for label, centre in zip(rows[:, 0], centres, strict=True):
            distances = np.linalg.norm(example.landmarks[:2] - centre, axis=1)
            if label < 2 and distances.min() < 0.12 * size and size > 45:
                eyes[distances.argmin()] = Eye(int(label))
        example.eyes = (eyes[0], eyes[1])
        if not example.phone:
            held = centres[rows[:, 0] == 2] + (0, 0.15 * size)
            held = held[np.linalg.norm(held - box_centre(example.faces[0]), axis=1) < 1.4 * size]
            example.hands = np.hstack([held - 0.2 * size, held + 0.2 * size])
    if infrared:
        held_out = "validation" if VALIDATION_CLIPS.match(path.name) else "train"
        return "test" if TEST_CLIPS.match(path.name) else held_out
    # Webcam series of one person share a name but for their numbers, and so stay in training.
    original = path.name.split(".rf.")[0]
    return _one_in_ten(original) if re.fullmatch(r"\d{5}(_a)?_jpg", original) else "train"


def _yawn(path: Path, example: FaceExample) -> str:
    example.source, example.phone = "yawns", 0.0
    example.yawning = float(path.parent.name == "yawn")
    # The files have no person ids, but are numbered person by person.
    first, last = (260, 392) if example.yawning else (655, 1300)
    return "test" if first <= int(path.stem) <= last else "train"


def _pointing(path: Path, example: FaceExample) -> str:
    example.source, example.phone, example.yawning = "pointing", 0.0, 0.0
    tilt, pan = (math.radians(int(angle)) for angle in re.findall(r"[+-]\d+", path.stem))
    # People tilt their heads less than they are told to, so the mesh's pitch is the better.
    pitch, roll = (-0.7 * tilt, 0) if np.isnan(example.pose[1]) else example.pose[1:]
    example.pose = np.array([-pan, pitch, roll])
    return {"Person07": "validation", "Person08": "test"}.get(path.parent.name, "train")


def _mask(path: Path, example: FaceExample) -> str:
    masked = path.parent.name == "with_mask"
    example.source, example.phone = "masked" if masked else "portraits", 0.0
    if masked:
        example.yawning = math.nan
        if Eye.HIDDEN in example.eyes:  # A white mask makes any eye look dark.
            example.eyes = (Eye.UNLABELLED, Eye.UNLABELLED)
    return _one_in_ten(path.name)


def _side_view(activities: dict[str, str]) -> Callable[[Path, FaceExample], str]:
    def label(path: Path, example: FaceExample) -> str:
        activity = activities[path.name]
        example.source, example.eyes = "side", (Eye.UNLABELLED, Eye.UNLABELLED)
        out_of_sight = activity in {"phone_left", "texting_left", "texting_right"}
        example.phone = math.nan if out_of_sight else float(activity == "phone_right")
        return "test" if path.parent.name in TEST_DRIVERS else "train"

    return label


def _eye_crop(path: Path) -> Item:
    """A picture of one eye, placed in an imagined face."""
    eye = cv2.resize(np.asarray(cv2.imread(str(path), 0)), (48, 48), interpolation=cv2.INTER_AREA)
    example = FaceExample(
        image=np.pad(eye, 24, mode="edge"),
        source="eyes",
        faces=np.array([[5.0, -30, 155, 160]]),
        landmarks=np.array([[48.0, 48], [112, 48], [80, 90], [80, 122]]),
        eyes=(Eye[path.parent.name.upper()], Eye.UNLABELLED),
    )
    return Item(path, "train", example)


def _shrink(example: FaceExample) -> None:
    scale = min(1.0, MAX_SIDE / max(example.image.shape))
    if len(example.faces):
        scale = min(1.0, MAX_FACE_PIXELS / box_size(example.faces[0]), 2 * scale)
    example.image = cv2.resize(
        example.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
    )
    for name in ("faces", "doubtful", "landmarks", "phones", "hands"):
        setattr(example, name, getattr(example, name) * scale)


def read_items(data: Path, patterns: dict[str, str], cache: Path) -> Iterator[Item]:
    rows = (data / "state_farm" / "manifest.csv").read_text().splitlines()
    activities = {Path(row.split(",")[0]).name: row.split(",")[1] for row in rows}
    labellers = {
        "cabins": _cabin,
        "yawns": _yawn,
        "pointing": _pointing,
        "masks": _mask,
        "state_farm": _side_view(activities),
    }
    for name, label in labellers.items():
        paths = listed_files(data, patterns[name])
        for path, answer in zip(paths, cached_answers(data, paths, cache), strict=True):
            example = _taught(path, answer)
            split = label(path, example)
            _shrink(example)
            # Only a web photo can be trusted to have no face where the teacher saw none.
            if len(example.faces) or example.source == "web" or split != "train":
                yield Item(path, split, example)
    yield from map(_eye_crop, listed_files(data, patterns["eyes"]))
