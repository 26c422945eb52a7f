"""What the provider reads: memory for a turn, its tools, and a summary for compression."""

import re

from .api import Api, Json

RECALL_SECONDS = 3
ANSWER_SECONDS = 120
COMPACT_SECONDS = 60
MAX_QUERY_CHARS = 4000
RECALL_TOKENS = 800
MAX_QUOTE_CHARS = 600

_FENCE = re.compile(r"<(?=\s{0,8}/?\s{0,8}memory-context)", re.IGNORECASE)


def _tool(name: str, description: str, query: str) -> Json:
    properties = {"query": {"type": "string", "description": query}}
    parameters = {"type": "object", "properties": properties, "required": ["query"]}
    return {"name": name, "description": description, "parameters": parameters}


TOOLS = [
    _tool(
        "query_user_context",
        "Ask long-term memory a question about the user: preferences, history, plans or "
        "decisions. Returns an answer with the user's own words as sources.",
        "A question in plain language.",
    ),
    _tool(
        "search_past_messages",
        "Find what was said in earlier conversations with this user, by meaning and keyword.",
        "What to look for.",
    ),
]


class Recall:
    """Every read is from one user's side, so nobody is told what another person said."""

    def __init__(self, api: Api, user: str) -> None:
        self._api = api
        self._user = user

    def for_turn(self, message: str) -> str:
        body = {"observerId": self._user, "observedId": self._user, "textOnly": True}
        body |= {"turn": message[:MAX_QUERY_CHARS], "maxTokens": RECALL_TOKENS}
        return fenced(self._api.call("ContextService/Brief", body, RECALL_SECONDS)["text"])

    def answer(self, question: str) -> Json:
        body = {"observerId": self._user, "query": question}
        answer = self._api.call("DialecticService/Chat", body, ANSWER_SECONDS)["answer"]
        cited = {item["number"]: _words(item) for item in answer["evidence"] if item["cited"]}
        return {"answer": answer["text"], "sources": cited}

    def search(self, query: str) -> Json:
        body = {"witnessId": self._user, "query": query, "limit": 8}
        hits = self._api.call("ContextService/SearchMessages", body, ANSWER_SECONDS)["hits"]
        return {
            "messages": [
                {"by": m["peerId"], "at": m["createdAt"], "text": m["content"][:MAX_QUOTE_CHARS]}
                for m in (hit["message"] for hit in hits)
            ]
        }

    def summary(self, session: str) -> str:
        reply = self._api.call("SummaryService/Compact", {"sessionId": session}, COMPACT_SECONDS)
        return fenced(reply.get("summary", {}).get("content", ""))


def _words(evidence: Json) -> str:
    item = evidence.get("conclusion") or evidence.get("message")
    if not item:
        return str(evidence.get("cardLine", ""))[:MAX_QUOTE_CHARS]
    quotes = [source["quote"] for source in item.get("sources", [])[:2]]
    return (" / ".join(quotes) or str(item.get("content", "")))[:MAX_QUOTE_CHARS]


def fenced(text: str) -> str:
    """Recall is wrapped in a tag, which remembered text must not be able to close."""
    return _FENCE.sub("&lt;", text)
