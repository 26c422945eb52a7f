"""The steps that rank conclusions."""

from dataclasses import replace

from peerage_context.index.store import Match
from peerage_context.ranking.candidates import Candidate, Hit, best_first, best_hits_first
from peerage_context.ranking.fusion import IndexMatches, fuse
from peerage_context.ranking.query import ParsedQuery
from peerage_context.ranking.steps import RankingStep
from peerage_domain.memory import Kind
from peerage_domain.text.words import content_words

PREFERENCE = 0.3
# The share of its score that an excerpt loses if other kinds of conclusion were found too.
VERBATIM_SHARE = 0.1
# Two statements are close when they share this much of the shorter one's words, and the newer
# has this much of the older's similarity to the query.
SHARED_WORDS = 1 / 3
SHARED_SIMILARITY = 0.4
# A query that is this similar to a statement asks for that very statement.
QUOTED = 0.95
COMPARED = 10

_BEARS_ON_ADVICE = Kind.PREFERENCE, Kind.DIRECTIVE, Kind.LESSON


def fuse_with_cues(
    matches: IndexMatches, by_cue: list[Match], parsed: ParsedQuery
) -> list[Candidate]:
    """A conclusion's meaning counts by its wording or its best cue, whichever is nearer."""
    if not by_cue:
        return best_first(fuse(matches, parsed).values())
    nearest = sorted((*matches.by_meaning, *by_cue), key=lambda match: -match.score)
    candidates = fuse(replace(matches, by_meaning=nearest), parsed)
    wordings, cues = _best_scores(matches.by_meaning), _best_scores(by_cue)
    for key, candidate in candidates.items():
        candidate.similarity, candidate.cue_similarity = wordings.get(key), cues.get(key)
    return best_first(candidates.values())


def rank_conclusions(hits: list[Hit], parsed: ParsedQuery) -> list[Hit]:
    worded = any(not row["verbatim"] for row, _ in hits)
    for row, candidate in hits:
        if parsed.wants_advice and row["kind"] in _BEARS_ON_ADVICE:
            candidate.add(RankingStep.PREFERENCE, PREFERENCE)
        if worded and row["verbatim"]:
            candidate.add("verbatim", -VERBATIM_SHARE * candidate.score)
    return best_hits_first(hits)


def newer_first(hits: list[Hit]) -> list[Hit]:
    """Ranks the newest of similar excerpts first, because no model has said which still holds."""
    said = [
        (row, c, content_words(row["content"])) for row, c in hits[:COMPARED] if row["verbatim"]
    ]
    for old_row, old, old_words in said:
        later = [
            (row["last_said_at"], row["id"], new)
            for row, new, words in said
            if row["observed_id"] == old_row["observed_id"]
            and (row["last_said_at"], row["id"]) > (old_row["last_said_at"], old_row["id"])
            and _share_words(words, old_words)
            and _answers_too(new, old)
        ]
        if later and "newer" not in old.reasons:
            newest = max(later)[2]
            newest.add("newer", max(0, old.score - newest.score + 0.001))
    return best_hits_first(hits)


def _best_scores(matches: list[Match]) -> dict[int, float]:
    return {match.address.key: match.score for match in reversed(matches)}


def _share_words(one: set[str], other: set[str]) -> bool:
    return len(one & other) >= max(1, SHARED_WORDS * min(len(one), len(other)))


def _answers_too(new: Candidate, old: Candidate) -> bool:
    if new.similarity is None or old.similarity is None:
        return RankingStep.KEYWORD in new.reasons
    return old.similarity < QUOTED and new.similarity >= SHARED_SIMILARITY * old.similarity
