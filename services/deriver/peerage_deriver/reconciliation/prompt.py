"""Lists a peer's notes for a model by topic, and reads the pairs of them that it names."""

import json
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby

from peerage_deriver.memory.beliefs import Belief
from peerage_deriver.reconciliation.belief_updater import Comparison
from peerage_deriver.reconciliation.rules import Relation
from peerage_deriver.reply_schemas import NUMBER, array_schema, items_of, numbers_of
from peerage_domain.memory import Ending
from peerage_domain.text.words import content_words, one_line, without_subject
from peerage_models.chat.model import Json

QUOTE_CHARS = 120

_RELATIONS = {
    "replaced": Relation.REPLACES,
    "same": Relation.SAME,
    "conflicts": Relation.CONTRADICTS,
}
_ENDINGS = {Ending.OVER: " (ending)", Ending.FORGET: " (forget)", None: ""}


def by_topic(beliefs: list[Belief]) -> list[Belief]:
    """Oldest first within each topic."""
    return sorted(beliefs, key=lambda b: (b.attribute, b.last_said, b.last_source, b.content))


def listed(
    name: str,
    shown: list[Belief],
    new: Collection[int] = (),
    quotes: Mapping[int, str] | None = None,
) -> str:
    """`new` holds conclusion ids, and `quotes` is keyed by them."""
    lines = [f"Peer: {name}"]
    numbered = enumerate(shown, start=1)
    for topic, members in groupby(numbered, key=lambda pair: pair[1].attribute):
        lines += [f"{topic}:"] if topic else []
        for number, belief in members:
            mark = "*" if belief.conclusion in new else ""
            quote = _quote(belief, (quotes or {}).get(belief.conclusion, ""))
            lines.append(f"[{number}] {mark}{_dated(name, belief)}{quote}")
    return "\n".join(lines)


def pairs_schema(most: int) -> Json:
    return array_schema(array_schema(NUMBER, 2), most)


def pairs_in(reply: Json) -> list[tuple[Relation, tuple[int, ...]]]:
    return [
        (relation, numbers_of(pair))
        for key, relation in _RELATIONS.items()
        for pair in items_of(reply, key)
    ]


def comparisons_in(
    shown: list[Belief], pairs: list[tuple[Relation, tuple[int, ...]]], model: str
) -> Iterator[tuple[Belief, Belief, Comparison]]:
    for relation, numbers in dict.fromkeys(pairs):
        if len(numbers) == len(set(numbers)) == 2 and all(1 <= n <= len(shown) for n in numbers):
            one, other = (shown[number - 1] for number in numbers)
            yield one, other, Comparison(one.conclusion, other.conclusion, relation, model)


def _dated(name: str, belief: Belief) -> str:
    text = without_subject(one_line(belief.content), name)
    day = f" (on {belief.event_date})" if belief.event_date else ""
    sort = " (inferred)" if belief.inferred else _ENDINGS[belief.ending]
    return f"{belief.last_said.date()} {text}{day}{sort}"


def _quote(belief: Belief, said: str) -> str:
    said = one_line(said)[:QUOTE_CHARS]
    adds = content_words(said) - content_words(belief.content)
    return f" | said: {json.dumps(said, ensure_ascii=False)}" if adds else ""
