"""What is indexed: a session's messages, or a peer's conclusions, in order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from peerage_context.index.cues import MAX_CUES, PLAIN
from peerage_context.index.store import Address
from peerage_context.index.traits import Trait, states_preference, traits_of
from peerage_domain.text.markers import without_injected
from peerage_queue.item_filter import Item, ItemFilter
from peerage_runtime.offload import offload_each
from peerage_store.erasure.lock import Outdated
from peerage_store.reads.catalog import Workspace, workspace_by_key
from peerage_store.statements import Executor, Row, Statement, Statements

SQL = Statements(__package__, "sources")


class Document(NamedTuple):
    address: Address
    # Its place in its session's or peer's order.
    cursor: int
    # Empty for a conclusion.
    speaker: str
    text: str
    # What else a conclusion is found by: its cues by meaning and keyword, its labels by keyword.
    cues: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Source:
    _read: Statement
    _unerased: Statement
    _document_from: Callable[[Row], Document]
    # Whether ranking needs no more of an address than its key.
    keys_only: bool = False

    async def documents(
        self, db: Executor, subject: int, *, after: int, limit: int, newest: bool = False
    ) -> list[Document]:
        order = (SQL.newest_first if newest else SQL.oldest_first).clause()
        rows = await self._read.rows(db, subject=subject, after=after, limit=limit, order=order)
        chars = max((len(row["content"]) for row in rows), default=0)
        return await offload_each(chars, map(self._document_from, rows))

    async def confirm(self, db: Executor, workspace: Workspace, documents: list[Document]) -> None:
        """Raises Outdated if one of them is erased. `workspace` was read before they were."""
        now = await workspace_by_key(db, workspace.key)
        if now and not now.erasing and now.erasure_epoch == workspace.erasure_epoch:
            return
        keys = [document.address.key for document in documents]
        if now is None or await self._unerased.value(db, keys=keys) < len(keys):
            raise Outdated


def filtered(item_filter: ItemFilter, documents: list[Document]) -> list[Document]:
    """Those that the queue has set aside are left out."""
    kept = []
    for document in documents:
        item = (Item.message if document.speaker else Item.conclusion)(document.address.key)
        if item not in item_filter.set_aside:
            bare = document._replace(cues=(), labels=()) if item_filter.hides(item) else document
            kept.append(bare._replace(text=item_filter.text(item, document.text)))
    return kept


def _message_from(row: Row) -> Document:
    # Recalled memory that an agent posts back would otherwise be found as if it were said again.
    text = without_injected(row["content"])
    place = row["id"], row["peer"], row["session"], row["cursor"]
    address = Address(*place, row["day"].toordinal(), int(traits_of(text)))
    return Document(address, row["cursor"], row["speaker"], text)


def _message_to_embed(row: Row) -> Document:
    """Preferences are looked for only by meaning, so only these points are marked."""
    document = _message_from(row)
    traits = document.address.traits | Trait.PREFERENCE.value * states_preference(document.text)
    return document._replace(address=document.address._replace(traits=traits))


def _conclusion_from(row: Row) -> Document:
    address = Address(row["cursor"], row["peer"], PLAIN)
    cues = tuple(filter(str.strip, row["cues"]))[:MAX_CUES]
    labels = row["attribute"], row["project"], *row["entities"]
    return Document(address, row["cursor"], "", row["content"], cues, labels)


MESSAGES = Source(SQL.messages, SQL.unerased_messages, _message_from)
MESSAGES_TO_EMBED = Source(SQL.messages, SQL.unerased_messages, _message_to_embed)
CONCLUSIONS = Source(SQL.conclusions, SQL.unerased_conclusions, _conclusion_from, keys_only=True)
