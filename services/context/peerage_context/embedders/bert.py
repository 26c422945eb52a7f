"""Runs a BERT encoder from its safetensors file, for models that come without ONNX.

The usual way is PyTorch, which is several times the size of all the rest of Peerage.
"""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer

from peerage_context.embedders.embedder import Vector
from peerage_context.embedders.model_files import Pooling, read_json

_PLAIN_BERT = "bert", "gelu", "absolute"


class Bert:
    def __init__(self, folder: Path, weights: str, pooling: Pooling) -> None:
        config = self._config = read_json(folder, "config.json")
        positions = config.get("position_embedding_type", "absolute")
        if (config.get("model_type"), config.get("hidden_act"), positions) != _PLAIN_BERT:
            raise ValueError("it is not a plain BERT model, so it needs an ONNX file.")
        # Its threads wait for each other by spinning, which stalls a busy machine.
        threadpool_limits(1, "blas")
        self._pooling = pooling
        self._weights = {
            name.removeprefix("bert."): tensor.astype(np.float32, copy=False)
            for name, tensor in load_file(folder / weights).items()
        }
        most = config["max_position_embeddings"]
        trained_on = read_json(folder, "sentence_bert_config.json").get("max_seq_length") or most
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(min(most, trained_on))

    def encode(self, text: str) -> Vector:
        states = self._embedded(self._tokenizer.encode(text).ids)
        for number in range(self._config["num_hidden_layers"]):
            states = self._layer(f"encoder.layer.{number}", states)
        pooled = states[0] if self._pooling is Pooling.CLS else states.mean(axis=0)
        return np.asarray(pooled / np.linalg.norm(pooled), np.float32)

    def _embedded(self, tokens: list[int]) -> Vector:
        words, positions, types = (
            self._weights[f"embeddings.{table}_embeddings.weight"]
            for table in ("word", "position", "token_type")
        )
        return self._normed("embeddings", words[tokens] + positions[: len(tokens)] + types[0])

    def _layer(self, name: str, states: Vector) -> Vector:
        attended = self._linear(f"{name}.attention.output.dense", self._attention(name, states))
        states = self._normed(f"{name}.attention.output", states + attended)
        inner = _gelu(self._linear(f"{name}.intermediate.dense", states))
        return self._normed(f"{name}.output", states + self._linear(f"{name}.output.dense", inner))

    def _attention(self, name: str, states: Vector) -> Vector:
        by_head = len(states), self._config["num_attention_heads"], -1
        query, key, value = (
            self._linear(f"{name}.attention.self.{part}", states).reshape(by_head).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: Vector = shares / shares.sum(axis=-1, keepdims=True) @ value
        return mixed.swapaxes(0, 1).reshape(states.shape)

    def _linear(self, name: str, states: Vector) -> Vector:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normed(self, name: str, states: Vector) -> Vector:
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        spread = np.sqrt(states.var(axis=-1, keepdims=True) + self._config["layer_norm_eps"])
        normed: Vector = (states - states.mean(axis=-1, keepdims=True)) / spread * scale + shift
        return normed


def _gelu(x: Vector) -> Vector:
    """The usual approximation by tanh, since NumPy has no error function."""
    return np.asarray(0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x))), x.dtype)
