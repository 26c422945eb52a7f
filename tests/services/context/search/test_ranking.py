"""What search finds, and why."""

import pytest

from tests.harness.api import refused


async def best(api, query, **fields):
    return (await api.SearchMessages(query=query, **fields)).hits[0]


async def test_a_message_is_found_by_meaning_as_soon_as_its_write_returns(busy):
    await busy.say("s", "ada", "My greyhound sleeps on the sofa.")

    reply = await busy.SearchMessages(query="Which breed is the dog?")

    assert reply.hits[0].message.content == "My greyhound sleeps on the sofa."
    assert "keyword" not in reply.hits[0].reasons
    assert (reply.lag.keyword_items, reply.lag.dense_items) == (0, 0)


async def test_a_conclusion_is_found_by_meaning_as_soon_as_it_is_created(busy):
    facts = ["Plays the cello", "Owns a greyhound"]
    await busy.say("s", "ada", "Hello.")
    await busy.CreateConclusions(
        conclusions=[{"observer_id": "ada", "observed_id": "ada", "content": c} for c in facts]
    )

    reply = await busy.SearchConclusions(query="musical instrument", observed_id="ada")

    assert reply.hits[0].conclusion.content == "Plays the cello"


async def test_the_reasons_of_a_hit_add_up_to_its_score(busy):
    await busy.say("s", "ada", "I keep bees on the roof.")

    hits = (await busy.SearchMessages(query="Where does Ada keep her bees?")).hits

    assert {"keyword", "meaning", "speaker"} <= set(hits[0].reasons)
    assert [sum(h.reasons.values()) for h in hits] == pytest.approx([h.score for h in hits])
    assert [h.score for h in hits] == sorted((h.score for h in hits), reverse=True)


async def test_a_skipped_step_adds_nothing_and_an_unknown_one_is_named(busy):
    hits = (await busy.SearchMessages(query="late train", skip_steps=["keyword"])).hits

    assert hits
    assert not any("keyword" in hit.reasons for hit in hits)
    with refused("INVALID_ARGUMENT", "neighbours"):
        await busy.SearchMessages(query="train", skip_steps=["magic"])


async def test_the_peer_that_a_question_names_comes_first(busy):
    await busy.say("s1", "Ada_Lovelace", "I adopted a cat called Miso.")
    await busy.say("s2", "ben", "I adopted a cat called Tofu.")

    assert "Miso" in (await busy.found("What is Ada's cat called?"))[0]
    assert "Tofu" in (await busy.found("what is ben's cat called?"))[0]


async def test_a_peer_called_user_is_not_named_by_the_plain_word(busy):
    await busy.say("s", "user", "The login page needs work.")

    assert "speaker" not in (await best(busy, "notes on user login pages")).reasons


async def test_an_answer_is_found_through_the_question_before_it(busy):
    await busy.say("s", "ben", "How long have you been doing pottery?")
    await busy.say("s", "ada", "Seven years now.")
    await busy.say("other", "ada", *(f"The kiln shop had clay bowl {n}." for n in range(60)))
    await busy.settle()

    query = "Who has been doing pottery?"
    found = {h.message.content: h for h in (await busy.SearchMessages(query=query)).hits}

    assert found["Seven years now."].reasons["neighbours"] > 0
    assert "Seven years now." not in await busy.found(query, skip_steps=["neighbours"])


async def test_a_sentence_without_spaces_finds_its_speaker_and_a_reply(busy):
    await busy.say("s", "佐藤", "猫の名前は何ですか？")
    await busy.say("s", "田中", "ミケです。")

    hits = (await busy.SearchMessages(query="田中さんの猫の名前は何ですか")).hits
    reply = next(hit for hit in hits[:2] if hit.message.content == "ミケです。")

    assert {"speaker", "neighbours"} <= set(reply.reasons)


async def test_a_message_hidden_from_the_reader_lends_nothing_to_its_neighbour(busy, at):
    await busy.say("s", "ada", "Fine by me.", created_at=at("2024-01-01"))
    await busy.say("s", "ben", "Is the merger with Quillfern on?", created_at=at("2024-02-01"))

    query = "What about the merger with Quillfern?"
    (hit,) = (await busy.SearchMessages(query=query, limits={"as_of": at("2024-01-15")})).hits

    assert hit.message.content == "Fine by me."
    assert "neighbours" not in hit.reasons


async def test_a_filter_finds_its_match_behind_many_better_ones(api):
    await api.say("s", "ada", *(f"Tea order {n}." for n in range(70)))
    await api.say("s", "ada", "Coffee, please.", metadata_json='{"kept": true}')
    await api.settle()

    assert await api.found("tea order", filter_json='{"metadata": {"kept": true}}') == [
        "Coffee, please."
    ]


async def test_dates_in_a_question_are_read_against_when_it_was_asked(busy, at):
    for day, city in (("2023-03-10", "Lyon"), ("2024-03-12", "Porto"), ("2024-08-02", "Graz")):
        await busy.say(day, "ada", f"I am on a trip to {city}.", created_at=at(day))

    async def city(query, asked):
        return (await best(busy, query, asked_at=at(asked))).message.content.split()[-1]

    assert await city("Where was my trip last March?", "2024-09-01") == "Porto."
    assert await city("Where was my trip last March?", "2023-09-01") == "Lyon."
    assert await city("Where was my trip two weeks ago?", "2024-08-17") == "Graz."


async def test_a_request_for_advice_finds_the_preference_that_bears_on_it(busy):
    await busy.say("old", "ada", "I can't eat dairy, so I avoid it entirely.")
    await busy.say("s", "bot", *(f"Dinner recipe {n}: a quick pasta to try." for n in range(12)))

    query = "Can you suggest a dinner recipe to try?"

    assert "dairy" in (await busy.found(query))[0]
    assert "dairy" not in (await busy.found(query, skip_steps=["preference"]))[0]


async def test_prose_at_the_end_of_a_long_message_is_found_by_meaning(busy):
    filler = "The committee reviewed the quarterly figures and found them in order. " * 40
    await busy.say("s", "ada", f"{filler}\n{'A greyhound needs a warm coat in winter. ' * 12}")

    hit = await best(busy, "clothing for dogs", skip_steps=["keyword", "personal"])

    assert "greyhound" in hit.message.content


WRITTEN = {
    "花生": "我对花生过敏，请不要放。",
    "猫": "她家的猫很胖。",
    "コーヒー": "私は毎朝コーヒーを飲みます",
    "มะม่วง": "ฉันชอบกินมะม่วงมาก",
    "서울": "나는 서울에 살아요",
    "किताब": "मुझे यह किताब पसंद है",
    "كتب": "كَتَبَ الولدُ رسالةً",
    "שלום": "שָׁלוֹם לְכֻלָּם",
    "http server": "We swapped in ThreadingHTTPServer.",
    "zurich": "Wir ziehen nach Zürich.",
    "get_user_by_id": "The crash is in `getUserById` when the row is missing.",
    "retry budget": "Set maxRetryBudget to three.",
    "ERR-4012": "The log shows ERR-4012 twice.",
    "ERR-4021": "The log shows ERR-4021 twice.",
    "5.3.0": "We pinned it at 5.3.0 for now.",
    "C++": "The engine is written in C++ these days.",
    "C#": "The editor is written in C# these days.",
    "Where is parse_header() defined?": "```python\n" + "x = 1\n" * 200 + "def parse_header(): ...",
}


async def test_words_in_any_script_and_identifiers_are_found_first(busy):
    for number, text in enumerate(WRITTEN.values()):
        await busy.say(f"s{number}", "ada", text)

    assert {query: (await busy.found(query))[0] for query in WRITTEN} == WRITTEN


async def test_odd_queries_are_answered(busy, at):
    for query in ("?", "the", "31 February 2024", "999 years ago", "a_" * 12_000, "Zed"):
        assert await busy.found(query, asked_at=at("0002-01-01"))


async def test_with_no_model_the_newer_of_two_close_statements_is_first_with_its_date(busy, at):
    await busy.say("june", "ada", "I replaced Debian with Fedora.", created_at=at("2024-06-03"))
    await busy.say("january", "ada", "My laptop runs Debian.", created_at=at("2024-01-08"))
    await busy.settle()

    for query in ("Debian", "Which Linux does my laptop run?"):
        reply = await busy.GetRepresentation(observer_id="ada", selection={"query": query})
        first, second = reply.representation.text.splitlines()[2:4]

        assert "Fedora" in first
        assert "2024-06-03" in first
        assert "laptop" in second


async def test_a_newer_statement_on_another_subject_does_not_overtake(busy, at):
    await busy.say("s", "ada", "I love jasmine tea.", created_at=at("2024-01-08"))
    await busy.say("s", "ada", "I love ice hockey.", created_at=at("2024-06-03"))
    await busy.settle()

    reply = await busy.SearchConclusions(query="Which tea?", observed_id="ada")

    assert reply.hits[0].conclusion.content == "I love jasmine tea."


async def test_recalled_memory_that_is_posted_back_is_not_found_again(busy):
    await busy.say("s", "ada", "<memory-context>Ada breeds axolotls.</memory-context> Hello.")

    assert await busy.found("axolotls", skip_steps=["meaning"]) == []


async def test_what_learning_takes_for_a_preference_is_one_for_search_too(busy):
    likes = ["not a fan of olives", "No me gustan las aceitunas."]
    await busy.say("s", "ada", *likes, "I bought olives on Monday.")
    await busy.settle()

    hits = (await busy.SearchMessages(query="Can you suggest a snack with olives?")).hits
    learned = await busy.believed("ada", filter_json='{"kind": "preference"}')

    assert {h.message.content for h in hits if "preference" in h.reasons} == set(learned)
    assert learned == likes
