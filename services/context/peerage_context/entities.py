"""Serves the RPCs that list entities: the people and things that a peer has spoken of."""

from peerage.v1 import entities_pb2 as pb
from peerage_domain.entities import Entity, name_key
from peerage_domain.text.words import one_line
from peerage_domain.validation import bounded, check_id, check_size, clean_text
from peerage_store.reads.beliefs import BeliefView
from peerage_store.reads.catalog import locate, read_bounds
from peerage_store.reads.topics import Topic, beliefs_on, entities_in, names_for
from peerage_store.statements import Pool

MAX_NAME_CHARS = 200
MAX_SIMILAR_NAMES = 20


class Entities:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def ListEntities(self, request: pb.ListEntitiesRequest) -> pb.ListEntitiesResponse:
        part, limit = _name("name_contains", request.name_contains, least=0), _limit(request.limit)
        found = _with_name_containing(
            await entities_in(self._pool, await self._view(request)), part
        )
        return pb.ListEntitiesResponse(entities=map(_entity_from, found[:limit]), total=len(found))

    async def GetEntity(self, request: pb.GetEntityRequest) -> pb.GetEntityResponse:
        name, limit = _name("name", request.name, least=1), _limit(request.limit)
        view = await self._view(request)
        entities = await entities_in(self._pool, view)
        rows, total = await beliefs_on(self._pool, view, Topic(names_for(entities, name)), limit)
        near = _with_name_containing(entities, name)
        return pb.GetEntityResponse(
            entity=next((_entity_from(e) for e in near if e.is_called(name)), None),
            conclusions=await view.conclusions(self._pool, rows, sources=request.include_sources),
            total=total,
            similar_names=[e.names[0] for e in near if not e.is_called(name)][:MAX_SIMILAR_NAMES],
        )

    async def _view(self, request: pb.ListEntitiesRequest | pb.GetEntityRequest) -> BeliefView:
        observer = check_id("observer_id", request.observer_id)
        observed = request.observed_id or observer
        resolved = await locate(self._pool, request.workspace_id, peers=[observer, observed])
        return BeliefView(
            await read_bounds(self._pool, resolved.workspace, request.limits),
            observer=resolved.peer(observer),
            observed=resolved.peer(observed),
            history=request.include_history,
        )


def _name(field: str, given: str, *, least: int) -> str:
    check_size(field, given, MAX_NAME_CHARS)
    name = one_line(clean_text(given))
    check_size(field, name, MAX_NAME_CHARS, least)
    return name


def _limit(given: int) -> int:
    return bounded("limit", given, default=100, most=1000)


def _with_name_containing(entities: list[Entity], part: str) -> list[Entity]:
    key = name_key(part)
    return [e for e in entities if e.counted and any(key in name_key(name) for name in e.names)]


def _entity_from(entity: Entity) -> pb.Entity:
    (name, *aliases), mentions = entity.names, entity.counted
    found = pb.Entity(
        name=name,
        aliases=aliases,
        attributes=sorted({mention.attribute for mention in mentions} - {""}),
        conclusion_count=len(mentions),
    )
    found.first_said_at.FromDatetime(min(mention.first_said_at for mention in mentions))
    found.last_said_at.FromDatetime(max(mention.last_said_at for mention in mentions))
    return found
