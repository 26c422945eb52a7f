"""An embedder in this process: all-MiniLM-L6-v2, or a model from Hugging Face or a folder."""

import asyncio
import os
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import numpy as np

from peerage_context.embedders import model_files
from peerage_context.embedders.embedder import Vector, text_hash
from peerage_domain.errors import StartupError

MODEL = "Xenova/all-MiniLM-L6-v2"
# A query waits behind at most this many texts of a backlog.
TEXTS_PER_THREAD = 4
# More threads than this would wait for the event loop, which stores what they make.
MOST_THREADS = 4
# A short message and the excerpt of it are the same text, and are embedded moments apart.
RECENT_TEXTS = 4096

Encode: TypeAlias = Callable[[str], Vector]


class LocalEmbedder:
    def __init__(self, name: str, encode: Encode) -> None:
        self.name = name
        self._encode = encode
        self._width = min(os.cpu_count() or 1, MOST_THREADS)
        self._threads = ThreadPoolExecutor(self._width, thread_name_prefix="embedder")
        self._backlog = asyncio.Lock()
        self._recent: OrderedDict[bytes, Vector] = OrderedDict()

    @classmethod
    async def load(cls, cache: Path, model: str = "") -> "LocalEmbedder":
        return cls(model or MODEL, await asyncio.to_thread(load_model, cache, model))

    async def embed(self, texts: Sequence[str]) -> list[Vector]:
        vectors, step = [], self._width * TEXTS_PER_THREAD
        for at in range(0, len(texts), step):
            async with self._backlog if len(texts) > 1 else nullcontext():
                vectors += await self._embed_batch(texts[at : at + step])
        return vectors

    async def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    async def _embed_batch(self, texts: Sequence[str]) -> list[Vector]:
        known = {text: self._recent.get(text_hash(text)) for text in texts}
        new = [text for text, vector in known.items() if vector is None]
        shares = [new[at :: self._width] for at in range(min(self._width, len(new)))]
        run = asyncio.get_running_loop().run_in_executor
        made = await asyncio.gather(*(run(self._threads, self._embed, share) for share in shares))
        for text, fresh in zip(chain(*shares), chain(*made), strict=True):
            known[text] = self._recent[text_hash(text)] = fresh
        while len(self._recent) > RECENT_TEXTS:
            self._recent.popitem(last=False)
        return [vector for text in texts if (vector := known[text]) is not None]

    def _embed(self, texts: Sequence[str]) -> list[Vector]:
        # One at a time. A batch saves little, and a quantized model's vector for a text
        # then depends on the rest of the batch, and would not match the same text as a query.
        return [self._encode(text) for text in texts]


def is_on_disk(cache: Path, model: str = "") -> bool:
    return model_files.on_disk(model or MODEL, cache) is not None


def load_model(cache: Path, model: str = "") -> Encode:
    name = model or MODEL
    folder = model_files.on_disk(name, cache) or model_files.download(name, cache)
    try:
        weights, pooling = model_files.weights_in(folder), model_files.pooling_in(folder)
        if weights.endswith(".onnx"):
            encode = _onnx_model(folder, weights, pooling)
        else:
            from peerage_context.embedders.bert import Bert

            encode = Bert(folder, weights, pooling).encode
        encode("A model that cannot run should stop the start, not the first search.")
    except Exception as problem:  # The runtimes raise nothing narrower.
        raise StartupError(f"Cannot load the embedder {name}: {problem}") from None
    return encode


def _onnx_model(folder: Path, weights: str, pooling: model_files.Pooling) -> Encode:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name = str(folder / weights)
    if all(known["model"] != name for known in TextEmbedding.list_supported_models()):
        TextEmbedding.add_custom_model(
            name,
            pooling=PoolingType[pooling.name],
            normalization=True,
            # Required, but never used with a folder of one's own.
            sources=ModelSource(hf=name),
            dim=0,
            model_file=weights,
        )
    model = TextEmbedding(name, str(folder), threads=1, specific_model_path=str(folder))
    return lambda text: np.asarray(next(iter(model.embed([text]))), np.float32)
