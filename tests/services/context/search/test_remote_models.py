"""Search with a remote embedder and a reranker, working and not."""

from aiohttp import web

from tests.harness.api import eventually
from tests.harness.scripted_model import refusal


async def test_search_outlasts_its_embedder_and_its_reranker(start_stack, own_model, reranker):
    stack = await start_stack(
        embedding_base_url=own_model.url,
        embedding_model="hashed",
        rerank_base_url=reranker.url,
        rerank_model="judge",
        rerank_api_key="sesame",
    )
    api = stack.api()
    await api.say("s", "ada", "I grow tomatoes.", "The shed holds seeds for tomatoes and beans.")
    reranker.favoured = "shed"

    reranked = await api.SearchMessages(query="grow tomatoes")
    plain = await api.found("grow tomatoes", skip_steps=["reranker"])

    assert "shed" in reranked.hits[0].message.content
    assert reranked.hits[0].reasons["reranker"] > 0
    assert (reranked.embedder, reranked.reranker) == ("hashed", "judge")
    assert plain[0] == "I grow tomatoes."
    [(body, key)] = reranker.requests
    assert (body["model"], body["query"], key) == ("judge", "grow tomatoes", "Bearer sesame")

    reranker.reply = lambda: web.json_response({"results": [{"index": 7}]})
    unranked = await api.SearchMessages(query="grow tomatoes")

    assert [hit.message.content for hit in unranked.hits] == plain
    assert unranked.lag.reranker_failed

    own_model.intercept_embedding = lambda body: refusal(503, "down")
    await api.say("s", "ada", "I keep a quince tree.")
    by_keyword = await api.SearchMessages(query="quince")

    assert [hit.message.content for hit in by_keyword.hits] == ["I keep a quince tree."]
    assert by_keyword.lag.embedder_failed

    async def in_context():
        context = await api.GetContext(
            session_id="s", observed_id="ada", selection={"query": "quince"}
        )
        return "quince" in context.representation.text and context.lag.embedder_failed

    await eventually(in_context)
