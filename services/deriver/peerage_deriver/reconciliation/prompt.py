"""Lists a peer's notes for a model by topic, and reads the pairs of them that it names."""

import json
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby

from peerage_deriver import reply_schemas
from peerage_deriver.memory.beliefs import Belief
from peerage_deriver.reconciliation.revision import Ruling
from peerage_deriver.reconciliation.rules import Verdict
from peerage_domain.memory import Ending
from peerage_domain.text.words import content_words, one_line, without_subject
from peerage_models.chat.model import Json

QUOTE_CHARS = 120

_VERDICTS = {"replaced": Verdict.REPLACES, "same": Verdict.SAME, "conflicts": Verdict.CONTRADICTS}
_ENDINGS = {Ending.OVER: " (ending)", Ending.FORGET: " (forget)", None: ""}


def by_topic(beliefs: list[Belief]) -> list[Belief]:
    """Oldest first within each topic."""
    return sorted(beliefs, key=lambda b: (b.attribute, b.last_said, b.telling, b.content))


def listed(
    name: str,
    shown: list[Belief],
    new: Collection[int] = (),
    quotes: Mapping[int, str] | None = None,
) -> str:
    """`new` and `quotes` go by conclusion."""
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
    return reply_schemas.listing(reply_schemas.listing(reply_schemas.NUMBER, 2), most)


def pairs_in(reply: Json) -> list[tuple[Verdict, tuple[int, ...]]]:
    return [
        (verdict, reply_schemas.numbers_of(pair))
        for key, verdict in _VERDICTS.items()
        for pair in reply_schemas.items_of(reply, key)
    ]


def rulings_on(
    shown: list[Belief], pairs: list[tuple[Verdict, tuple[int, ...]]], model: str
) -> Iterator[tuple[Belief, Belief, Ruling]]:
    for verdict, numbers in dict.fromkeys(pairs):
        if len(numbers) == len(set(numbers)) == 2 and all(1 <= n <= len(shown) for n in numbers):
            one, other = (shown[number - 1] for number in numbers)
            yield one, other, Ruling(one.conclusion, other.conclusion, verdict, model)


def _dated(name: str, belief: Belief) -> str:
    text = without_subject(one_line(belief.content), name)
    day = f" (on {belief.event_date})" if belief.event_date else ""
    sort = " (inferred)" if belief.inferred else _ENDINGS[belief.ending]
    return f"{belief.last_said.date()} {text}{day}{sort}"


def _quote(belief: Belief, said: str) -> str:
    said = one_line(said)[:QUOTE_CHARS]
    adds = content_words(said) - content_words(belief.content)
    return f" | said: {json.dumps(said, ensure_ascii=False)}" if adds else ""
