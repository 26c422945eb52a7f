import asyncio
import signal
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from peerage.v1 import dialectic_pb2 as pb
from peerage_dialectic.background.schedule import next_run
from tests.harness.api import eventually, refused
from tests.harness.dialectic_scripts import Hang, chat_calls, level
from tests.harness.scripted_model import refusal

WHERE = "Where does ada live?"
YEARLY = "0 3 1 7 *"


async def finished(api, operation_id):
    operation = (await api.GetChatOperation(operation_id=operation_id, wait=True)).operation
    assert operation.done
    return operation


async def stand(api, name="weekly", chat=None, **fields):
    chat = {"query": "What changed?", **(chat or {})}
    question = {"id": name, "chat": chat, "cron": YEARLY, **fields}
    return (await api.SetStandingQuestion(question=question)).question


async def answers(api, name="weekly", **fields):
    return list((await api.ListStandingAnswers(question_id=name, **fields)).operations)


async def skip_to_the_due_time(stack, api):
    async def scheduled():
        return await stack.sql(
            """WITH due AS (
                UPDATE work SET due_at = now() WHERE kind = 'standing_question'
                AND waiting = 'schedule'
                AND workspace_id = (SELECT id FROM workspaces WHERE name = $1)
                RETURNING subject
            )
            UPDATE standing_questions SET next_run_at = now() - interval '3 years'
            WHERE id IN (SELECT subject FROM due) RETURNING id""",
            api.workspace,
        )

    await eventually(scheduled)


@pytest.mark.slow
async def test_an_operation_survives_a_kill_and_each_level_has_its_own_model(
    start_stack, own_model
):
    stack = await start_stack(
        llm_base_url=own_model.url, llm_model="small", models__max__model="large", lease_seconds=2
    )
    api = stack.api()
    await api.say("s", "ada", "I live in Oslo.")
    own_model.on("dialectic", "reconcile", hang := Hang())
    started = (await api.StartChat(observer_id="ada", chat={"query": WHERE})).operation
    await hang.reached.wait()

    await stack.stop(signal.SIGKILL)
    own_model.on("dialectic", "reconcile", lambda call: "In Oslo [1].")
    await stack.start()

    answer = (await finished(api, started.id)).answer
    assert not started.done
    assert (answer.text, answer.reasoning_level) == ("In Oslo [1].", pb.REASONING_LEVEL_MAX)
    assert (answer.model, (await api.ask(WHERE)).model) == ("large", "small")

    # This stack is the test's own, so what it learns about its provider harms no other test.
    own_model.intercept = lambda call: refusal(400, "no tools") if "tools" in call.body else None
    assert (await api.ask(WHERE, reasoning_level=level("high"))).text == "A scripted reply [1]."


async def test_an_operation_is_retried_when_the_model_fails(ada, model):
    replies = iter([refusal(503, "busy"), "Oslo [1]"])
    model.on("dialectic", "answer", lambda call: next(replies))

    started = await ada.StartChat(chat={"query": WHERE, "reasoning_level": level("low")})

    assert (await finished(ada, started.operation.id)).answer.text == "Oslo [1]"


async def test_an_operation_is_asked_and_read_from_one_side_only(ada):
    started = await ada.StartChat(observer_id="ada", chat={"query": WHERE})

    with refused("NOT_FOUND"):
        await ada.GetChatOperation(operation_id=started.operation.id, observer_id="bob")
    with refused("INVALID_ARGUMENT", "chat.observer_id"):
        await ada.StartChat(observer_id="bob", chat={"query": WHERE, "observer_id": "ada"})
    with refused("INVALID_ARGUMENT", "chat.workspace_id"):
        await ada.StartChat(chat={"query": WHERE, "workspace_id": "another"})
    await finished(ada, started.operation.id)


async def test_a_due_question_is_answered_once_for_each_matching_peer_and_announced(stack, api):
    for peer in ("ada", "bob"):
        await api.EnsurePeer(peer_id=peer, metadata_json='{"role": "student"}')
        await api.say(f"with-{peer}", peer, f"I am {peer} and I like fractions.")
    await api.say("staff", "tutor", "I am tired.")
    events = api.WatchEvents(types=["answer.completed"])
    await anext(events)
    await stand(api, peer_filter_json='{"metadata": {"role": "student"}}')

    await skip_to_the_due_time(stack, api)
    announced = [(await asyncio.wait_for(anext(events), 60)).event for _ in range(2)]
    await events.aclose()
    # As after a redelivery, or a second replica's late claim.
    await stack.sql(
        "UPDATE work SET due_at = now(), waiting = NULL WHERE kind = 'standing_question'"
    )
    await api.settle()

    kept = await answers(api)
    assert sorted(list(e.ids) for e in announced) == sorted([o.id, "weekly"] for o in kept)
    (about_bob,) = await answers(api, observed_id="bob")
    assert "I am bob" in about_bob.answer.text and "ada" not in about_bob.answer.text
    question = (await api.GetStandingQuestion(question_id="weekly")).question
    assert question.next_run_at.ToDatetime(UTC) > datetime.now(UTC)


@pytest.mark.slow
async def test_two_replicas_run_a_question_once(start_stack):
    first = await start_stack()
    await start_stack(database_url=first.settings["database_url"])
    api = first.api()
    await api.EnsureWorkspace()
    names = [f"question-{n}" for n in range(10)]
    for name in names:
        await stand(api, name)
    all_scheduled = """SELECT FROM work WHERE waiting = 'schedule' AND due_at > now()
        HAVING count(*) = 10"""
    await eventually(lambda: first.sql(all_scheduled))

    await skip_to_the_due_time(first, api)
    await eventually(lambda: first.sql(all_scheduled))
    all_answered = "SELECT FROM work WHERE kind = 'answer' HAVING count(due_at) = 0"
    await eventually(lambda: first.sql(all_answered))

    assert [len(await answers(api, name)) for name in names] == [1] * 10


async def test_a_later_run_is_told_when_it_was_last_asked_and_what_was_said_since(ada, model):
    await stand(ada, chat={"observer_id": "ada"}, paused=True)
    (first,) = (await ada.RunStandingQuestion(question_id="weekly")).operation_ids
    await finished(ada, first)
    await ada.say("s", "ada", "Is a half more than a third?")
    (second,) = (await ada.RunStandingQuestion(question_id="weekly")).operation_ids
    await finished(ada, second)

    before, after = (call.user for call in chat_calls(model))
    assert "last asked" not in before and "last asked" in after
    assert 'recent turn) ada said: "Is a half' in after
    assert [operation.id for operation in await answers(ada)] == [second, first]


async def test_a_question_is_set_replaced_paused_and_deleted(api):
    await api.EnsureWorkspace(configuration={"time_zone": "Asia/Tokyo"})

    due = (await stand(api, cron="0 17 * * FRI")).next_run_at.ToDatetime(ZoneInfo("Asia/Tokyo"))
    await stand(api, paused=True)

    assert (due.weekday(), due.hour) == (4, 17)
    (listed,) = (await api.ListStandingQuestions()).questions
    assert listed.paused and not listed.HasField("next_run_at")
    await api.DeleteStandingQuestion(question_id="weekly")
    with refused("NOT_FOUND", "weekly"):
        await api.GetStandingQuestion(question_id="weekly")


async def test_a_bad_question_is_refused_with_its_cause(api):
    await api.EnsurePeer(peer_id="ada")
    for fields, reason, saying in [
        ({"cron": "every friday"}, "INVALID_ARGUMENT", "2 fields"),
        ({"cron": "* * * * * *"}, "INVALID_ARGUMENT", "6 fields"),
        ({"cron": "0 25 * * *"}, "INVALID_ARGUMENT", "hour"),
        ({"cron": "0 0 30 2 *"}, "INVALID_ARGUMENT", "day"),
        ({"time_zone": "Mars/Olympus"}, "INVALID_ARGUMENT", "time_zone"),
        ({"peer_filter_json": '{"shoe": 1}'}, "INVALID_FILTER", "shoe"),
        (
            {"peer_filter_json": "{}", "chat": {"observed_id": "ada"}},
            "INVALID_ARGUMENT",
            "not both",
        ),
        ({"chat": {"observer_id": "nobody"}}, "PEER_NOT_FOUND", "nobody"),
    ]:
        with refused(reason, saying):
            await stand(api, **fields)


@pytest.mark.parametrize(("day", "hour_in_utc"), [(29, 8), (30, 7)])
def test_a_schedule_keeps_its_local_hour_across_a_clock_change(day, hour_in_utc):
    due = next_run("0 9 * * *", "Europe/Oslo", datetime(2025, 3, day, tzinfo=UTC))

    assert due == datetime(2025, 3, day, hour_in_utc, tzinfo=UTC)


async def test_erasure_hides_answers_at_once_and_leaves_no_word_of_them(model_stack, ada, model):
    word = "marrowvane"
    await ada.say("secret", "bob", f"My ferret is called {word}.")
    await ada.settle()
    model.otherwise = lambda call: f"It is {word} [1]." if word in call.user else "No idea."
    asked = {"query": "What is the ferret called?", "reasoning_level": level("low")}
    await ada.ask(**asked)
    tainted = (await ada.StartChat(chat=asked)).operation.id
    clean = (await ada.StartChat(observer_id="ada", chat=asked)).operation.id
    await stand(ada, chat=asked)
    await stand(ada, "in-session", chat={"query": f"Is {word} well?", "session_id": "secret"})
    (standing,) = (await ada.RunStandingQuestion(question_id="weekly")).operation_ids
    await asyncio.gather(*(finished(ada, each) for each in (tainted, clean, standing)))
    holding = set(await model_stack.tables_holding(word))
    assert {"answers", "cached_answers", "standing_questions"} <= holding

    erasure = await ada.DeleteSession(session_id="secret")

    with refused("NOT_FOUND", "erased"):
        await ada.GetChatOperation(operation_id=tainted)
    assert await answers(ada) == []
    assert [q.id for q in (await ada.ListStandingQuestions()).questions] == ["weekly"]
    assert (await ada.ask(**asked)).text == "No idea."
    await ada.receipt(erasure)
    assert await model_stack.tables_holding(word) == []
    assert (await finished(ada, clean)).answer.text == "No idea."


async def test_erasing_a_peer_or_a_workspace_takes_its_questions_and_their_work(stack, api):
    await api.EnsurePeer(peer_id="ada")
    await stand(api, "about-ada", chat={"query": "Is thornwick well?", "observer_id": "ada"})
    await stand(api, chat={"query": "Is larkspool well?"})
    await finished(api, *(await api.RunStandingQuestion(question_id="weekly")).operation_ids)

    await api.receipt(await api.DeletePeer(peer_id="ada"))
    assert await stack.tables_holding("thornwick") == []
    assert await stack.tables_holding("larkspool") != []
    await api.receipt(await api.DeleteWorkspace())
    assert await stack.tables_holding("larkspool") == []
    assert not await stack.sql(
        """SELECT FROM work WHERE kind = 'standing_question'
        AND subject NOT IN (SELECT id FROM standing_questions)"""
    )


async def test_a_question_follows_a_merged_peer_and_is_erased_with_it(stack, api):
    await api.say("s", "chat_1001", "I keep bees.")
    await api.EnsurePeer(peer_id="ada")
    await stand(api, chat={"query": "Is fennimore well?", "observer_id": "chat_1001"})
    await api.MergePeers(peer_id="ada", merged_peer_id="chat_1001")
    await api.settle()

    (started,) = (await api.RunStandingQuestion(question_id="weekly")).operation_ids

    assert "bees" in (await finished(api, started)).answer.text
    await api.receipt(await api.DeletePeer(peer_id="ada"))
    assert await stack.tables_holding("fennimore") == []


async def test_merged_peers_get_one_answer_a_run_and_keep_the_earlier_ones(api):
    await api.say("s", "chat_1001", "I keep bees.")
    await api.say("t", "ada", "I live in Oslo.")
    await api.settle()
    await stand(api, peer_filter_json="{}", paused=True)
    for started in (await api.RunStandingQuestion(question_id="weekly")).operation_ids:
        await finished(api, started)
    await api.MergePeers(peer_id="ada", merged_peer_id="chat_1001")

    assert len((await api.RunStandingQuestion(question_id="weekly")).operation_ids) == 1
    assert len(await answers(api, observed_id="ada")) == 3
