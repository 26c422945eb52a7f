"""A question in one language, about what was told in another, with the built-in embedder."""

from tests.harness.dialectic_scripts import chat_calls, level, steps

TOLD = "La llave de repuesto la dejo debajo de la maceta."


async def test_the_model_is_asked_for_searches_in_the_language_of_the_memory(model_api, model):
    await model_api.say("old", "ada", TOLD, configuration={"reasoning": {"enabled": False}})
    talk = (f"Hoy el spare key server {n} de la oficina se ha caído." for n in range(40))
    await model_api.say("s", "ada", *talk)
    await model_api.settle()
    model.on("dialectic", "translate", lambda call: {"searches": ["llave de repuesto"]})
    question = "Where does she hide the spare key?"

    await model_api.ask(question, observer_id="ada", reasoning_level=level("minimal"))
    assert steps(model) == ["answer"]
    assert TOLD not in chat_calls(model)[0].user

    await model_api.ask(question, observer_id="ada")
    assert steps(model)[1:] == ["translate", "answer"]
    assert TOLD in chat_calls(model)[-1].user
    assert (await model_api.ask(question, observer_id="ada")).cached


async def test_a_question_in_the_language_of_the_memory_costs_no_further_call(model_api, model):
    await model_api.say("s", "ada", TOLD, "ok", "Vivo en Lugo con mi perro.")

    await model_api.ask("¿Dónde está la llave?", observer_id="ada")

    assert steps(model) == ["answer"]
