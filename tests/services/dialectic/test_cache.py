from tests.harness.dialectic_scripts import chat_calls, level, using

WHERE = "Where does ada live?"


async def test_the_same_question_over_the_same_evidence_costs_no_call(ada, model):
    first, again = await ada.ask(WHERE), await ada.ask(WHERE)

    assert (first.cached, again.cached, again.model_calls) == (False, True, 0)
    assert (again.text, again.evidence) == (first.text, first.evidence)
    assert len(chat_calls(model)) == 1


async def test_new_evidence_another_level_or_new_instructions_cost_a_call(ada, model):
    await ada.ask(WHERE)
    await ada.say("s", "ada", "I moved to Bergen.")
    await ada.settle()
    await ada.ask(WHERE)
    await ada.ask(WHERE, reasoning_level=level("minimal"))
    await ada.UpdateWorkspace(configuration={"custom_instructions": "Be brief."})
    await ada.ask(WHERE)

    assert len(chat_calls(model)) == 4


async def test_a_cached_answer_holds_only_while_its_tools_find_the_same(model_api, model):
    async def ask():
        return await model_api.ask("Is the hive calm?", reasoning_level=level("medium"))

    await model_api.say("s", "bot", *(f"Is hive {n} calm?" for n in range(30)))
    await model_api.say("t", "bot", "Zebra crossing ahead?")
    await model_api.settle()
    model.on("dialectic", "investigate", using(("grep_messages", {"text": "zebra"})))
    first, again = await ask(), await ask()
    await model_api.say("u", "bot", "Another zebra?")
    await model_api.settle()

    assert again.cached and again.evidence == first.evidence
    assert "Zebra" in again.evidence[-1].message.content
    assert not (await ask()).cached
