"""What a context holds, within its budget and its scope."""

import pytest

from peerage_models.tokens import count_tokens

GUIDANCE = "I hate stiff corporate prose."


async def assert_facts(api, facts):
    for at in range(0, len(facts), 100):
        new = [{"observer_id": "ada", "observed_id": "ada", "content": c} for c in facts[at:][:100]]
        await api.CreateConclusions(conclusions=new)


def tokens_in(context):
    texts = [context.representation.text, context.summary.content]
    texts += [line.text for line in context.card.lines]
    texts += [f"{message.peer_id}: {message.content}" for message in context.messages]
    return count_tokens("\n".join(filter(None, texts)))


@pytest.fixture(scope="module")
async def crowded(stack):
    """An old piece of guidance, under 500 newer conclusions and 80 messages."""
    api = stack.api()
    await api.say("old", "ada", GUIDANCE, created_at={"seconds": 1_700_000_000})
    await api.say("today", "ada", *(f"Next, step {n} of the application." for n in range(80)))
    await assert_facts(api, [f"Sent job application {n} with a cover letter." for n in range(500)])
    await api.settle()
    return api


@pytest.mark.parametrize(
    "budget", [200, *(pytest.param(n, marks=pytest.mark.slow) for n in (0, 30, 1000, 5000))]
)
async def test_the_whole_context_fits_its_budget(crowded, budget):
    context = await crowded.GetContext(
        session_id="today",
        observed_id="ada",
        max_tokens=budget,
        selection={"query": "cover letter", "max_conclusions": 100},
    )

    assert tokens_in(context) <= context.token_count <= budget
    if budget >= 200:
        assert context.messages[-1].content == "Next, step 79 of the application."
        assert context.representation.conclusions


@pytest.mark.parametrize("query", ["", "Write me a cover letter", "What is the weather?"])
@pytest.mark.parametrize("budget", [200, 5000])
async def test_standing_guidance_is_in_every_context(crowded, query, budget):
    context = await crowded.GetContext(
        session_id="today", observed_id="ada", max_tokens=budget, selection={"query": query}
    )

    assert GUIDANCE in context.representation.text


async def test_standing_guidance_stays_inside_its_scope(crowded):
    context = await crowded.GetContext(
        session_id="today",
        observed_id="ada",
        selection={"query": "corporate prose"},
        limits={"sessions": {"session_ids": ["today"]}},
    )

    assert "corporate" not in str(context)


@pytest.mark.parametrize("limits", [{"sessions": {}}, {"scope_ids": ["empty"]}])
async def test_an_empty_allowlist_or_scope_recalls_nothing(crowded, limits):
    await crowded.EnsureScope(scope_id="empty")
    selection = {"query": "corporate prose"}

    messages = await crowded.SearchMessages(limits=limits, **selection)
    conclusions = await crowded.SearchConclusions(limits=limits, **selection)
    alone = await crowded.GetRepresentation(
        observer_id="ada", include_card=True, selection=selection, limits=limits
    )
    context = await crowded.GetContext(
        session_id="today", observed_id="ada", selection=selection, limits=limits
    )

    assert not messages.hits
    assert not conclusions.hits
    for reply in (alone, context):
        assert not reply.representation.text
        assert not reply.card.lines
