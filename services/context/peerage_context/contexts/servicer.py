"""Serves representations and session contexts."""

from dataclasses import replace
from typing import NamedTuple

from peerage.v1 import context_pb2 as pb
from peerage.v1.cards_pb2 import Card
from peerage.v1.configuration_pb2 import CardConfiguration
from peerage_context.briefing.briefer import Briefer
from peerage_context.briefing.candidates import Turn
from peerage_context.briefing.representation import OPENING_LINES, RepresentationPage
from peerage_context.briefing.request import last_words, turn_of_selection
from peerage_context.budget import MAX_TOKENS, max_tokens_in
from peerage_context.contexts.conversation import Conversation, Fitted
from peerage_context.contexts.tool_calls import reach_back_to_call
from peerage_domain.validation import bounded, optional_moment
from peerage_store.reads.beliefs import BeliefView
from peerage_store.reads.cards import read_card
from peerage_store.reads.catalog import ReadBounds, ResolvedNames, locate, read_bounds
from peerage_store.reads.messages import MessageView, message_from
from peerage_store.reads.summaries import latest_summaries
from peerage_store.statements import Executor, Pool

DEFAULT_CONCLUSIONS = 25
MAX_CONCLUSIONS = 100
# What memory is sure of in a context: the second is added when there is a card. It also gets what
# the summary and the messages leave.
REPRESENTATION_SHARE = 0.4
CARD_SHARE = 0.15


class _Subject(NamedTuple):
    """Whose memory a context holds, and for which turn."""

    view: BeliefView
    turn: Turn


class Contexts:
    def __init__(self, pool: Pool, briefer: Briefer) -> None:
        self._pool = pool
        self._briefer = briefer

    async def GetRepresentation(
        self, request: pb.GetRepresentationRequest
    ) -> pb.GetRepresentationResponse:
        pair = request.observer_id, request.observed_id or request.observer_id
        place = await locate(self._pool, request.workspace_id, peers=pair)
        bounds = await read_bounds(self._pool, place.workspace, request.limits)
        view = BeliefView(bounds, place.peer(pair[0]), place.peer(pair[1]), brief=request.text_only)
        turn = turn_of_selection(request.selection, place, bounds.as_of)
        cards = place.configuration().peer_card
        card = await _card(self._pool, view, cards) if request.include_card else Card()
        most = _most_in(request.selection, DEFAULT_CONCLUSIONS)
        # A caller who wants whole conclusions is not left with a card's bare lines for them.
        page = RepresentationPage(most, card, opening=OPENING_LINES if request.text_only else most)
        briefed = await self._briefer.brief(page, view, card, turn)
        return pb.GetRepresentationResponse(
            representation=await self._representation(view, page, request.include_sources),
            card=page.card(briefed.barred) if request.include_card and cards.use else None,
            lag=briefed.lag,
        )

    async def GetContext(self, request: pb.GetContextRequest) -> pb.GetContextResponse:
        total = max_tokens_in(request, MAX_TOKENS)
        place = await locate(
            self._pool,
            request.workspace_id,
            sessions=[request.session_id],
            peers=[request.observer_id, request.observed_id],
        )
        session = place.session(request.session_id)
        view = MessageView(
            ReadBounds(place.workspace, as_of=optional_moment(request.limits, "as_of")),
            session=session,
            witness=place.peer_if_named(request.observer_id),
        )
        subject = await self._subject(request, place) if request.observed_id else None
        cards = place.configuration(request.session_id).peer_card
        async with self._pool.acquire() as db:
            short = long = None
            if not request.skip_summary:
                short, long = await latest_summaries(
                    db, place.workspace, session, witness=view.witness, as_of=view.bounds.as_of
                )
            conversation = Conversation(view, short, long)
            fitted = await conversation.fit(db, total)
            card = await _card(db, subject.view, cards) if subject else Card()
        response = pb.GetContextResponse()
        if subject:
            response = await self._memory(request, subject, card, total, fitted)
            if not cards.use:
                response.ClearField("card")
            fitted = await conversation.fit(self._pool, total - response.token_count)
        if fitted.summary:
            response.summary.CopyFrom(fitted.summary)
        rows = reversed(fitted.newest_first)
        response.messages.extend(message_from(row, place.workspace.name) for row in rows)
        response.token_count += fitted.tokens
        await reach_back_to_call(self._pool, response, view, total)
        return response

    async def _subject(self, request: pb.GetContextRequest, place: ResolvedNames) -> _Subject:
        observed = place.peer(request.observed_id)
        observer = place.peer(request.observer_id or request.observed_id)
        bounds = await read_bounds(self._pool, place.workspace, request.limits)
        turn = turn_of_selection(request.selection, place, bounds.as_of, request.session_id)
        self._briefer.expect(turn)
        return _Subject(BeliefView(bounds, observer, observed, brief=request.text_only), turn)

    async def _memory(
        self,
        request: pb.GetContextRequest,
        subject: _Subject,
        card: Card,
        total: int,
        alone: Fitted,
    ) -> pb.GetContextResponse:
        """`alone` is the conversation as it would be with the whole budget."""
        view, turn = subject
        if not turn.text and view.observed is not None:
            turn = replace(turn, text=last_words(alone.newest_first, view.observed), spoken=True)
        share = REPRESENTATION_SHARE + CARD_SHARE * bool(card.lines or card.fields)
        default = MAX_CONCLUSIONS if request.HasField("max_tokens") else DEFAULT_CONCLUSIONS
        room = max(int(total * share), total - alone.room_needed)
        page = RepresentationPage(_most_in(request.selection, default), card, room)
        briefed = await self._briefer.brief(page, view, card, turn)
        return pb.GetContextResponse(
            representation=await self._representation(view, page),
            card=page.card(briefed.barred),
            token_count=page.tokens,
            lag=briefed.lag,
        )

    async def _representation(
        self, view: BeliefView, page: RepresentationPage, sources: bool = False
    ) -> pb.Representation:
        rows = [] if view.brief else page.rows()
        conclusions = await view.conclusions(self._pool, rows, sources=sources)
        return pb.Representation(text=page.text(), conclusions=conclusions)


async def _card(db: Executor, view: BeliefView, settings: CardConfiguration) -> Card:
    return await read_card(db, view, from_beliefs=settings.create) if settings.use else Card()


def _most_in(selection: pb.Selection, default: int) -> int:
    given = selection.max_conclusions
    return bounded("max_conclusions", given, default=default, most=MAX_CONCLUSIONS)
