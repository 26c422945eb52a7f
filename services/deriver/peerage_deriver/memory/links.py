"""Mends the links between beliefs when some of them are lost."""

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
    """New links for the survivors that pointed at lost beliefs, oldest first.

    A paraphrase takes its lost head's place. With none, the verbatim sentences that the head
    covered stand on their own again. What a lost belief replaced is current again, unless
    something newer replaced the lost one in turn.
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

    def mended(links: Links) -> Links:
        if links.merged_into is None or links.merged_into not in gone:
            by, at = successor(links)
            return replace(links, replaced_by=by, replaced_at=at)
        heir = heirs.get(links.merged_into)
        if heir not in (None, links.belief):
            return replace(links, merged_into=heir)
        by, at = successor(gone[links.merged_into])
        return replace(links, merged_into=None, replaced_by=by, replaced_at=at)

    return [mended(links) for links in survivors]
