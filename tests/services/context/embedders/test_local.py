"""PEERAGE_EMBEDDING_MODEL, with real models."""

import json
import shutil

import pytest

from peerage_context.embedders.local import MODEL, load_model
from peerage_context.embedders.model_files import on_disk
from peerage_domain.errors import StartupError
from peerage_runtime.settings import Settings
from tests.harness.api import eventually

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TOLD = {
    "Which food am I allergic to?": "No puedo comer marisco, me da una reacción muy fuerte.",
    "What is the name of my dog?": "Mein Hund heißt Bruno.",
    "Where does my sister work?": "私の姉は病院で働いています。",
    "Which instrument do I play?": "Я играю на скрипке с детства.",
    "How do I get to the office?": "Je vais au travail à vélo.",
}


@pytest.fixture
def cache():
    return Settings().cache_dir / "models"


@pytest.fixture
def folder(cache, tmp_path):
    load_model(cache)
    return shutil.copytree(on_disk(MODEL, cache), tmp_path / "model")


def test_a_model_in_a_folder_is_used_with_the_pooling_that_it_asks_for(cache, folder):
    built_in = load_model(cache)("I keep bees.")

    assert load_model(cache, str(folder))("I keep bees.") == pytest.approx(built_in)
    other = shutil.copytree(folder, folder.with_name("cls"))
    (other / "1_Pooling").mkdir()
    (other / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    assert load_model(cache, str(other))("I keep bees.") @ built_in < 0.9


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("modules.json", json.dumps([{"type": "models.Dense"}]), "Dense is not supported"),
        ("1_Pooling/config.json", '{"pooling_mode_max_tokens": true}', "mean and CLS"),
        ("onnx/model_quantized.onnx", "not a model", "Cannot load the embedder"),
    ],
)
def test_a_model_that_cannot_be_run_stops_the_start(cache, folder, name, content, cause):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(content)

    with pytest.raises(StartupError, match=cause):
        load_model(cache, str(folder))


def test_a_missing_or_empty_folder_is_named(cache, tmp_path):
    for path, cause in ((tmp_path / "gone", "no such folder"), (tmp_path, "model.safetensors")):
        with pytest.raises(StartupError, match=cause):
            load_model(cache, str(path))


@pytest.mark.slow
def test_safetensors_give_the_vectors_that_the_same_model_gives_as_onnx(cache):
    onnx, plain = load_model(cache), load_model(cache, "sentence-transformers/all-MiniLM-L6-v2")

    assert min(onnx(text) @ plain(text) for text in TOLD) > 0.98


@pytest.mark.slow
async def test_a_multilingual_embedder_finds_what_was_told_in_other_languages(start_stack):
    stack = await start_stack()
    api = stack.api()
    for number, text in enumerate(TOLD.values()):
        await api.say(f"s{number}", "ada", text)

    async def first_hits():
        """Nothing, unless the embedder answered every query in time."""
        await api.settle()
        found = {q: await api.found(q, skip_steps=["keyword", "preference"]) for q in TOLD}
        return all(found.values()) and {q: hits[0] for q, hits in found.items()}

    assert await eventually(first_hits) != TOLD
    await stack.restart(embedding_model=MULTILINGUAL)
    assert (await api.SearchMessages(query="perro")).embedder == MULTILINGUAL
    assert await eventually(first_hits) == TOLD
