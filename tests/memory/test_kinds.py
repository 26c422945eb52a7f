import pytest

from peerage.v1 import conclusions_pb2 as pb
from tests.harness.scripted_model import stating


@pytest.mark.parametrize(
    ("said", "noted", "claimed", "kept"),
    [
        ("I moved the key to the box.", "ada moved the key to the box", "directive", pb.KIND_EVENT),
        ("Always answer in grams.", "ada wants answers in grams", "fact", pb.KIND_DIRECTIVE),
    ],
)
async def test_a_model_neither_invents_nor_misses_a_plain_directive(
    model_api, model, said, noted, claimed, kept
):
    model.on("deriver", "extract", stating({said: noted}, claimed))
    await model_api.say("s", "ada", said)
    await model_api.settle()

    assert [(b.content, b.kind) for b in await model_api.beliefs("ada")] == [(noted, kept)]


async def test_an_inference_that_only_repeats_its_sentence_is_dropped(model_api, model):
    repeat = {"text": "ada keeps bees", "sentences": [1], "level": "deductive"}
    model.on("deriver", "extract", lambda call: {"stated": [], "inferred": [repeat]})
    await model_api.say("s", "ada", "I keep bees. It is hard work.")
    await model_api.settle()

    assert "ada keeps bees" not in await model_api.believed("ada")
    assert (await model_api.GetQueueStatus()).ungrounded_count == 1
