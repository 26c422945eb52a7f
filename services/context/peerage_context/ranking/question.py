"""Reads a query for what ranking can use: whom and when it is about, and what it is after."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from peerage_context.ranking.periods import Period, periods_in

# A longer query is a pasted message, and its opening says enough.
READ_CHARS = 2000
FEW_WORDS = 2

_ADVICE = re.compile(
    r"""\b(?:recommend\w*|suggest\w*|advi[cs]e|tips?|ideas?|options|best|should\ i|i\ should
      |(?:can|could|would)\ you|help\ me|looking\ (?:for|to)|what\ are\ some
      |(?:how|what|where)\ (?:do|can|could|would)\ i)\b""",
    re.VERBOSE,
)
_LOOKS_BACK = re.compile(
    r"""\b(?:did|was|were|have\ i|remind\ me|previous\w*|earlier|summar\w+|recap|last\ time
      |conversations?|(?:i|we|you)\ (?:said|told|mentioned|discussed|recommended|suggested))\b""",
    re.VERBOSE,
)
_ABOUT_ASKER = re.compile(r"\b(?:i|my|me)\b")
_ABOUT_LISTENER = re.compile(
    r"\b(?:did you|you (?:said|told|gave|wrote|made|\w+ed)|your (?:answer|reply|advice))\b"
)
_WHEN = re.compile(
    r"^when\b|\bhow long\b|\bhow many (?:day|week|month|year)s\b|\bwh(?:at|ich) (?:date|month|year)"
)
# Words about remembering, which say nothing of what is to be remembered.
_FRAMING = re.compile(
    r"""\b(?:(?:can|could|would)\ you|please|(?:tell|give|remind|show)\ me
      |do\ you\ (?:remember|recall)
      |(?:in\ |from\ |across\ |throughout\ )?(?:our|my)\ (?:\w+\ )?(?:conversation|chat|session)s?
      |mention(?:ed)?|br(?:ing|ought)\ up|talk(?:ed)?\ about|summar(?:y|i[sz]e)
      |how\ (?:many|much|long|often)|(?:kind|type|sort)s?\ of)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"\w_\w|[a-z]{2}[A-Z][a-z]+[A-Z]|\w\(\)|\w::\w|[A-Z]{2}-?\d{3}|`")
_WORD = re.compile(r"[^\W_]+")
# Common peer ids that are also common words. Each names a peer only after "the".
_ROLES = frozenset({"user", "assistant", "agent", "bot", "system", "human", "ai"})
# Names that are also everyday words. Each names a peer only with a capital, inside a sentence.
_EVERYDAY = frozenset({"a", "i", "me", "my", "the", "you", "will", "may", "mark", "bill", "test"})


@dataclass(frozen=True, slots=True)
class Question:
    # What is matched by keyword, and what is embedded.
    keywords: str
    meaning: str
    speakers: frozenset[int] = frozenset()
    periods: tuple[Period, ...] = ()
    wants_advice: bool = False
    about_asker: bool = False
    about_listener: bool = False
    asks_when: bool = False
    # A few bare words, or an identifier: the words themselves are what is wanted.
    literal: bool = False

    @property
    def wants_neighbours(self) -> bool:
        return not (self.wants_advice or self.literal)


def possible_names(query: str) -> list[str]:
    return list({word.lower() for word in _WORD.findall(query[:READ_CHARS])})


def read_question(query: str, peers: Mapping[str, int], today: date) -> Question:
    """`peers` are those of `possible_names` that name a peer."""
    opening = query[:READ_CHARS]
    lowered = opening.lower()
    subjects = _subjects(opening, peers)
    first_person = bool(_ABOUT_ASKER.search(lowered))
    # "Which tips does Ada give?" asks about Ada, and for no advice.
    advice = bool(_ADVICE.search(lowered)) and (first_person or not subjects)
    about_listener = bool(_ABOUT_LISTENER.search(lowered))
    return Question(
        keywords=_unframed(query),
        meaning=_unframed(_in_first_person(opening, subjects)),
        speakers=frozenset(peers[subject[0].lower()] for subject in subjects),
        periods=tuple(periods_in(opening, today)),
        wants_advice=advice and not _LOOKS_BACK.search(lowered),
        about_asker=first_person and not about_listener and not subjects,
        about_listener=about_listener,
        literal=len(opening.split()) <= FEW_WORDS or bool(_IDENTIFIER.search(opening)),
        asks_when=bool(_WHEN.search(lowered)),
    )


def _unframed(text: str) -> str:
    rest, removed = _FRAMING.subn(" ", text)
    return " ".join(rest.split()) if removed and _WORD.search(rest) else text


def _subjects(text: str, peers: Mapping[str, int]) -> list[re.Match[str]]:
    """The first peer named, and any joined to it: "Ada and Ben", but not "Ada told Ben"."""
    subjects: list[re.Match[str]] = []
    for word in _WORD.finditer(text) if peers else ():
        if word[0].lower() in peers and _is_a_name(word, text):
            if subjects and text[subjects[-1].end() : word.start()] not in (" and ", " or ", ", "):
                break
            subjects.append(word)
    return subjects


def _is_a_name(word: re.Match[str], text: str) -> bool:
    if word[0].lower() in _ROLES:
        return text[: word.start()].lower().endswith("the ")
    if word[0].lower() in _EVERYDAY:
        return len(word[0]) > 1 and word[0].istitle() and word.start() > 0
    return True


def _in_first_person(text: str, subjects: list[re.Match[str]]) -> str:
    """People do not call themselves by name, so "Ada's dog" is looked for as "my dog"."""
    if not subjects or subjects[0][0] == text:
        return text
    before, after = text[: subjects[0].start()], text[subjects[-1].end() :]
    one, own = ("I", "my") if len(subjects) == 1 else ("we", "our")
    if before.lower().endswith(("the ", "my ", "our ")):  # A project or a team, not a person.
        return text
    return before + own + after[2:] if after.startswith(("'s", "’s")) else before + one + after
