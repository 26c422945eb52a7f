"""Decides which names stand for one person, place, project or thing."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from peerage_domain.text.normalization import normalized

_SEPARATORS = re.compile(r"[\s\-_.,:;/'\"@()!?]+")


class NameMention(NamedTuple):
    """One conclusion's use of one name."""

    name: str
    belief: int
    attribute: str
    # The conclusion's text, if the name has several words and the text does not hold it.
    wording: str
    first_said_at: datetime
    last_said_at: datetime
    # False if it only helps to group names, and is not counted as one of the entity's conclusions.
    counts: bool


@dataclass(slots=True)
class Entity:
    mentions: list[NameMention] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        """Its names, the longest first, and among equals the most used spelling first."""
        uses = Counter(mention.name for mention in self.mentions)
        return sorted(uses, key=lambda n: (-len(name_key(n)), -uses[n], n))

    @property
    def counted(self) -> list[NameMention]:
        return list({m.belief: m for m in self.mentions if m.counts}.values())

    @property
    def attributes(self) -> set[str]:
        return {mention.attribute for mention in self.mentions} - {""}

    def is_called(self, name: str) -> bool:
        return name_key(name) in map(name_key, self.names)


def name_key(name: str) -> str:
    """The same for "Kelp-Cast" and "kelpcast", but not for "C" and "C++"."""
    return "".join(words_of(name)) or name


def words_of(text: str) -> list[str]:
    return [word for word in _SEPARATORS.split(normalized(text).casefold()) if word]


def entities_from(mentions: Iterable[NameMention]) -> list[Entity]:
    """Groups mentions into entities, sorted by number of conclusions and then by recency."""
    by_name: dict[str, list[NameMention]] = defaultdict(list)
    for mention in mentions:
        by_name[mention.name].append(mention)
    by_key: dict[str, Entity] = defaultdict(Entity)
    for name, its_mentions in by_name.items():
        by_key[name_key(name)].mentions += its_mentions
    for short, (fuller, *others) in _fuller_names(by_key).items():
        # With an Anke Vogel and an Anke Braun, "Anke" could be either.
        if not others and fuller in by_key and _are_one(by_key[short], by_key[fuller]):
            by_key[fuller].mentions += by_key.pop(short).mentions
    return sorted(by_key.values(), key=_prominence, reverse=True)


def _fuller_names(by_key: dict[str, Entity]) -> dict[str, list[str]]:
    """Maps each name to the longer names that start with it: "Anke" to "Anke Vogel"."""
    fuller: dict[str, list[str]] = defaultdict(list)
    for key, entity in by_key.items():
        for first in {word for name in entity.names for word in words_of(name)[:1]}:
            if first != key and first in by_key:
                fuller[first].append(key)
    return fuller


def _are_one(short: Entity, fuller: Entity) -> bool:
    """Whether both are the same entity. A shared word is not enough: Berlin, Berlin Marathon."""
    if {m.belief for m in short.mentions} & {m.belief for m in fuller.mentions}:
        return False
    word = name_key(short.names[0])
    return bool(short.attributes & fuller.attributes) or any(
        _uses_only(word, mention) for mention in fuller.mentions
    )


def _uses_only(word: str, mention: NameMention) -> bool:
    """Whether a conclusion that is filed under "Anke Vogel" says just "Anke"."""
    return set(words_of(mention.name)).intersection(words_of(mention.wording)) == {word}


def _prominence(entity: Entity) -> tuple[int, datetime, str]:
    last = max(mention.last_said_at for mention in entity.mentions)
    return len(entity.counted), last, entity.names[0]
