from peerage.v1 import conclusions_pb2 as pb
from tests.harness.api import eventually
from tests.harness.scripted_model import stating


async def test_what_a_peer_tells_is_kept_verbatim_with_its_source(api):
    written = await api.say("s", "ada", "Hello! I am left-handed. What time is it?")
    await api.settle()

    (belief,) = await api.beliefs("ada")
    assert (belief.content, belief.origin) == ("I am left-handed.", pb.ORIGIN_VERBATIM)
    (source,) = belief.sources
    assert (source.message_id, source.start, source.end) == (written.messages[0].id, 7, 24)


async def test_an_exact_repeat_adds_weight_and_no_conclusion(api):
    await api.say("s", "ada", "I keep bees.", "i keep bees")
    await api.say("other", "ada", "I keep bees!")
    await api.settle()

    (belief,) = await api.beliefs("ada")
    assert belief.times_derived == len(belief.sources) == 3


async def test_a_message_is_found_by_meaning_as_soon_as_it_is_written(api):
    await api.say("s", "ada", "The invoice is overdue.", "My puppy chewed the sofa.")

    assert (await api.found("dog"))[0] == "My puppy chewed the sofa."


async def test_a_distilled_conclusion_replaces_the_sentence_it_covers(model_api, model):
    home = {"text": "ada lives in Oslo", "importance": "profile", "attribute": "home city"}
    model.on("deriver", "extract", stating({"Oslo": home}))
    await model_api.say("s", "ada", "I live in Oslo. I keep bees.")
    await model_api.settle()

    # What the model passed over is gone. What it has not read yet is served after the profile.
    assert await model_api.believed("ada") == ["ada lives in Oslo"]
    await model_api.say("s", "ada", "I keep goats.")

    async def excerpted():
        return await model_api.believed("ada") == ["ada lives in Oslo", "I keep goats."]

    await eventually(excerpted)
    text = (await model_api.GetRepresentation(observer_id="ada")).representation.text
    assert text.index("ada lives in Oslo") < text.index("I keep goats.")


async def test_a_claim_that_its_source_does_not_bear_out_is_dropped_and_counted(model_api, model):
    model.on("deriver", "extract", stating({"thanks": "u1 owns a vineyard"}))
    await model_api.say("s", "u1", "ok thanks")
    await model_api.settle()

    assert await model_api.believed("u1") == []
    assert (await model_api.GetQueueStatus()).ungrounded_count == 1


async def test_context_holds_summary_beliefs_and_recent_turns_within_its_budget(api):
    await api.say("s", "ada", *(f"I like opera number {n}." for n in range(65)))
    await api.settle()

    context = await api.GetContext(
        session_id="s", observed_id="ada", max_tokens=3000, selection={"query": "opera"}
    )
    assert context.summary.last_position == 60
    assert [message.position for message in context.messages] == list(range(60, 66))
    assert "opera" in context.representation.text
    assert context.card.lines
    assert context.token_count <= 3000


async def test_with_no_model_an_answer_is_the_cited_evidence(api):
    await api.say("s", "ada", "I live in Oslo.")
    await api.settle()

    answer = await api.ask("Where does she live?", observer_id="ada")
    assert "no chat model is set" in answer.text
    assert answer.evidence[0].cited
    assert answer.evidence[0].conclusion.sources[0].quote == "I live in Oslo."


async def test_deleting_a_session_takes_all_that_came_from_it(model_stack, model_api, model):
    notes = {"quillfern": "ada grows quillfern", "bees": "I keep bees."}
    model.on("deriver", "extract", stating(notes))
    model.otherwise = lambda call: "ada talked about quillfern."
    await model_api.say("s", "ada", "I grow quillfern.", *["ok"] * 19)
    await model_api.say("kept", "ada", "I keep bees.")
    await model_api.settle()
    assert {"conclusions", "messages", "summaries"} <= set(
        await model_stack.tables_holding("quillfern")
    )

    deleted = await model_api.DeleteSession(session_id="s")
    assert await model_api.believed("ada") == ["I keep bees."]
    assert await model_api.found("quillfern") == ["I keep bees."]
    receipt = await model_api.receipt(deleted)

    assert (receipt.message_count, receipt.conclusion_count, receipt.summary_count) == (20, 2, 1)
    assert await model_stack.tables_holding("quillfern") == []
