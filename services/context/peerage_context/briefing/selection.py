"""Chooses a briefing's lines: first the stable ones, then the rest by their score for the turn."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain, zip_longest
from math import inf

from peerage.context import slot_line
from peerage.v1 import context_pb2 as pb
from peerage.v1.cards_pb2 import Card
from peerage_context.briefing.candidates import BriefingCandidates, BriefingTurn
from peerage_context.briefing.lines import BriefingBuilder, Line
from peerage_context.briefing.projects import is_of_another
from peerage_context.briefing.repeats import Repeats
from peerage_context.briefing.scores import GUIDANCE_KINDS, IDENTITY, BeliefScoring, stable_order
from peerage_domain.memory import Importance, Kind
from peerage_store.statements import Row

# The most that the stable part may take.
STABLE_SHARE = 0.5
# The most that vital notes and guidance may take in all, until nothing else is left to say. A flood
# of them then cannot crowd out the turn.
VITAL_SHARE = 0.7
# The search's best hits come first however old they are, in case the turn asks for just that.
SURE_HITS = 1
# Once this much of a share is used, filling stops after this many lines have failed to fit.
NEARLY_FULL = 0.8
MOST_REJECTED = 5


def fill(
    builder: BriefingBuilder, candidates: BriefingCandidates, card: Card, turn: BriefingTurn
) -> None:
    filler = _Filler(builder)
    stable = _stable_lines(candidates.stable, card)
    hits = [row for row in candidates.hits if not is_of_another(row, candidates.project)]
    leading = [
        Line(pb.BRIEF_REASON_TURN, row, leading=True) for row in hits[: builder.leading_hits]
    ]
    # A small budget, which the leading hits would fill, still gets the first stable line.
    if leading and stable and builder.capacity > len(leading):
        filler.offer([next((line for line in leading if line.key == stable[0].key), stable[0])])
    before = builder.share_used
    filler.offer(leading)
    filler.offer(stable, min(1, builder.share_used - before + STABLE_SHARE))
    filler.offer(ranked_lines(candidates, card, turn), vital_share=VITAL_SHARE)
    filler.offer(filler.deferred)


class _Filler:
    def __init__(self, builder: BriefingBuilder) -> None:
        self.deferred: list[Line] = []
        self._page = builder
        self._repeats = Repeats()
        self._vital_share = 0.0

    def offer(self, lines: Iterable[Line], up_to: float = 1, vital_share: float = inf) -> None:
        builder, rejected = self._page, 0
        for line in lines:
            if builder.full or rejected >= MOST_REJECTED:
                return
            vital = line.row is not None and line.row["standing"] >= Importance.VITAL
            before = builder.share_used
            if vital and self._vital_share >= vital_share:
                self.deferred.append(line)
            elif line in self._repeats:
                continue
            elif builder.add(line, up_to):
                self._repeats.add(line)
                self._vital_share += (builder.share_used - before) * vital
            else:
                rejected += before >= NEARLY_FULL * up_to


def _stable_lines(rows: Iterable[Row], card: Card) -> list[Line]:
    """Interleaves the kinds of stable line, so that many of one kind do not push another out."""
    ordered = sorted(rows, key=stable_order, reverse=True)
    always = [row for row in ordered if row["standing"] >= Importance.VITAL]
    identity = [
        row for row in ordered if row["attribute"] in IDENTITY and row["kind"] != Kind.EVENT
    ]
    kinds = {
        pb.BRIEF_REASON_VITAL: [row for row in always if row["kind"] not in GUIDANCE_KINDS],
        pb.BRIEF_REASON_GUIDANCE: [row for row in always if row["kind"] in GUIDANCE_KINDS],
        pb.BRIEF_REASON_IDENTITY: sorted(identity, key=lambda r: IDENTITY.index(r["attribute"])),
    }
    vital, *others = ([Line(why, row, stable=True) for row in own] for why, own in kinds.items())
    # Vital facts get two lines in each round.
    rounds = zip_longest(vital[::2], others[0], vital[1::2], _card_lines(card, True), others[1])
    return [line for line in chain.from_iterable(rounds) if line]


def _card_lines(card: Card, stable: bool) -> list[Line]:
    why = pb.BRIEF_REASON_CARD
    slots = [Line(why, text=slot_line(slot), slot=slot, stable=stable) for slot in card.fields]
    own = (line.text for line in card.lines if not line.conclusion_id)
    return slots + [Line(why, text=text, stable=stable) for text in own]


def ranked_lines(
    candidates: BriefingCandidates, card: Card, turn: BriefingTurn, *, every_project: bool = False
) -> Iterator[Line]:
    """Yields the best first. In a tie, excerpts come last, and the newer before the older."""
    latest = max(
        (row["last_said_at"] for row in candidates.rows.values()), default=datetime.now(UTC)
    )
    scoring, ranked = BeliefScoring(turn.day, candidates.project, turn.favours_repeated, latest), []
    best = [row["id"] for row in candidates.hits[:SURE_HITS]]
    for key, row in candidates.rows.items():
        if every_project or not is_of_another(row, candidates.project):
            score, why = scoring.score(row, candidates.relevance.get(key, 0))
            score = inf if key in best else score
            ranked.append((score, not row["verbatim"], row["last_said_at"], key, why, row))
    ranked.sort(reverse=True)
    spare = _card_lines(card, False)
    for *_, why, row in ranked:
        if why in (pb.BRIEF_REASON_PROFILE, pb.BRIEF_REASON_ROOM):
            yield from spare
            spare = []
        yield Line(why, row)
    yield from spare
