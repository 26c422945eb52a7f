"""Repairs the merge and replacement links between beliefs when some beliefs are deleted."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Links:
    belief: int
    verbatim: bool
    merged_into: int | None
    replaced_by: int | None
    replaced_at: datetime | None


def relink(lost: Iterable[Links], survivors: list[Links]) -> list[Links]:
    """Returns new links for the survivors, oldest first, that pointed at lost beliefs.

    If a lost belief had others merged into it, a note among them takes its place. With no such
    note, the excerpts that it hid are shown again. A belief that it replaced becomes current again,
    unless something newer had replaced the lost one.
    """
    gone = {links.belief: links for links in lost}
    heirs = {s.merged_into: s.belief for s in reversed(survivors) if not s.verbatim}

    def successor(links: Links) -> tuple[int | None, datetime | None]:
        by, at, seen = links.replaced_by, links.replaced_at, set[int]()
        while by is not None and by in gone and by not in heirs and by not in seen:
            seen.add(by)
            passed = gone[by]
            by, at = passed.replaced_by, passed.replaced_at
        by = heirs.get(by) if by is not None and by in gone else by
        return by, at if by else None

    def relinked(links: Links) -> Links:
        if links.merged_into is None or links.merged_into not in gone:
            by, at = successor(links)
            return replace(links, replaced_by=by, replaced_at=at)
        heir = heirs.get(links.merged_into)
        if heir not in (None, links.belief):
            return replace(links, merged_into=heir)
        by, at = successor(gone[links.merged_into])
        return replace(links, merged_into=None, replaced_by=by, replaced_at=at)

    return [relinked(links) for links in survivors]
