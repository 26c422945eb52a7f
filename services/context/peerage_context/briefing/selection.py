"""Fills a page: first what holds for every turn, then the rest by its worth to this one."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain, zip_longest
from math import inf

from peerage.context import slot_line
from peerage.v1 import context_pb2 as pb
from peerage.v1.cards_pb2 import Card
from peerage_context.briefing.candidates import Material, Turn
from peerage_context.briefing.lines import Line, Page
from peerage_context.briefing.projects import is_of_another
from peerage_context.briefing.repeats import Repeats
from peerage_context.briefing.scores import GUIDANCE_KINDS, IDENTITY, Scale
from peerage_domain.memory import Importance, Kind
from peerage_store.statements import Row

# The most that the stable part may take.
STABLE_SHARE = 0.5
# The most that vital notes and guidance may take in all, until nothing else is left to say. A flood
# of them then cannot crowd out the turn.
VITAL_SHARE = 0.7
# The search's best hits come first however old they are, in case the turn asks for just that.
SURE_HITS = 1
# Once this much of a share is used, so many lines that do not fit end the search for one that does.
NEARLY_FULL = 0.8
MOST_MISSES = 5


def fill(page: Page, material: Material, card: Card, turn: Turn) -> None:
    filler = _Filler(page)
    stable = _stable_lines(material.stable, card)
    hits = [row for row in material.hits if not is_of_another(row, material.project)]
    leading = [Line(pb.BRIEF_REASON_TURN, row, leading=True) for row in hits[: page.leading_hits]]
    # A page with few tokens, which the leading hits would fill, still gets the first stable line.
    if leading and stable and page.places > len(leading):
        filler.offer([next((line for line in leading if line.key == stable[0].key), stable[0])])
    before = page.share_used
    filler.offer(leading)
    filler.offer(stable, min(1, page.share_used - before + STABLE_SHARE))
    filler.offer(ranked_lines(material, card, turn), vital_share=VITAL_SHARE)
    filler.offer(filler.put_off)


class _Filler:
    def __init__(self, page: Page) -> None:
        self.put_off: list[Line] = []
        self._page = page
        self._repeats = Repeats()
        self._vital_share = 0.0

    def offer(self, lines: Iterable[Line], up_to: float = 1, vital_share: float = inf) -> None:
        page, misses = self._page, 0
        for line in lines:
            if page.full or misses >= MOST_MISSES:
                return
            vital = line.row is not None and line.row["standing"] >= Importance.VITAL
            before = page.share_used
            if vital and self._vital_share >= vital_share:
                self.put_off.append(line)
            elif line in self._repeats:
                continue
            elif page.add(line, up_to):
                self._repeats.add(line)
                self._vital_share += (page.share_used - before) * vital
            else:
                misses += before >= NEARLY_FULL * up_to


def _stable_lines(rows: Iterable[Row], card: Card) -> list[Line]:
    """The kinds take turns, so that many of one do not push another out."""
    general = sorted(rows, key=_weight, reverse=True)
    always = [row for row in general if row["standing"] >= Importance.VITAL]
    identity = [
        row for row in general if row["attribute"] in IDENTITY and row["kind"] != Kind.EVENT
    ]
    kinds = {
        pb.BRIEF_REASON_VITAL: [row for row in always if row["kind"] not in GUIDANCE_KINDS],
        pb.BRIEF_REASON_GUIDANCE: [row for row in always if row["kind"] in GUIDANCE_KINDS],
        pb.BRIEF_REASON_IDENTITY: sorted(identity, key=lambda r: IDENTITY.index(r["attribute"])),
    }
    vital, *others = ([Line(why, row, stable=True) for row in own] for why, own in kinds.items())
    # Vital facts have two turns in each round.
    rounds = zip_longest(vital[::2], others[0], vital[1::2], _card_lines(card, True), others[1])
    return [line for line in chain.from_iterable(rounds) if line]


def _weight(row: Row) -> tuple[object, ...]:
    return row["pinned"], row["confidence"], row["last_said_at"], row["id"]


def _card_lines(card: Card, stable: bool) -> list[Line]:
    why = pb.BRIEF_REASON_CARD
    slots = [Line(why, text=slot_line(slot), slot=slot, stable=stable) for slot in card.fields]
    own = (line.text for line in card.lines if not line.conclusion_id)
    return slots + [Line(why, text=text, stable=stable) for text in own]


def ranked_lines(
    material: Material, card: Card, turn: Turn, *, every_project: bool = False
) -> Iterator[Line]:
    """Of equals, what was worded comes before excerpts, and the newer before the older."""
    latest = max((row["last_said_at"] for row in material.rows.values()), default=datetime.now(UTC))
    scale, ranked = Scale(turn.day, material.project, turn.favours_repeated, latest), []
    best = [row["id"] for row in material.hits[:SURE_HITS]]
    for key, row in material.rows.items():
        if every_project or not is_of_another(row, material.project):
            worth, why = scale.worth(row, material.relevance.get(key, 0))
            worth = inf if key in best else worth
            ranked.append((worth, not row["verbatim"], row["last_said_at"], key, why, row))
    ranked.sort(reverse=True)
    spare = _card_lines(card, False)
    for *_, why, row in ranked:
        if why in (pb.BRIEF_REASON_PROFILE, pb.BRIEF_REASON_ROOM):
            yield from spare
            spare = []
        yield Line(why, row)
    yield from spare
