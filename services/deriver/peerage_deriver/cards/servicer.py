"""Serves GetCard and SetCard."""

from peerage.v1 import cards_pb2 as pb
from peerage.v1.events_pb2 import Event
from peerage_deriver.memory.edit_transaction import edit_memory
from peerage_domain.text.secrets import mask_secrets
from peerage_domain.validation import check_size, clean_text
from peerage_store.ledgers.events import emit
from peerage_store.reads.beliefs import BeliefView
from peerage_store.reads.cards import read_card
from peerage_store.reads.catalog import ResolvedNames, locate, read_bounds
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "servicer")

MAX_OWN_LINES = 200
MAX_OWN_LINE_CHARS = 2000


class Cards:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def GetCard(self, request: pb.GetCardRequest) -> pb.GetCardResponse:
        pair = request.observer_id, request.observed_id or request.observer_id
        resolved = await locate(self._pool, request.workspace_id, peers=pair)
        bounds = await read_bounds(self._pool, resolved.workspace, request.limits)
        view = BeliefView(bounds, resolved.peer(pair[0]), resolved.peer(pair[1]))
        card = await read_card(
            self._pool, view, from_beliefs=resolved.configuration().peer_card.create
        )
        return pb.GetCardResponse(card=card)

    async def SetCard(self, request: pb.SetCardRequest) -> pb.SetCardResponse:
        check_size("lines", request.lines, MAX_OWN_LINES)
        for line in request.lines:
            check_size("a card line", line, MAX_OWN_LINE_CHARS)
        given = [clean_text(line) for line in request.lines]
        pair = request.observer_id, request.observed_id or request.observer_id

        async def store(tx: Connection, resolved: ResolvedNames) -> list[str]:
            masking = resolved.configuration().mask_secrets
            lines = [mask_secrets(line) if masking else line for line in given]
            observer, observed = map(resolved.peer, pair)
            key = resolved.workspace.key
            await SQL.set.run(tx, workspace=key, observer=observer, observed=observed, lines=lines)
            changed = Event(type="card.changed", workspace_id=request.workspace_id)
            changed.observer_id, changed.observed_id = pair
            await emit(tx, key, [changed])
            return lines

        lines = await edit_memory(self._pool, request.workspace_id, store, peers=pair)
        return pb.SetCardResponse(card=pb.Card(lines=[pb.CardLine(text=line) for line in lines]))
