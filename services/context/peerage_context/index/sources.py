"""Reads what is to be indexed: a session's messages or a peer's conclusions, in order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from peerage_context.index.cues import MAX_CUES, PLAIN
from peerage_context.index.message_traits import Trait, states_preference, traits_of
from peerage_context.index.store import Address
from peerage_domain.text.markers import without_injected
from peerage_queue.item_filter import Item, ItemFilter
from peerage_runtime.offload import offload_each
from peerage_store.erasure.lock import Outdated
from peerage_store.reads.catalog import Workspace, workspace_by_key
from peerage_store.statements import Executor, Row, Statement, Statements

SQL = Statements(__package__, "sources")


class IndexEntry(NamedTuple):
    address: Address
    # Its position among its session's messages or its peer's conclusions.
    cursor: int
    # Empty for a conclusion.
    speaker: str
    text: str
    # What else a conclusion is found by: its cues by meaning and keyword, its labels by keyword.
    cues: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class EntrySource:
    _read: Statement
    _unerased: Statement
    _entry_from: Callable[[Row], IndexEntry]
    # Whether ranking needs no more of an address than its key.
    keys_only: bool = False

    async def read(
        self, db: Executor, subject: int, *, after: int, limit: int, newest: bool = False
    ) -> list[IndexEntry]:
        order = (SQL.newest_first if newest else SQL.oldest_first).clause()
        rows = await self._read.rows(db, subject=subject, after=after, limit=limit, order=order)
        chars = max((len(row["content"]) for row in rows), default=0)
        return await offload_each(chars, map(self._entry_from, rows))

    async def confirm(self, db: Executor, workspace: Workspace, entries: list[IndexEntry]) -> None:
        """Raises Outdated if one of them is erased. `workspace` was read before they were."""
        now = await workspace_by_key(db, workspace.key)
        if now and not now.erasing and now.erasure_epoch == workspace.erasure_epoch:
            return
        keys = [entry.address.key for entry in entries]
        if now is None or await self._unerased.value(db, keys=keys) < len(keys):
            raise Outdated


def filtered(item_filter: ItemFilter, entries: list[IndexEntry]) -> list[IndexEntry]:
    """Leaves out the entries that the queue has set aside."""
    kept = []
    for entry in entries:
        item = (Item.message if entry.speaker else Item.conclusion)(entry.address.key)
        if item not in item_filter.set_aside:
            bare = entry._replace(cues=(), labels=()) if item_filter.hides(item) else entry
            kept.append(bare._replace(text=item_filter.text(item, entry.text)))
    return kept


def _message_from(row: Row) -> IndexEntry:
    # Recalled memory that an agent posts back would otherwise be found as if it were said again.
    text = without_injected(row["content"])
    ids = row["id"], row["peer"], row["session"], row["cursor"]
    address = Address(*ids, row["day"].toordinal(), int(traits_of(text)))
    return IndexEntry(address, row["cursor"], row["speaker"], text)


def _message_to_embed(row: Row) -> IndexEntry:
    """Preferences are looked for only by meaning, so only these points are marked."""
    entry = _message_from(row)
    traits = entry.address.traits | Trait.PREFERENCE.value * states_preference(entry.text)
    return entry._replace(address=entry.address._replace(traits=traits))


def _conclusion_from(row: Row) -> IndexEntry:
    address = Address(row["cursor"], row["peer"], PLAIN)
    cues = tuple(filter(str.strip, row["cues"]))[:MAX_CUES]
    labels = row["attribute"], row["project"], *row["entities"]
    return IndexEntry(address, row["cursor"], "", row["content"], cues, labels)


MESSAGES = EntrySource(SQL.messages, SQL.unerased_messages, _message_from)
MESSAGES_TO_EMBED = EntrySource(SQL.messages, SQL.unerased_messages, _message_to_embed)
CONCLUSIONS = EntrySource(
    SQL.conclusions, SQL.unerased_conclusions, _conclusion_from, keys_only=True
)
