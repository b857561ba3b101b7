"""SigLIP2, the teacher of the backbone's embedding."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from road_context_ros.core.types import Array
from road_context_ros.training.devices import CPU, fast_dtype
from road_context_ros.training.linear_head import unit
from road_context_ros.training.teachers.cache import cached

NAME = "google/siglip2-base-patch16-224"
SIZE = (224, 224)


class SiglipTeacher:
    """Gives unit embeddings of images and texts. The model is fetched when first needed."""

    def __init__(self, device: torch.device = CPU) -> None:
        self._device = device

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModel

        model = AutoModel.from_pretrained(NAME, dtype=fast_dtype(self._device))
        return model.to(self._device).eval()

    def embed_images(self, images: Iterable[Array]) -> Array:
        """`images` are BGR, of SIZE."""
        shown = tqdm(images, "teacher", unit="image", leave=False, delay=1)
        return unit(np.array([cached(NAME, image, self._embed) for image in shown], np.float32))

    @torch.no_grad()
    def embed_texts(self, texts: Sequence[str]) -> Array:
        from transformers import AutoTokenizer

        # SigLIP2 was trained on lower-case text padded to 64 tokens.
        tokens = AutoTokenizer.from_pretrained(NAME)(
            [text.lower() for text in texts],
            padding="max_length",
            max_length=64,
            return_tensors="pt",
        ).input_ids.to(self._device)
        return unit(self._model.text_model(tokens).pooler_output.float().cpu().numpy())

    @torch.no_grad()
    def _embed(self, image: Array) -> Array:
        rgb = torch.from_numpy(image).flip(-1).permute(2, 0, 1)[np.newaxis] / 127.5 - 1
        embedding = self._model.vision_model(rgb.to(self._device, self._model.dtype)).pooler_output
        return np.asarray(embedding[0].half().cpu())
