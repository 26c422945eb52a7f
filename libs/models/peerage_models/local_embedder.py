"""all-MiniLM-L6-v2, in process."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from peerage_domain.errors import StartupError
from peerage_models.embedder import Vector

if TYPE_CHECKING:
    from fastembed import TextEmbedding

MODEL = "Xenova/all-MiniLM-L6-v2"
# A query waits behind at most this many texts of a backlog.
TEXTS_PER_TURN = 8


class LocalEmbedder:
    name = MODEL

    def __init__(self, model: "TextEmbedding") -> None:
        self._model = model
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="embedder")

    @classmethod
    async def load(cls, cache: Path) -> "LocalEmbedder":
        return cls(await asyncio.to_thread(load_model, cache))

    async def embed(self, texts: Sequence[str]) -> list[Vector]:
        loop, vectors = asyncio.get_running_loop(), []
        for at in range(0, len(texts), TEXTS_PER_TURN):
            some = texts[at : at + TEXTS_PER_TURN]
            vectors += await loop.run_in_executor(self._thread, self._embed, some)
        return vectors

    async def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _embed(self, texts: Sequence[str]) -> list[Vector]:
        # One at a time: a quantized model's output depends on the rest of its batch.
        return [np.asarray(v, np.float32) for v in self._model.embed(list(texts), batch_size=1)]


def is_downloaded(cache: Path) -> bool:
    return any(cache.glob("**/model_quantized.onnx"))


def load_model(cache: Path) -> "TextEmbedding":
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if all(known["model"] != MODEL for known in TextEmbedding.list_supported_models()):
        TextEmbedding.add_custom_model(
            MODEL,
            pooling=PoolingType.MEAN,
            normalization=True,
            sources=ModelSource(hf=MODEL),
            dim=384,
            model_file="onnx/model_quantized.onnx",
        )
    try:
        return TextEmbedding(MODEL, cache_dir=str(cache), threads=1)
    except (OSError, ValueError) as problem:
        raise StartupError(
            f"Cannot download the embedder {MODEL}: {problem} "
            "Allow access to Hugging Face once, or set PEERAGE_EMBEDDING_BASE_URL."
        ) from None
