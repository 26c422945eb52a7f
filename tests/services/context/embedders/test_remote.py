"""A remote embedder learns how many texts its provider takes at once."""

from peerage_context.embedders.remote import RemoteEmbedder
from peerage_models.endpoint import Endpoint
from tests.harness.scripted_model import refusal


async def test_one_long_text_does_not_shrink_later_batches(own_model):
    own_model.intercept_embedding = lambda body: (
        refusal(413, "an input is too long") if max(map(len, body["input"])) > 400 else None
    )
    embedder, short = RemoteEmbedder(Endpoint(own_model.url, "m")), ["note"] * 9
    assert len(await embedder.embed([*short, "word " * 120, *short])) == 19
    own_model.embedding_calls.clear()
    await embedder.embed(short * 4)
    await embedder.close()

    assert [len(call["input"]) for call in own_model.embedding_calls] == [36]


async def test_a_providers_limit_on_inputs_is_remembered(own_model):
    own_model.intercept_embedding = lambda body: (
        refusal(400, "at most 8 inputs") if len(body["input"]) > 8 else None
    )
    embedder, texts = RemoteEmbedder(Endpoint(own_model.url, "m")), [f"n{n}" for n in range(37)]
    await embedder.embed(texts)
    own_model.embedding_calls.clear()
    await embedder.embed(texts)
    await embedder.close()

    assert [text for call in own_model.embedding_calls for text in call["input"]] == texts
