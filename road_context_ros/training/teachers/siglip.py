"""SigLIP2, the large model that labels images for our small one."""

import hashlib
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

from road_context_ros.core.atomic import staged
from road_context_ros.core.types import Array
from road_context_ros.training.linear_head import unit

NAME = "google/siglip2-base-patch16-224"
SIZE = (224, 224)
CACHES = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "road_context_ros").expanduser()
CACHE = CACHES / NAME


class SiglipTeacher:
    @cached_property
    def _model(self) -> Any:
        return AutoModel.from_pretrained(NAME, dtype=torch.bfloat16).eval()

    def embed_images(self, images: Sequence[Array]) -> Array:
        """Unit embeddings of BGR images of SIZE. Each is kept on disk, as it takes 0.1 s."""
        files = [CACHE / f"{hashlib.sha256(bgr.tobytes()).hexdigest()}.npy" for bgr in images]
        missing = [pair for pair in zip(files, images, strict=True) if not pair[0].exists()]
        for file, bgr in tqdm(missing, "teacher", unit="picture", disable=not missing):
            rgb = torch.from_numpy(bgr).flip(-1).permute(2, 0, 1)[np.newaxis] / 127.5 - 1
            with torch.inference_mode(), staged(file, overwrite=True) as draft:
                embedding = self._model.vision_model(rgb.bfloat16()).pooler_output[0]
                np.save(draft, embedding.half().numpy())
        return unit(np.array([np.load(file) for file in files], np.float32))

    def embed_texts(self, texts: Sequence[str]) -> Array:
        # SigLIP2 was trained on lower-case text padded to 64 tokens.
        tokens = AutoTokenizer.from_pretrained(NAME)(
            [text.lower() for text in texts],
            padding="max_length",
            max_length=64,
            return_tensors="pt",
        )
        with torch.inference_mode():
            return unit(self._model.text_model(tokens.input_ids).pooler_output.float().numpy())
