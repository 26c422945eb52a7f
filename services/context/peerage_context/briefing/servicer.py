"""Serves the Brief RPC."""

from dataclasses import replace
from zoneinfo import ZoneInfo

from peerage.v1 import context_pb2 as pb
from peerage.v1.cards_pb2 import Card
from peerage_context.briefing.briefer import Briefer
from peerage_context.briefing.compact import CompactBuilder
from peerage_context.briefing.lines import Line
from peerage_context.briefing.omitted import OmittedLine, omitted_lines
from peerage_context.briefing.request import last_words, turn_of_brief
from peerage_context.budget import max_tokens_in
from peerage_context.contexts.conversation import END_OF_SESSION
from peerage_domain.validation import bounded, check_id, optional_moment
from peerage_models.tokens import count_tokens
from peerage_runtime.offload import offload
from peerage_store.reads.beliefs import BeliefView
from peerage_store.reads.cards import read_card
from peerage_store.reads.catalog import locate, read_bounds
from peerage_store.reads.messages import MessageView
from peerage_store.statements import Pool

DEFAULT_TOKENS = 1000
MAX_MISSES = 100


class Briefings:
    def __init__(self, pool: Pool, briefer: Briefer) -> None:
        self._pool = pool
        self._briefer = briefer

    async def Brief(self, request: pb.BriefRequest) -> pb.BriefResponse:
        room = max_tokens_in(request, DEFAULT_TOKENS)
        most_misses = bounded("max_misses", request.max_misses, default=0, most=MAX_MISSES)
        observed = check_id("observed_id", request.observed_id)
        pair = request.observer_id or observed, observed
        resolved = await locate(
            self._pool, request.workspace_id, sessions=[request.session_id], peers=pair
        )
        session = resolved.session_if_named(request.session_id)
        bounds = await read_bounds(self._pool, resolved.workspace, request.limits)
        moment = optional_moment(request, "asked_at") or bounds.as_of
        observer_key, observed_key = map(resolved.peer, pair)
        bare = request.text_only and not most_misses
        view = BeliefView(bounds, observer_key, observed_key, brief=bare, moment=moment)
        turn = turn_of_brief(request, resolved, moment)
        if not turn.text and session is not None:
            own = MessageView(bounds, session=session, author=observed_key, witness=observer_key)
            newest = await own.newest(self._pool, 1, between=(0, END_OF_SESSION))
            turn = replace(turn, text=last_words(newest, observed_key))
        settings, card = resolved.configuration(request.session_id), Card()
        if settings.peer_card.use:
            # The briefing reads beliefs itself, and needs only the card's own lines and slots.
            slots = settings.peer_card.create and bool(resolved.configuration().peer_card.slots)
            card = await read_card(self._pool, view, from_beliefs=slots)
        builder = CompactBuilder(observed, room, turn.day, ZoneInfo(settings.time_zone))
        result = await self._briefer.brief(builder, view, card, turn)
        parts = builder.text(stable=True), builder.text(stable=False)
        text = "\n\n".join(filter(None, parts))
        chosen, misses = builder.lines(), []
        if most_misses:
            chars = sum(len(row["content"]) for row in result.candidates.rows.values())
            misses = await offload(chars, omitted_lines, chosen, result.candidates, card, turn)
        return pb.BriefResponse(
            text=text,
            stable_text=parts[0],
            turn_text=parts[1],
            lines=[] if request.text_only else await self._lines(chosen, builder, view),
            misses=await self._misses(misses[:most_misses], builder, view),
            token_count=count_tokens(text),
            project=result.candidates.project,
            lag=result.candidates.lag,
        )

    async def _misses(
        self, misses: list[OmittedLine], builder: CompactBuilder, view: BeliefView
    ) -> list[pb.BriefMiss]:
        lines = await self._lines([miss.line for miss in misses], builder, view)
        return [
            pb.BriefMiss(line=line, cause=miss.cause)
            for line, miss in zip(lines, misses, strict=True)
        ]

    async def _lines(
        self, lines: list[Line], builder: CompactBuilder, view: BeliefView
    ) -> list[pb.BriefLine]:
        rows = [line.row for line in lines if line.row]
        conclusions = iter(await view.conclusions(self._pool, rows, sources=True))
        return [
            pb.BriefLine(
                text=builder.wording(line),
                reason=line.reason,
                stable=line.stable,
                conclusion=next(conclusions) if line.row else None,
                slot=line.slot,
            )
            for line in lines
        ]
