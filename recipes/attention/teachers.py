"""YuNet finds the faces in a picture, and MediaPipe's face mesh fits the largest."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

Array = NDArray[Any]

YUNET_SIDE = 352
MIN_SCORE = 0.4
MESH_SIDE = 192
# The mesh's vertices that the labels need. Left and right are the picture's.
LANDMARKS = {
    "left_side": [33, 234, 127, 70],
    "right_side": [263, 454, 356, 300],
    "forehead": [10, 109, 338],
    "upper_jaw": [205, 425, 164],
    "left_eye": [33, 133, 159, 145],
    "right_eye": [263, 362, 386, 374],
    "lips": [13, 14],
    "nose": [4],
}


class Teachers:
    def __init__(self, folder: Path) -> None:
        from ai_edge_litert.interpreter import Interpreter

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self._yunet = onnxruntime.InferenceSession(folder / "yunet_n_dynamic.onnx", options)
        self._mesh = Interpreter(str(folder / "face_landmark.tflite"), num_threads=1)
        self._mesh.allocate_tensors()

    def predict(self, bgr: Array) -> dict[str, Any]:
        """`faces` has a row for each: its box, eyes, nose, mouth corners and score."""
        faces = self._detect(bgr)
        answer: dict[str, Any] = {"faces": faces.round(2).tolist()}
        if len(faces):
            box, points = faces[0, :4].reshape(2, 2), faces[0, 4:14].reshape(5, 2)
            down = points[3:].mean(0) - points[:2].mean(0)
            first, first_logit = self._fit(bgr, box, np.arctan2(-down[0], down[1]))
            across = first[263] - first[33]
            mesh, logit = self._fit(bgr, first[:, :2], np.arctan2(across[1], across[0]))
            if min(first_logit, logit) > 0:
                answer["mesh"] = {k: mesh[v].round(1).tolist() for k, v in LANDMARKS.items()}
        return answer

    def _detect(self, bgr: Array) -> Array:
        scale = YUNET_SIDE / max(bgr.shape[:2])
        small = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        small = np.pad(small, ((0, -small.shape[0] % 32), (0, -small.shape[1] % 32), (0, 0)))
        outputs = self._yunet.run(None, {"input": small.transpose(2, 0, 1)[None].astype("f4")})
        rows = []
        for level, stride in enumerate((8, 16, 32)):
            classes, objectness, boxes, points = (output[0] for output in outputs[level::3])
            scores = np.sqrt(classes * objectness).ravel()
            for index in np.flatnonzero(scores > MIN_SCORE):
                cell = np.array(divmod(index, small.shape[1] // stride))[::-1]
                centre, half = cell + boxes[index, :2], np.exp(boxes[index, 2:]) / 2
                places = np.vstack(
                    [centre - half, centre + half, cell + points[index].reshape(5, 2)]
                )
                rows.append([*places.ravel() * stride / scale, scores[index]])
        faces = np.array(rows).reshape(-1, 15)
        sizes = faces[:, 2:4] - faces[:, :2]
        kept = cv2.dnn.NMSBoxes(np.c_[faces[:, :2], sizes].tolist(), faces[:, 14].tolist(), 0, 0.3)
        return faces[sorted(kept, key=lambda n: -sizes[n].prod() * faces[n, 14] ** 4)]

    def _fit(self, bgr: Array, points: Array, angle: float) -> tuple[Array, float]:
        low, high = points.min(0), points.max(0)
        scale = 1.5 * max(high - low) / MESH_SIDE
        turn = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        shift = (low + high) / 2 - turn @ np.full(2, MESH_SIDE / 2)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(bgr, np.c_[turn, shift], (MESH_SIDE, MESH_SIDE), flags=flags)
        rgb = crop[None, :, :, ::-1].astype("f4") / 255
        self._mesh.set_tensor(self._mesh.get_input_details()[0]["index"], rgb)
        self._mesh.invoke()
        mesh, logit = (self._mesh.get_tensor(o["index"]) for o in self._mesh.get_output_details())
        mesh = mesh.reshape(-1, 3)
        return np.c_[mesh[:, :2] @ turn.T + shift, mesh[:, 2] * scale], logit.item()


def cached_answers(data: Path, pictures: Sequence[Path], cache: Path) -> list[dict[str, Any]]:
    """The teachers' answer for each picture. An interrupted run resumes from `cache`."""
    cache.touch()
    known = dict(json.loads(line) for line in cache.read_text().splitlines())
    names = [str(picture.relative_to(data)) for picture in pictures]
    if missing := [name for name in names if name not in known]:
        teachers = Teachers(data / "teachers")
        with cache.open("a", buffering=1) as file:
            for name in missing:
                known[name] = teachers.predict(np.asarray(cv2.imread(str(data / name))))
                file.write(json.dumps([name, known[name]]) + "\n")
    return [known[name] for name in names]
