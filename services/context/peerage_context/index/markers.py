"""Proves that a generation of the index holds every write that Postgres knows of, and no other.

Each write is counted in a slot: in a row of Postgres, and in a marker point that is stored with the
write. Writers take whichever slot is free, so none waits for another.
"""

from peerage_context.index.store import MARKER_IDS, Marker, VectorStore
from peerage_queue.kinds import WorkKind
from peerage_store.statements import Connection, Row, Statements

SQL = Statements(__package__, "markers")


class Markers:
    def __init__(self, store: VectorStore, kind: WorkKind, generation: str) -> None:
        self._store = store
        self._name = collection_name(kind, generation)
        self._generation = generation
        self._which = {"kind": kind, "generation": generation}

    async def make_slots(self, tx: Connection) -> None:
        """Waits for writes to other generations that are under way, and shuts out later ones."""
        await SQL.make_slots.run(tx, **self._which, slots=MARKER_IDS[-1])

    async def next(self, tx: Connection) -> Marker | None:
        """Returns one write's marker, or None if the generation is replaced or out of step."""
        if not (row := await SQL.take_slot.row(tx, **self._which)):
            return None
        slot, watermark = row
        held = await self._store.watermarks(self._name, [0, slot])
        # One ahead is a write whose transaction did not commit; it is simply made again.
        if 0 in held and held.get(slot, 0) in (watermark - 1, watermark):
            return Marker(self._generation, watermark, slot)
        return None

    async def in_step(self, tx: Connection, collection: Row) -> bool:
        """`collection` is locked. Writes go on meanwhile, so Postgres is read before and after."""
        before = await self._counted(tx, collection)
        if len(before) == 1:  # Version 0.1.0 made this generation.
            await self.make_slots(tx)
        held = await self._store.watermarks(self._name, MARKER_IDS)
        after = await self._counted(tx, collection)
        return 0 in held and all(
            before.get(slot, 0) <= held.get(slot, 0) <= after[slot] + 1 for slot in after
        )

    async def _counted(self, tx: Connection, collection: Row) -> dict[int, int]:
        rows = await SQL.watermarks.rows(tx, **self._which)
        return {0: collection["watermark"]} | {row["slot"]: row["watermark"] for row in rows}


def collection_name(kind: WorkKind, generation: str) -> str:
    return f"{kind}_{generation}"
