"""Gathers a question's first evidence, which every level does before it calls a model."""

import asyncio

from peerage.v1.conclusions_pb2 import KIND_DIRECTIVE, KIND_LESSON
from peerage.v1.dialectic_pb2 import Evidence
from peerage_dialectic.evidence import lines
from peerage_dialectic.evidence.evidence_set import EvidenceSet
from peerage_dialectic.evidence.lines import chars_in
from peerage_dialectic.evidence.reader import EvidenceReader
from peerage_dialectic.evidence.topics import topic_of
from peerage_dialectic.question import Question
from peerage_domain.lists import interleaved
from peerage_domain.text.words import content_words
from peerage_runtime.offload import offload_slow

# Words that ask about a person as a whole. Searching for them finds nothing in particular.
_BROAD_WORDS = content_words(
    """user person people someone peer student customer client know known remember tell describe
    summarize summarise summary overview profile background context matter important relevant useful
    help helpful key main fact thing anything everything information detail current currently right
    today recent recently lately latest new change week far give given brief focus prioritize active
    goal preference priority style working interest need conversation session discussed assistant
    ai mind keep"""
)
_BROAD_FRACTION = 0.6
# Shares of the evidence budget. Search hits get the rest.
_PROFILE_SHARE = 0.15
_BROAD_PROFILE_SHARE = 0.6
_RECENT_SHARE = 0.25
_LIST_SHARE = 0.55
_LEAST_HITS_SHARE = 0.4
_LINE_OVERHEAD_TOKENS = 22
_LEADING_GUIDANCE = 2
# More than any level has room for.
MOST_LISTED = 200


async def first_search(reader: EvidenceReader, question: Question) -> EvidenceSet:
    level, query = question.level, question.text
    conclusions, messages, (card, beliefs), turns = await asyncio.gather(
        reader.conclusions(query, level.hits // 2),
        reader.messages(query, level.hits),
        reader.profile(level.hits),
        reader.recent_turns(level.recent_turns),
    )
    hits = merged_hits(conclusions, messages, level.item_tokens)
    evidence = EvidenceSet(question.zone, question.asked_at, level.item_tokens)
    evidence.listed = await _listing(reader, question, conclusions)
    profile = _profile(card, beliefs)
    chars = chars_in([*hits, *profile, *turns, *evidence.listed[0]])
    await offload_slow(chars, _fill, evidence, question, hits, profile, turns)
    await reader.record_inputs(evidence)
    return evidence


def _fill(
    evidence: EvidenceSet,
    question: Question,
    hits: list[Evidence],
    profile: list[Evidence],
    turns: list[Evidence],
) -> None:
    level, query, total = question.level, question.text, question.level.evidence_tokens
    turns, turn_tokens = _newest_that_fit(turns, int(total * _RECENT_SHARE), level.item_tokens)
    evidence.add_latest(evidence.listed[0], query, int(total * _LIST_SHARE))
    if is_broad(query, question.observed_name):
        evidence.add(profile, query, int((total - evidence.tokens) * _BROAD_PROFILE_SHARE))
        evidence.add(turns, query, total - evidence.tokens, "recent turn")
        evidence.add(hits, query, total - evidence.tokens)
    else:
        kept_back = turn_tokens + (int(total * _PROFILE_SHARE) if profile else 0)
        room = max(total - evidence.tokens - kept_back, int(total * _LEAST_HITS_SHARE))
        evidence.add(hits, query, room)
        evidence.add(turns, query, total - evidence.tokens, "recent turn")
        evidence.add(profile, query, total - evidence.tokens)


def is_broad(query: str, peer: str) -> bool:
    words = content_words(query) - content_words(peer)
    return len(words & _BROAD_WORDS) >= _BROAD_FRACTION * len(words)


def merged_hits(
    conclusions: list[Evidence], messages: list[Evidence], item_tokens: int
) -> list[Evidence]:
    """Takes two messages for each conclusion. A short message replaces its own excerpt."""
    short = [item for item in messages if item.message.token_count <= item_tokens]

    def in_context(item: Evidence) -> Evidence:
        sources = lines.messages_behind(item) if lines.is_excerpt(item) else set()
        whole = next((said for said in short if said.message.id in sources), item)
        if lines.content_of(whole) == lines.content_of(item):
            return item
        found = Evidence()
        found.CopyFrom(whole)
        found.relevance = max(whole.relevance, item.relevance)
        return found

    return interleaved(map(in_context, conclusions), messages[::2], messages[1::2])


async def _listing(
    reader: EvidenceReader, question: Question, hits: list[Evidence]
) -> tuple[list[Evidence], int]:
    if (topic := topic_of(question, hits)) is None:
        return [], 0
    listed, total = await reader.listing(topic, MOST_LISTED)
    found = {hit.conclusion.id: hit for hit in hits}
    return [found.get(item.conclusion.id, item) for item in listed], total


def _profile(card: list[Evidence], beliefs: list[Evidence]) -> list[Evidence]:
    """Directives and lessons come first. Then the card alternates with the newest beliefs."""
    guidance = [item for item in beliefs if item.conclusion.kind in (KIND_DIRECTIVE, KIND_LESSON)]
    newest = [item for item in beliefs if item not in guidance]
    return guidance[:_LEADING_GUIDANCE] + interleaved(card, newest, guidance[_LEADING_GUIDANCE:])


def _newest_that_fit(
    newest_first: list[Evidence], tokens: int, item_tokens: int
) -> tuple[list[Evidence], int]:
    """Returns the turns oldest first, and about how many tokens they take."""
    kept, used = [], 0
    for item in newest_first:
        cost = min(item.message.token_count, item_tokens) + _LINE_OVERHEAD_TOKENS
        if used + cost > tokens:
            break
        kept.append(item)
        used += cost
    return kept[::-1], used
