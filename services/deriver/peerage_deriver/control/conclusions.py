"""Serves conclusions: reading them, asserting them and retracting them."""

from datetime import UTC, datetime

from peerage.v1 import conclusions_pb2 as pb
from peerage_bus.bus import Bus
from peerage_deriver.editing import edit_memory
from peerage_deriver.remembering import belief_events, remember
from peerage_domain import validation
from peerage_domain.errors import InvalidArgument, LimitExceeded, NotFound
from peerage_domain.masking import mask_secrets
from peerage_domain.memory import Finding, Kind, Level, Origin, Statement
from peerage_domain.verbatim import kind_of, standing_of
from peerage_models.tokens import count_tokens
from peerage_runtime.workers import nudge_relay
from peerage_store.beliefs import BeliefView
from peerage_store.catalog import Place, Reach, locate
from peerage_store.events import emit
from peerage_store.filters import Resource, compile_filter
from peerage_store.paging import page_of
from peerage_store.requests import KeyedRequest
from peerage_store.statements import Connection, Executor, Pool, Statements

SQL = Statements("peerage_deriver", "conclusions")

MAX_CHARS = 65_535
MAX_TOKENS = 8192


class Conclusions:
    def __init__(self, pool: Pool, bus: Bus) -> None:
        self._pool = pool
        self._bus = bus

    async def CreateConclusions(
        self, request: pb.CreateConclusionsRequest
    ) -> pb.CreateConclusionsResponse:
        given = request.conclusions
        validation.check_size("conclusions", given, validation.MAX_BATCH, least=1)

        async def create(tx: Connection, place: Place) -> list[pb.Conclusion]:
            keyed = KeyedRequest.of(place.workspace, request.request_id, request)
            ids = await keyed.earlier_results(tx)
            if ids is None:
                ids = await _assert_all(tx, place, [_finding_from(new, place) for new in given])
                await keyed.record(tx, ids)
            return await _read(tx, place, ids, sources=False)

        created = await edit_memory(
            self._pool,
            request.workspace_id,
            create,
            peers={peer for new in given for peer in (new.observer_id, new.observed_id)},
            sessions={new.session_id for new in given},
        )
        await nudge_relay(self._bus)
        return pb.CreateConclusionsResponse(conclusions=created)

    async def GetConclusion(self, request: pb.GetConclusionRequest) -> pb.GetConclusionResponse:
        place = await locate(self._pool, request.workspace_id)
        return pb.GetConclusionResponse(
            conclusion=await read_one(self._pool, place, request.conclusion_id)
        )

    async def ListConclusions(
        self, request: pb.ListConclusionsRequest
    ) -> pb.ListConclusionsResponse:
        where = compile_filter(Resource.CONCLUSION, request.filter_json, request.workspace_id)
        pair = request.observer_id, request.observed_id
        place = await locate(self._pool, request.workspace_id, peers=pair)
        view = BeliefView(
            Reach(place.workspace, as_of=validation.optional_moment(request, "as_of")),
            observer=place.peer_if_named(request.observer_id),
            observed=place.peer_if_named(request.observed_id),
            history=request.include_history,
            filter=where,
        )
        rows, page = await page_of(self._pool, view.listing(), request.page, newest_first=True)
        found = await view.conclusions(self._pool, rows, sources=request.include_sources)
        return pb.ListConclusionsResponse(conclusions=found, page=page)

    async def RetractConclusion(
        self, request: pb.RetractConclusionRequest
    ) -> pb.RetractConclusionResponse:
        place = await locate(self._pool, request.workspace_id)
        held = await read_one(self._pool, place, request.conclusion_id)

        async def retract(tx: Connection, place: Place) -> pb.Conclusion:
            retired = await SQL.retract.rows(tx, belief=held.id)
            events = belief_events(place.workspace, "conclusions.retired", retired)
            await emit(tx, place.workspace.key, events)
            return await read_one(tx, place, held.id)

        after = await edit_memory(
            self._pool, request.workspace_id, retract, peers=[held.observed_id]
        )
        return pb.RetractConclusionResponse(conclusion=after)


async def read_one(db: Executor, place: Place, public_id: str) -> pb.Conclusion:
    if not (found := await _read(db, place, [public_id], sources=True)):
        raise NotFound("conclusion", public_id)
    return found[0]


async def _read(
    db: Executor, place: Place, ids: list[str], *, sources: bool
) -> list[pb.Conclusion]:
    view = BeliefView(Reach(place.workspace))
    rows = {row["public_id"]: row for row in await view.by_public_ids(db, ids)}
    return await view.conclusions(db, [rows[i] for i in ids if i in rows], sources=sources)


async def _assert_all(tx: Connection, place: Place, findings: list[Finding]) -> list[str]:
    stored = await remember(tx, place.workspace, findings)
    return await SQL.public_ids.column(
        tx,
        conclusions=[conclusion for _, conclusion in stored],
        observers=[finding.audience[0] for finding, _ in stored],
    )


def _finding_from(new: pb.NewConclusion, place: Place) -> Finding:
    content = _checked_content(
        new.content, masking=place.configuration(new.session_id).mask_secrets
    )
    if new.kind not in pb.Kind.values():
        raise InvalidArgument(f"kind {new.kind} is not a Kind.")
    kind = Kind[pb.Kind.Name(new.kind).removeprefix("KIND_")] if new.kind else kind_of(content)
    statement = Statement(
        content=content,
        level=Level.EXPLICIT,
        kind=kind,
        standing=standing_of(kind, content),
        confidence=1,
        origin=Origin.USER,
        expires_at=validation.optional_moment(new, "expires_at"),
    )
    return Finding(
        observed=place.peer(new.observed_id),
        statement=statement,
        audience=(place.peer(new.observer_id or new.observed_id),),
        said_at=validation.optional_moment(new, "valid_from") or datetime.now(UTC),
        sessions=(place.session(new.session_id),) if new.session_id else (),
    )


def _checked_content(given: str, *, masking: bool) -> str:
    content = validation.clean_text(given)
    validation.check_size("content", content, MAX_CHARS, least=1)
    if not content.strip():
        raise InvalidArgument("content is blank; send a statement.")
    if (tokens := count_tokens(content)) > MAX_TOKENS:
        raise LimitExceeded(f"content has {tokens:,} tokens; send at most {MAX_TOKENS:,}.")
    return mask_secrets(content) if masking else content
