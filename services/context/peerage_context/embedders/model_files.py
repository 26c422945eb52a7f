"""Finds an embedder's files, in a folder or on Hugging Face. None of them is code."""

import json
from enum import Enum
from pathlib import Path
from typing import Any

from peerage_domain.errors import StartupError

# In order of preference. Only the first that a model has is downloaded.
WEIGHTS = (
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
    "model.safetensors",
)
_CONFIG_FILES = (
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "1_Pooling/config.json",
)
_KNOWN_MODULES = ("Transformer", "Pooling", "Normalize")


class Pooling(Enum):
    """How the vectors of a text's tokens become one."""

    MEAN = "pooling_mode_mean_tokens"
    CLS = "pooling_mode_cls_token"


def on_disk(model: str, cache: Path) -> Path | None:
    """Returns the model's folder, or None if it has not been downloaded."""
    if model.startswith(("/", ".", "~")):
        return Path(model).expanduser()
    repository = cache / f"models--{model.replace('/', '--')}"
    if not (revision := repository / "refs" / "main").is_file():
        return None
    folder = repository / "snapshots" / revision.read_text().strip()
    return folder if any((folder / name).is_file() for name in WEIGHTS) else None


def download(model: str, cache: Path) -> Path:
    from huggingface_hub import hf_hub_download, list_repo_files

    try:
        offered = list_repo_files(model)
        weights = next((name for name in WEIGHTS if name in offered), None)
        # The weights come last, so that a download that was cut short is not taken for whole.
        for name in (*_CONFIG_FILES, f"{weights}_data", weights):
            if name in offered:
                hf_hub_download(model, name, cache_dir=cache)
    except Exception as problem:  # The hub's client passes on those of its HTTP library.
        cause = str(problem).strip().partition("\n")[0]
        raise StartupError(
            f"Cannot download the embedder {model}: {cause} Check its name and allow access to "
            "Hugging Face once, or set PEERAGE_EMBEDDING_MODEL to a folder, or set "
            "PEERAGE_EMBEDDING_BASE_URL."
        ) from None
    if (folder := on_disk(model, cache)) is None:
        raise StartupError(f"The embedder {model} has none of {', '.join(WEIGHTS)}.")
    return folder


def weights_in(folder: Path) -> str:
    if not folder.is_dir():
        raise ValueError("there is no such folder.")
    for name in WEIGHTS:
        if (folder / name).is_file():
            return name
    raise ValueError(f"it has none of {', '.join(WEIGHTS)}.")


def pooling_in(folder: Path) -> Pooling:
    """Refuses a model that needs a further step, since its vectors would silently be wrong."""
    for module in read_json(folder, "modules.json"):
        if not module["type"].endswith(_KNOWN_MODULES):
            raise ValueError(f"its step {module['type']} is not supported.")
    options = read_json(folder, "1_Pooling/config.json")
    modes = [name for name, on in options.items() if name.startswith("pooling_mode_") and on]
    modes = modes or [Pooling.MEAN.value]
    for pooling in Pooling:
        if options.get("pooling_mode") == pooling.name.lower():
            return pooling
        if "pooling_mode" not in options and modes == [pooling.value]:
            return pooling
    raise ValueError("only mean and CLS pooling are supported.")


def read_json(folder: Path, name: str) -> Any:
    """Returns an empty dict if the model has no such file."""
    return json.loads((folder / name).read_bytes()) if (folder / name).is_file() else {}
