from datetime import datetime

import pytest
from aiohttp import web

SMALL_TALK = [
    "The train was late again this morning.",
    "Lunch was a sandwich at the desk.",
    "It rained all through the afternoon.",
    "The printer on the second floor is out of toner.",
    "That film was longer than it needed to be.",
    "The meeting moved to the small room.",
]


@pytest.fixture
def at():
    return lambda moment: datetime.fromisoformat(f"{moment}T12:00:00+00:00")


@pytest.fixture
async def busy(api):
    """A workspace that already holds unrelated talk."""
    await api.say("small-talk", "zed", *SMALL_TALK)
    return api


class Reranker:
    """Scores 1 for a document that holds `favoured`, unless `reply` is set."""

    def __init__(self):
        self.favoured, self.reply, self.requests = "", None, []

    async def handle(self, request):
        body = await request.json()
        self.requests.append((body, request.headers.get("authorization")))
        results = [
            {"index": index, "relevance_score": float(self.favoured in text)}
            for index, text in enumerate(body["documents"])
        ]
        return self.reply() if self.reply else web.json_response({"results": results[::-1]})


@pytest.fixture
async def reranker():
    scripted, app = Reranker(), web.Application()
    app.router.add_post("/v1/rerank", scripted.handle)
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    scripted.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    yield scripted
    await runner.cleanup()
