"""A retraction holds through later model work."""

from tests.harness.deriver_scripts import dream, dreaming, tell
from tests.harness.scripted_model import stating

CLAUSE = "Thanks, I dislike jazz, can you suggest something?"


async def test_a_retracted_clause_is_not_taught_again_by_its_sentence(model_api, model):
    # A sentence whose note is refused stays as the excerpt that it was.
    model.on("deriver", "extract", stating({"jazz": "u1 owns 12 trumpets"}))
    await tell(model_api, "u1", CLAUSE)
    (clause,) = await model_api.beliefs("u1")
    assert clause.sources[0].start > 0
    await model_api.RetractConclusion(conclusion_id=clause.id)

    model.on("deriver", "extract", stating({"jazz": "u1 dislikes jazz"}))
    await model_api.Rederive()
    await model_api.settle()

    assert await model_api.believed("u1") == []


async def test_a_distilled_sentence_covers_its_clause_and_is_retracted_with_it(model_api, model):
    model.on("deriver", "extract", stating({"jazz": "u1 dislikes jazz"}))
    await tell(model_api, "u1", CLAUSE)

    (extracted,) = await model_api.beliefs("u1")
    await model_api.RetractConclusion(conclusion_id=extracted.id)

    assert await model_api.believed("u1") == []


async def test_a_retracted_inference_is_not_dreamed_again_in_any_wording(model_api, model):
    await tell(model_api, "u1", "I take the bus.")
    await tell(model_api, "u1", "I sold my car.")
    model.on("deriver", "dream", dreaming({"u1 is short of money": ["bus", "car"]}))
    await dream(model_api, "u1")
    *said, inferred = await model_api.beliefs("u1")
    assert inferred.content == "u1 is short of money"
    await model_api.RetractConclusion(conclusion_id=inferred.id)

    await tell(model_api, "u1", "I keep bees.")
    again = {
        "u1 is short of money": ["bus", "bees"],
        "u1 has little cash": ["bus", "car"],
        "u1 cares for nature": ["car", "bees"],
    }
    model.on("deriver", "dream", dreaming(again))
    await dream(model_api, "u1", rebuild=True)

    assert (await model_api.believed("u1"))[len(said) :] == ["I keep bees.", "u1 cares for nature"]
