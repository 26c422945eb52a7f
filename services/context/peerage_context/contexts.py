"""Serves representations and session contexts."""

from functools import cache

from peerage.v1 import context_pb2 as pb
from peerage.v1.cards_pb2 import Card
from peerage_context import budget
from peerage_context.lines import Line, line_from
from peerage_context.selecting import Selector
from peerage_context.tool_calls import reach_back_to_call
from peerage_domain.errors import InvalidArgument
from peerage_domain.representation import under_headings
from peerage_domain.validation import optional_moment
from peerage_store.beliefs import BeliefView
from peerage_store.cards import read_card
from peerage_store.catalog import Place, Reach, locate, reach_of
from peerage_store.messages import MessageView, message_from
from peerage_store.statements import Executor, Pool
from peerage_store.summaries import latest_summaries

MAX_TOKENS = 100_000
# The most that each may take. What they leave goes to the summary and the messages.
REPRESENTATION_SHARE = 0.4
CARD_SHARE = 0.15
TYPICAL_MESSAGE_TOKENS = 30
END_OF_SESSION = 2**62


class Contexts:
    def __init__(self, pool: Pool, selector: Selector) -> None:
        self._pool = pool
        self._selector = selector

    async def GetRepresentation(
        self, request: pb.GetRepresentationRequest
    ) -> pb.GetRepresentationResponse:
        pair = request.observer_id, request.observed_id or request.observer_id
        place = await locate(self._pool, request.workspace_id, peers=pair)
        reach = await reach_of(self._pool, place.workspace, request.limits)
        view = BeliefView(reach, place.peer(pair[0]), place.peer(pair[1]), brief=request.text_only)
        rows, lag = await self._selector.select(view, request.selection)
        representation = await self._representation(
            view, list(map(line_from, rows)), request.text_only, request.include_sources
        )
        response = pb.GetRepresentationResponse(representation=representation, lag=lag)
        cards = place.configuration().peer_card
        if request.include_card and cards.use:
            response.card.CopyFrom(await read_card(self._pool, view, from_beliefs=cards.create))
        return response

    async def GetContext(self, request: pb.GetContextRequest) -> pb.GetContextResponse:
        total = request.max_tokens if request.HasField("max_tokens") else MAX_TOKENS
        if not 0 <= total <= MAX_TOKENS:
            raise InvalidArgument(f"max_tokens is {total}; it must be from 0 to {MAX_TOKENS:,}.")
        place = await locate(
            self._pool,
            request.workspace_id,
            sessions=[request.session_id],
            peers=[request.observer_id, request.observed_id],
        )
        view = MessageView(
            Reach(place.workspace, as_of=optional_moment(request.limits, "as_of")),
            session=place.session(request.session_id),
            witness=place.peer_if_named(request.observer_id),
        )
        response = pb.GetContextResponse()
        beliefs = None
        if request.observed_id:
            beliefs = await self._add_beliefs(response, request, place, total)
        cards = place.configuration(request.session_id).peer_card
        async with self._pool.acquire() as db:
            if beliefs and cards.use:
                _add_card(response, await read_card(db, beliefs, from_beliefs=cards.create), total)
            if not request.skip_summary:
                await _add_summary(db, response, view, place.session(request.session_id), total)
            await _add_messages(db, response, view, total)
            await reach_back_to_call(db, response, view, total)
        return response

    async def _add_beliefs(
        self,
        response: pb.GetContextResponse,
        request: pb.GetContextRequest,
        place: Place,
        total: int,
    ) -> BeliefView:
        pair = request.observer_id or request.observed_id, request.observed_id
        reach = await reach_of(self._pool, place.workspace, request.limits)
        view = BeliefView(reach, place.peer(pair[0]), place.peer(pair[1]), brief=request.text_only)
        room = int(total * REPRESENTATION_SHARE)
        rows, lag = await self._selector.select(view, request.selection, budget.most_lines(room))
        lines, response.token_count = budget.fit_conclusions(rows, room)
        response.representation.CopyFrom(
            await self._representation(view, lines, text_only=request.text_only)
        )
        response.lag.CopyFrom(lag)
        return view

    async def _representation(
        self, view: BeliefView, lines: list[Line], text_only: bool, sources: bool = False
    ) -> pb.Representation:
        rows = [] if text_only else [line.row for line in lines]
        return pb.Representation(
            text=under_headings((line.level, line.text) for line in lines),
            conclusions=await view.conclusions(self._pool, rows, sources=sources),
        )


def _add_card(response: pb.GetContextResponse, whole: Card, total: int) -> None:
    card, cost = budget.fit_card(whole, int(total * CARD_SHARE))
    response.card.CopyFrom(card)
    response.token_count += cost


async def _add_summary(
    db: Executor, response: pb.GetContextResponse, view: MessageView, session: int, total: int
) -> None:
    short, long = await latest_summaries(
        db, view.reach.workspace, session, witness=view.witness, as_of=view.reach.as_of
    )
    summary, cost = budget.fit_summary(short, long, total - response.token_count)
    if summary:
        response.summary.CopyFrom(summary)
        response.token_count += cost


async def _add_messages(
    db: Executor, response: pb.GetContextResponse, view: MessageView, total: int
) -> None:
    """The summary's last message is kept, so that the latest turn is never only summarized."""
    after, before = response.summary.last_position - 1, END_OF_SESSION
    used, newest_first, full = response.token_count, [], False
    overhead = cache(budget.message_overhead)
    while not full:
        limit = min((total - used) // TYPICAL_MESSAGE_TOKENS + 2, 500)
        rows = await view.newest(db, limit, between=(after, before))
        full = len(rows) < limit
        for row in rows:
            cost = row["token_count"] + overhead(row["peer_name"])
            if used + cost > total:
                full = True
                break
            used, before = used + cost, row["position"]
            newest_first.append(message_from(row, view.reach.workspace.name))
    response.messages.extend(reversed(newest_first))
    response.token_count = used
