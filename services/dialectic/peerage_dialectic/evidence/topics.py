"""Detects a question that needs a complete list, and its topic. A search finds only a few."""

import re
from collections.abc import Iterable

from peerage.v1.dialectic_pb2 import Evidence
from peerage_dialectic.question import Question
from peerage_domain.entities import words_of
from peerage_domain.text.dates import periods_in
from peerage_domain.text.words import content_words
from peerage_store.reads.topics import Topic

# What is asked tends to stand at the start of a long question.
READ_CHARS = 2000

_WANTS_ALL = re.compile(
    r"\b(?:which|how (?:many|often)|all|every(?:thing)?|each|list|order|timeline|history|so far"
    r"|sum up|summar\w+|recap|overview|what happened|know about|tell me about)\b",
    re.IGNORECASE,
)


def topic_of(question: Question, hits: list[Evidence]) -> Topic | None:
    """The entities that it names, else the attribute, within the time that it names.

    Names are looked for among those of the search's hits, which saves reading all of them.
    """
    text, held = question.text[:READ_CHARS], [hit.conclusion for hit in hits]
    if not _WANTS_ALL.search(text):
        return None
    # All of a peer's conclusions are about that peer, so its own name picks out none.
    own = _stems(" ".join({question.observed_name, *(c.observed_id for c in held)}))
    names = _named(text, (name for c in held for name in (*c.entities, c.project)), own)
    periods = periods_in(text, question.asked_at.astimezone(question.zone).date())
    attributes = [] if names else _named(text, (c.attribute for c in held), own)
    if names or attributes or (periods and question.observed is not None):
        return Topic(names, attributes[0] if attributes else "", periods)
    return None


def _named(text: str, labels: Iterable[str], own: set[str]) -> list[str]:
    """The labels that the text names in full, or else by first word: "Anke" for Anke Vogel."""
    asked = _stems(text) - own
    known = [label for label in dict.fromkeys(labels) if _stems(label)]
    whole = [label for label in known if _stems(label) <= asked]
    return whole or [name for name in known if name.istitle() and _stems(name.split()[0]) & asked]


def _stems(text: str) -> set[str]:
    return content_words(" ".join(words_of(text)).replace("children", "child"))
