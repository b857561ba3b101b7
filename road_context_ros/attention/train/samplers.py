"""Random augmented views of the examples, with their targets, for each network."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from road_context_ros.attention.train import occluders
from road_context_ros.attention.train.examples import Eye, FaceExample
from road_context_ros.attention.train.occluders import Canvas
from road_context_ros.camera import face_views
from road_context_ros.camera.face_views import box_centre, box_size, transform, warp
from road_context_ros.core.types import Array

T = TypeVar("T")
Random = np.random.Generator
Sample = dict[str, Array]
Shares = Mapping[str, float]
"""How much of the training each source gets."""

_FLIP = np.array([1, 0, 2, 3])


class Pool(Generic[T]):
    """Draws items so that each source gets its share, however many it has."""

    def __init__(self, items: Sequence[T], sources: Sequence[str], shares: Shares) -> None:
        counts = Counter(sources)
        self._items = items
        self._limits = np.cumsum([shares.get(source, 0) / counts[source] for source in sources])

    def draw(self, random: Random) -> T:
        return self._items[int(np.searchsorted(self._limits, random.random() * self._limits[-1]))]


def _pool(examples: Sequence[FaceExample], shares: Shares) -> Pool[FaceExample]:
    return Pool(examples, [example.source for example in examples], shares)


class _Shot:
    """One random view of an example: turned, perhaps mirrored, and never quite centred."""

    def __init__(
        self,
        example: FaceExample,
        view: face_views.FaceCrop,
        centre: Array,
        size: float,
        random: Random,
    ) -> None:
        self.degrees = float(np.clip(random.normal(0, 10), -30, 30))
        self.matrix = view.matrix(centre, size, self.degrees)
        self.mirrored = random.random() < 0.5
        if self.mirrored:
            self.matrix[0] = (0, 0, view.pixels - 1) - self.matrix[0]
        self.scale = view.pixels / (view.span * size)
        image = warp(example.image, self.matrix, view.pixels).astype(np.float32)
        self.faces = self.boxes(example.faces)
        face = self.faces[0] if len(self.faces) else np.array([0.3, 0.3, 0.7, 0.7]) * view.pixels
        landmarks = transform(self.matrix, example.landmarks)
        landmarks = landmarks[_FLIP] if self.mirrored else landmarks
        width = face[2] - face[0]
        self.canvas = Canvas(image, box_centre(face), width, box_size(face), landmarks, random)

    def boxes(self, boxes: Array) -> Array:
        centres = transform(self.matrix, box_centre(boxes))
        halves = (boxes[:, 2:] - boxes[:, :2]) * self.scale / 2
        return np.hstack([centres - halves, centres + halves])

    def pose(self, pose: Array) -> Array:
        if np.isnan(pose).any():
            return pose
        turned = Rotation.from_euler("x", self.degrees, degrees=True) * Rotation.from_euler(
            "ZYX", pose
        )
        return np.asarray(turned.as_euler("ZYX") * ((-1, 1, -1) if self.mirrored else 1))

    def finish(self, **targets: Array | float) -> Sample:
        occluders.relight(self.canvas)
        return {"image": self.canvas.image[None]} | {
            name: np.asarray(target, np.float32) for name, target in targets.items()
        }


def _dress(canvas: Canvas, example: FaceExample) -> bool:
    """Add what drivers wear, and tell whether the mouth is now hidden."""
    if masked := canvas.chance(0.05 if np.isnan(example.yawning) else 0.25):
        occluders.draw_mask(canvas)
    if canvas.chance(0.18):
        occluders.draw_glasses(canvas, dark=canvas.chance(0.4))
    if canvas.chance(0.12):
        occluders.draw_cap(canvas)
    return masked


def _anywhere(example: FaceExample, random: Random, margin: float = 0.1) -> tuple[Array, float]:
    extent = np.array(example.image.shape[::-1])
    return random.uniform(margin, 1 - margin, 2) * extent, float(
        random.uniform(0.15, 0.6) * extent.min()
    )


class _FalseFaces:
    """Draws an example, and about the centre and size of one of its hard negatives."""

    def __init__(self, examples: Sequence[FaceExample]) -> None:
        self._boxes = [(example, box) for example in examples for box in example.false_faces]

    def draw(self, random: Random, chance: float) -> tuple[FaceExample, Array, float] | None:
        if not self._boxes or random.random() >= chance:
            return None
        example, box = self._boxes[random.integers(len(self._boxes))]
        size = box_size(box) * float(np.exp(random.normal(0, 0.15)))
        return example, box_centre(box) + size * random.normal(0, 0.08, 2), size


class FaceSampler:
    """Views of a face from about where the last frame had it, and views of no face."""

    def __init__(self, examples: Sequence[FaceExample], shares: Shares, hard: bool = False) -> None:
        self._hard, self._false = hard, _FalseFaces(examples)
        self._all = _pool(examples, shares)
        self._faces = _pool([example for example in examples if len(example.faces)], shares)

    def __call__(self, random: Random) -> Sample:
        if false_face := self._false.draw(random, 0.25):
            return self._no_face(*false_face, random)
        if random.random() < (0.2 if self._hard else 0.1):
            return self._background(random)
        example = self._faces.draw(random)
        size, spread = box_size(example.faces[0]), 0.13 if random.random() < 0.3 else 0.04
        centre = box_centre(example.faces[0]) + size * random.normal(0, spread, 2)
        shot = _Shot(
            example, face_views.FACE, centre, size * np.exp(random.normal(0, 1.5 * spread)), random
        )
        canvas = shot.canvas
        yawning = 0.0 if _dress(canvas, example) else example.yawning
        if canvas.chance(0.08):
            palm = canvas.centre + canvas.size * random.uniform((-0.6, 0.35), (0.6, 0.7))
            occluders.draw_hand(canvas, palm, canvas.uniform(-70, 70))
            yawning = np.nan if yawning else yawning
        corners = np.concatenate([shot.faces[0], canvas.landmarks[:2].ravel()])
        points = corners / face_views.FACE.pixels - 0.5
        return shot.finish(face=1, points=points, pose=shot.pose(example.pose), yawning=yawning)

    def _background(self, random: Random) -> Sample:
        while True:
            example = self._all.draw(random)
            centre, size = _anywhere(example, random, margin=0.0 if self._hard else 0.1)
            if example.is_background(centre, size):
                return self._no_face(example, centre, size, random)

    def _no_face(self, example: FaceExample, centre: Array, size: float, random: Random) -> Sample:
        shot, unknown = _Shot(example, face_views.FACE, centre, size, random), np.full(8, np.nan)
        return shot.finish(face=0, points=unknown, pose=unknown[:3], yawning=np.nan)


class EyeSampler:
    """Views of one eye: open, closed, or hidden by dark glasses or a hand."""

    def __init__(self, examples: Sequence[FaceExample], shares: Shares, hard: bool = False) -> None:
        self._jitter = 0.028 if hard else 0.02
        self._pools = {}
        for state in (Eye.OPEN, Eye.CLOSED, Eye.HIDDEN):
            eyes = [(e, side) for e in examples for side in (0, 1) if e.eyes[side] is state]
            self._pools[state] = Pool(eyes, [example.source for example, _ in eyes], shares)

    def __call__(self, random: Random) -> Sample:
        state = Eye(int(np.searchsorted([0.55, 0.95], random.random())))
        example, side = self._pools[state].draw(random)
        size = box_size(example.faces[0])
        centre = example.landmarks[side] + size * random.normal(0, self._jitter, 2)
        shot = _Shot(example, face_views.EYE, centre, size * np.exp(random.normal(0, 0.13)), random)
        canvas = shot.canvas
        if state is not Eye.HIDDEN and canvas.chance(0.3):
            dark = canvas.chance(0.25)
            occluders.draw_glasses(canvas, dark=dark)
            state = Eye.HIDDEN if dark else state
        if canvas.chance(0.15):
            occluders.draw_mask(canvas)
        if canvas.chance(0.3):  # A small face in the frame.
            coarse = (int(random.integers(14, 32)),) * 2
            small = cv2.resize(canvas.image, coarse, interpolation=cv2.INTER_AREA)
            canvas.image = cv2.resize(small, canvas.image.shape)
        return shot.finish(state=state)


class SceneSampler:
    """Wide views with faces of any size and with phones, real, transplanted or drawn.

    Few people in the data hold a phone. So their hands are pasted beside other faces, and so are
    empty hands, lest the seam become the cue.
    """

    def __init__(self, examples: Sequence[FaceExample], shares: Shares, hard: bool = False) -> None:
        self._anywhere, self._false = 0.15 if hard else 0.08, _FalseFaces(examples)
        faces = [example for example in examples if len(example.faces)]
        self._all, self._faces = _pool(examples, shares), _pool(faces, shares)
        self._callers = _pool([example for example in faces if example.phone == 1], shares)
        self._phones = _pool([example for example in faces if len(example.phones)], shares)
        self._hands = _pool([example for example in faces if len(example.hands)], shares)
        self._photos = [
            cv2.resize(e.image[y0:y1, x0:x1], (16, 32), interpolation=cv2.INTER_AREA)
            for e in examples
            for x0, y0, x1, y1 in e.phones.clip(0).astype(int)
            if y1 - y0 > 1.6 * (x1 - x0) > 30
        ]

    def __call__(self, random: Random) -> Sample:
        kind = random.random()
        example = (
            self._all if kind < 0.15 else self._callers if kind < 0.35 else self._faces
        ).draw(random)
        centre, size = _anywhere(example, random)
        followed = len(example.faces) > 0 and kind >= 0.15 and random.random() < 0.7
        if followed:
            size = box_size(example.faces[0]) * np.exp(random.normal(0, 0.13))
            centre = box_centre(example.faces[0]) + size * random.normal(0, 0.15, 2)
        elif len(example.faces) and kind >= self._anywhere:
            size = box_size(example.faces[0]) * np.exp(random.uniform(-0.85, 0.65))
            centre = box_centre(example.faces[0]) + size * (
                random.uniform(-0.9, 0.9, 2) - (0, 0.35)
            )
        if false_face := self._false.draw(random, 0.14):
            (example, centre, size), followed = false_face, False
        shot = _Shot(example, face_views.SCENE, centre, size, random)
        phones, phone = shot.boxes(example.phones), example.phone
        if len(example.faces):
            _dress(shot.canvas, example)
        if followed and phone == 0:
            phones = self._add_hand(shot.canvas)
            phone = float(len(phones))
        cells = _cell_centres()
        phone_map = _box_map(cells, phones)
        if len(phones):
            phone = 1.0 if (phone_map == 1).any() else np.nan
        elif phone != 0:
            phone_map[:] = np.nan
            phone = phone if followed else np.nan
        face_map, boxes = _face_maps(cells, shot.faces, shot.boxes(example.doubtful))
        return shot.finish(face_map=face_map, boxes=boxes, phone_map=phone_map, phone=phone)

    def _add_hand(self, canvas: Canvas) -> Array:
        """Perhaps add a hand, and return the box of any phone in it."""
        random, kind = canvas.random, canvas.random.random()
        if kind < 0.22:
            donor = self._phones.draw(random)
            return _transplant(canvas, donor, donor.phones[0])[None]
        if kind < 0.36:
            photo = self._photos[random.integers(len(self._photos))] if kind < 0.28 else None
            return occluders.draw_phone(canvas, photo)[None]
        if kind < 0.5:
            donor = self._hands.draw(random)
            _transplant(canvas, donor, donor.hands[0])
        elif kind < 0.6:  # Where a phone would be, but from someone who has none.
            donor, caller = self._hands.draw(random), self._phones.draw(random)
            place = caller.phones[0] - np.tile(box_centre(caller.faces[0]), 2)
            place *= box_size(donor.faces[0]) / box_size(caller.faces[0])
            _transplant(canvas, donor, place + np.tile(box_centre(donor.faces[0]), 2))
        elif kind < 0.7:
            palm = canvas.centre + canvas.size * random.uniform((-1, 0.3), (1, 1.4))
            occluders.draw_hand(canvas, palm, canvas.uniform(-70, 70))
        return np.empty((0, 4))


def _transplant(canvas: Canvas, donor: FaceExample, box: Array) -> Array:
    """Paste a box and what is round it, keeping its place beside the face. Return where it went."""
    face, pixels = donor.faces[0], len(canvas.image)
    scale = canvas.size / box_size(face) * canvas.uniform(0.85, 1.15)
    matrix = cv2.getRotationMatrix2D((0, 0), canvas.uniform(-12, 12), scale)
    matrix[0] *= 1 if canvas.chance(0.5) else -1
    jitter = canvas.size * canvas.random.normal(0, 0.05, 2)
    matrix[:, 2] = canvas.centre + jitter - transform(matrix, box_centre(face))
    centre, half = transform(matrix, box_centre(box)), (box[2:] - box[:2]) * scale / 2
    reach = half + 0.2 * canvas.size
    x, y = ((np.arange(pixels) - centre[n] - 0.1 * n * canvas.size) / reach[n] for n in (0, 1))
    alpha = (2 * (1.1 - np.add.outer(y**4, x**4))).clip(0, 1)
    alpha *= warp(np.ones_like(donor.image), matrix, pixels)
    side = max(int(box_size(face) / 3), 1)
    skin = cv2.getRectSubPix(donor.image, (side, side), donor.landmarks[2].tolist()).mean()
    gain = np.clip(canvas.skin / (skin + 1), 0.4, 2.5) * canvas.uniform(0.8, 1.25)
    canvas.blend(warp(donor.image, matrix, pixels) * gain, alpha)
    return np.concatenate([centre - half, centre + half])


def _cell_centres() -> Array:
    steps = (np.arange(face_views.SCENE.pixels // face_views.STRIDE) + 0.5) * face_views.STRIDE
    return np.stack(np.meshgrid(steps, steps), axis=-1)


def _box_map(cells: Array, boxes: Array) -> Array:
    """1 at the middle of each box, NaN (no loss) round that, and 0 elsewhere."""
    target = np.zeros(cells.shape[:2])
    for box in boxes:
        offsets, half = abs(cells - box_centre(box)), (box[2:] - box[:2]) / 2
        target[(offsets <= half + face_views.STRIDE / 2).all(-1) & (target == 0)] = np.nan
        target[(offsets <= np.maximum(half / 2, 0.6 * face_views.STRIDE)).all(-1)] = 1
    return target


def _face_maps(cells: Array, faces: Array, doubtful: Array) -> tuple[Array, Array]:
    """Each cell's label, and its face's offset and log size, in strides."""
    target = np.where(_box_map(cells, doubtful) == 0, 0, np.nan)
    boxes = np.full((*cells.shape[:2], 4), np.nan)
    for face in faces[::-1]:
        own = _box_map(cells, face[None])
        if box_size(face) < face_views.MIN_FACE_PIXELS:
            own[own == 1] = np.nan
        target = np.where((own == 1) | (target == 1), 1, target + own)
        boxes[own == 1, :2] = (box_centre(face) - cells[own == 1]) / face_views.STRIDE
        boxes[own == 1, 2:] = np.log((face[2:] - face[:2]) / (2 * face_views.STRIDE))
    return target, boxes.transpose(2, 0, 1)
