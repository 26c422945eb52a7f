"""Gathers the evidence for a question from the context service, and numbers it."""

import asyncio
from itertools import chain, zip_longest

import grpc

from peerage.v1 import context_pb2
from peerage.v1.context_pb2_grpc import ContextServiceStub
from peerage.v1.dialectic_pb2 import ChatRequest, Evidence
from peerage_domain.representation import statement_of
from peerage_domain.words import one_line
from peerage_models.tokens import clip_to_tokens, count_tokens

MAX_ITEM_TOKENS = 300
HITS = 12


class Retriever:
    def __init__(self, channel: grpc.aio.Channel) -> None:
        self._context = ContextServiceStub(channel)

    async def gather(self, request: ChatRequest, max_tokens: int) -> list[Evidence]:
        conclusions, messages = await asyncio.gather(
            self._conclusions(request), self._messages(request)
        )
        kept: list[Evidence] = []
        for item in chain.from_iterable(zip_longest(conclusions, messages)):
            if item is not None:
                item.number = len(kept) + 1
                if (cost := count_tokens(line_of(item))) <= max_tokens:
                    kept.append(item)
                    max_tokens -= cost
        return kept

    async def _conclusions(self, request: ChatRequest) -> list[Evidence]:
        found = await self._context.SearchConclusions(
            context_pb2.SearchConclusionsRequest(
                workspace_id=request.workspace_id,
                query=request.query,
                limit=HITS,
                observer_id=request.observer_id,
                observed_id=request.observed_id or request.observer_id,
                limits=request.limits,
                include_sources=True,
            )
        )
        return [Evidence(conclusion=hit.conclusion) for hit in found.hits]

    async def _messages(self, request: ChatRequest) -> list[Evidence]:
        search = context_pb2.SearchMessagesRequest(
            workspace_id=request.workspace_id,
            query=request.query,
            limit=HITS,
            session_id=request.session_id,
            witness_id=request.observer_id,
            limits=request.limits,
            asked_at=request.asked_at if request.HasField("asked_at") else None,
        )
        return [
            Evidence(message=hit.message)
            for hit in (await self._context.SearchMessages(search)).hits
        ]


def line_of(item: Evidence) -> str:
    if item.HasField("conclusion"):
        day, text = item.conclusion.last_said_at, statement_of(item.conclusion)
    else:
        day, text = (
            item.message.created_at,
            f'{item.message.peer_id} said: "{one_line(item.message.content)}"',
        )
    return f"[{item.number}] ({day.ToDatetime():%Y-%m-%d}) {clip_to_tokens(text, MAX_ITEM_TOKENS)}"
