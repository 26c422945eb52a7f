"""Serves the GetRepresentation and GetContext RPCs."""

from dataclasses import replace
from typing import NamedTuple

from peerage.v1 import context_pb2 as pb
from peerage.v1.cards_pb2 import Card
from peerage.v1.configuration_pb2 import CardConfiguration
from peerage_context.briefing.briefer import Briefer
from peerage_context.briefing.candidates import BriefingTurn
from peerage_context.briefing.representation import OPENING_LINES, RepresentationBuilder
from peerage_context.briefing.request import last_words, turn_of_selection
from peerage_context.budget import MAX_TOKENS, max_tokens_in
from peerage_context.contexts.conversation import Conversation, FittedConversation
from peerage_context.contexts.tool_calls import include_tool_call
from peerage_domain.validation import bounded, optional_moment
from peerage_store.reads.beliefs import BeliefView
from peerage_store.reads.cards import read_card
from peerage_store.reads.catalog import ReadBounds, ResolvedNames, locate, read_bounds
from peerage_store.reads.messages import MessageView, message_from
from peerage_store.reads.summaries import latest_summaries
from peerage_store.statements import Executor, Pool

DEFAULT_CONCLUSIONS = 25
MAX_CONCLUSIONS = 100
# The briefing's guaranteed share of a context, and what is added if there is a card. It also gets
# whatever the summary and the messages leave.
REPRESENTATION_SHARE = 0.4
CARD_SHARE = 0.15


class _Subject(NamedTuple):
    """Whose memory a context holds, and for which turn."""

    view: BeliefView
    turn: BriefingTurn


class Contexts:
    def __init__(self, pool: Pool, briefer: Briefer) -> None:
        self._pool = pool
        self._briefer = briefer

    async def GetRepresentation(
        self, request: pb.GetRepresentationRequest
    ) -> pb.GetRepresentationResponse:
        pair = request.observer_id, request.observed_id or request.observer_id
        resolved = await locate(self._pool, request.workspace_id, peers=pair)
        bounds = await read_bounds(self._pool, resolved.workspace, request.limits)
        view = BeliefView(
            bounds, resolved.peer(pair[0]), resolved.peer(pair[1]), brief=request.text_only
        )
        turn = turn_of_selection(request.selection, resolved, bounds.as_of)
        cards = resolved.configuration().peer_card
        card = await _card(self._pool, view, cards) if request.include_card else Card()
        most = _most_in(request.selection, DEFAULT_CONCLUSIONS)
        # A caller who asks for whole conclusions gets them as such, and not as lines of the card.
        builder = RepresentationBuilder(
            most, card, opening=OPENING_LINES if request.text_only else most
        )
        result = await self._briefer.brief(builder, view, card, turn)
        return pb.GetRepresentationResponse(
            representation=await self._representation(view, builder, request.include_sources),
            card=builder.card(result.excluded) if request.include_card and cards.use else None,
            lag=result.candidates.lag,
        )

    async def GetContext(self, request: pb.GetContextRequest) -> pb.GetContextResponse:
        total = max_tokens_in(request, MAX_TOKENS)
        resolved = await locate(
            self._pool,
            request.workspace_id,
            sessions=[request.session_id],
            peers=[request.observer_id, request.observed_id],
        )
        session = resolved.session(request.session_id)
        view = MessageView(
            ReadBounds(resolved.workspace, as_of=optional_moment(request.limits, "as_of")),
            session=session,
            witness=resolved.peer_if_named(request.observer_id),
        )
        subject = await self._subject(request, resolved) if request.observed_id else None
        cards = resolved.configuration(request.session_id).peer_card
        async with self._pool.acquire() as db:
            short = long = None
            if not request.skip_summary:
                short, long = await latest_summaries(
                    db, resolved.workspace, session, witness=view.witness, as_of=view.bounds.as_of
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
        response.messages.extend(message_from(row, resolved.workspace.name) for row in rows)
        response.token_count += fitted.tokens
        await include_tool_call(self._pool, response, view, total)
        return response

    async def _subject(self, request: pb.GetContextRequest, resolved: ResolvedNames) -> _Subject:
        observed = resolved.peer(request.observed_id)
        observer = resolved.peer(request.observer_id or request.observed_id)
        bounds = await read_bounds(self._pool, resolved.workspace, request.limits)
        turn = turn_of_selection(request.selection, resolved, bounds.as_of, request.session_id)
        self._briefer.prefetch(turn)
        return _Subject(BeliefView(bounds, observer, observed, brief=request.text_only), turn)

    async def _memory(
        self,
        request: pb.GetContextRequest,
        subject: _Subject,
        card: Card,
        total: int,
        alone: FittedConversation,
    ) -> pb.GetContextResponse:
        """`alone` is the conversation as it would be with the whole budget."""
        view, turn = subject
        if not turn.text and view.observed is not None:
            turn = replace(turn, text=last_words(alone.newest_first, view.observed), spoken=True)
        share = REPRESENTATION_SHARE + CARD_SHARE * bool(card.lines or card.fields)
        default = MAX_CONCLUSIONS if request.HasField("max_tokens") else DEFAULT_CONCLUSIONS
        room = max(int(total * share), total - alone.room_needed)
        builder = RepresentationBuilder(_most_in(request.selection, default), card, room)
        result = await self._briefer.brief(builder, view, card, turn)
        return pb.GetContextResponse(
            representation=await self._representation(view, builder),
            card=builder.card(result.excluded),
            token_count=builder.tokens,
            lag=result.candidates.lag,
        )

    async def _representation(
        self, view: BeliefView, builder: RepresentationBuilder, sources: bool = False
    ) -> pb.Representation:
        rows = [] if view.brief else builder.rows()
        conclusions = await view.conclusions(self._pool, rows, sources=sources)
        return pb.Representation(text=builder.text(), conclusions=conclusions)


async def _card(db: Executor, view: BeliefView, settings: CardConfiguration) -> Card:
    return await read_card(db, view, from_beliefs=settings.create) if settings.use else Card()


def _most_in(selection: pb.Selection, default: int) -> int:
    given = selection.max_conclusions
    return bounded("max_conclusions", given, default=default, most=MAX_CONCLUSIONS)
