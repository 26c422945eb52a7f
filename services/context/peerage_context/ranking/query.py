"""Parses a query for ranking: whom and when it is about, and what kind of answer it wants."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from peerage_context.index.terms import UNSPACED_RUN
from peerage_domain.text.dates import Period, periods_in

# A longer query is a pasted message, and its opening says enough.
READ_CHARS = 2000
FEW_WORDS = 2
# In a script without spaces: the most characters that are taken for a few words, the lengths
# that a name may have, and how far into the query one is looked for.
FEW_CHARS = 6
NAME_LENGTHS = (2, 3, 4)
NAME_REACH = 40

_ADVICE = re.compile(
    r"""\b(?:recommend\w*|suggest\w*|advi[cs]e|tips?|ideas?|options|should\ i|i\ should
      |(?<!\bmy\ )best(?!\ friend)
      |(?:can|could|would)\ you(?!\ (?:please\ )?(?:remember|recall
        |tell\ me\ (?:who|when|where\ i|what\ (?:my|i|\w+['’]s))\b(?!\ (?:can|could)\b)))
      |help\ me|looking\ (?:for|to)|what\ are\ some
      |(?:how|what|where)\ (?:do|can|could|would)\ i)\b""",
    re.VERBOSE,
)
_LOOKS_BACK = re.compile(
    r"""\b(?:did|was|were|have\ i|remind\ me|previous\w*|earlier|summar\w+|recap|last\ time
      |conversations?|(?:i|we|you)\ (?:said|told|mentioned|discussed|recommended|suggested))\b""",
    re.VERBOSE,
)
_ABOUT_ASKER = re.compile(r"\b(?:i|my|me)\b")
# "Tell me about the outage" is not about me.
_TELL_ME_ABOUT = re.compile(r"\b(?:tell|show) me (?=(?:about|who|what|when|where|why)\b)")
# In "what did I tell Ada", the words wanted are not Ada's.
_ADDRESSED = re.compile(
    r"\bi (?:tell|told|ask|asked|promised?|sen[dt]|(?:say|said|write|wrote) to) @?$"
)
_ABOUT_LISTENER = re.compile(
    r"\b(?:did you|you (?:said|told|gave|wrote|made|(?!need\b)\w+ed)"
    r"|your (?:answer|reply|advice))\b"
)
# Words about remembering, which say nothing of what is to be remembered.
_FRAMING = re.compile(
    r"""\b(?:(?:can|could|would)\ you|please|(?:tell|give|remind|show)\ me
      |do\ you\ (?:remember|recall)
      |mention(?:ed)?|talk(?:ed)?\ about|summar(?:y|i[sz]e))\b""",
    re.VERBOSE | re.IGNORECASE,
)
_IDENTIFIER = re.compile(
    r"""\w_\w|[a-z]{2}[A-Z][a-z]+[A-Z]|\b[a-z]{2,}+[A-Z][a-z]|\w\(\)|\w::\w|[A-Z]{2}-?\d{3}|`
      |\w\.(?:py|tsx?|go|rs|java|sql|sh|json|ya?ml|toml|md|csv|txt)\b""",
    re.VERBOSE,
)
_WORD = re.compile(r"[^\W_]+")
# What follows the first part of a name: "Ada Lovelace", "ada_lovelace".
_REST_OF_NAME = re.compile(r"(?:_[^\W_]+| [A-Z][a-z]+\b)*")
_JOINS = (" and ", " or ", ", ", ", and ", ", or ", " & ", "和", "と")
_POSSESSIVES = ("'s", "’s")
_DETERMINERS = (" a ", " an ", " any ", " some ", " my ", " our ", " your ")
# Common peer ids that are also common words. Each names a peer only after "the".
_ROLES = frozenset({"user", "assistant", "agent", "bot", "system", "human", "ai"})
# Names that are also everyday words. Each names a peer only with a capital, inside a sentence.
_EVERYDAY = frozenset({"a", "i", "me", "my", "the", "you", "will", "may", "mark", "bill", "test"})


@dataclass(frozen=True, slots=True)
class ParsedQuery:
    # What is matched by keyword, and what is embedded.
    keywords: str
    meaning: str
    speakers: frozenset[int] = frozenset()
    periods: tuple[Period, ...] = ()
    wants_advice: bool = False
    about_asker: bool = False
    about_listener: bool = False
    # A few bare words, or an identifier: the words themselves are what is wanted.
    literal: bool = False
    # A sentence in a script without spaces. Its words count as much as a literal query's, since
    # the built-in embedder makes little of it, but a reply may answer it as in any language.
    unspaced: bool = False

    @property
    def wants_neighbours(self) -> bool:
        return not self.wants_advice and (self.unspaced or not self.literal)


class _Name(NamedTuple):
    start: int
    end: int
    # Its first part, in lower case.
    word: str


def possible_names(query: str) -> list[str]:
    return list({name.word for name in _words(query[:READ_CHARS])})


def parse_query(query: str, peers: Mapping[str, int], today: date | None) -> ParsedQuery:
    """`peers` are those of `possible_names` that name a peer. Dates are read only given `today`."""
    opening = query[:READ_CHARS]
    lowered = opening.lower()
    subjects = _subjects(opening, peers)
    unspaced = sum(map(len, UNSPACED_RUN.findall(opening))) > FEW_CHARS
    first_person = bool(_ABOUT_ASKER.search(_TELL_ME_ABOUT.sub("", lowered)))
    # "Which tips does Ada give?" asks about Ada, and for no advice.
    advice = bool(_ADVICE.search(lowered)) and (first_person or not subjects)
    advice = advice and not _LOOKS_BACK.search(lowered)
    about_listener = bool(_ABOUT_LISTENER.search(lowered))
    return ParsedQuery(
        keywords=_unframed(query),
        meaning=_unframed(opening if unspaced else _in_first_person(opening, subjects)),
        speakers=frozenset(peers[subject.word] for subject in subjects),
        periods=tuple(periods_in(opening, today)) if today else (),
        wants_advice=advice,
        about_asker=first_person and not about_listener and not subjects,
        about_listener=about_listener,
        literal=len(opening.split()) <= FEW_WORDS or bool(_IDENTIFIER.search(opening)),
        unspaced=unspaced,
    )


def _unframed(text: str) -> str:
    rest, removed = _FRAMING.subn(" ", text)
    return " ".join(rest.split()) if removed and _WORD.search(rest) else text


def _words(text: str) -> Iterator[_Name]:
    """Yields each possible name. In a script without spaces, that is any few characters."""
    for word in _WORD.finditer(UNSPACED_RUN.sub(lambda run: " " * len(run[0]), text)):
        yield _Name(*word.span(), word[0].lower())
    for run in UNSPACED_RUN.finditer(text, endpos=NAME_REACH):
        for start in range(*run.span()):
            ends = (start + length for length in NAME_LENGTHS)
            yield from (_Name(start, end, text[start:end]) for end in ends if end <= run.end())


def _subjects(text: str, peers: Mapping[str, int]) -> list[_Name]:
    """Finds the first peer named and any joined to it: "Ada and Ben", but not "Ada told Ben"."""
    named = [name for name in _words(text) if name.word in peers] if peers else []
    subjects: list[_Name] = []
    for name in sorted(named, key=lambda name: (name.start, -name.end)):
        if (subjects and name.start < subjects[-1].end) or not _is_a_subject(name, text):
            continue
        if subjects and text[subjects[-1].end : name.start] not in _JOINS:
            break
        rest = _REST_OF_NAME.match(text, name.end)
        subjects.append(name._replace(end=rest.end()) if rest else name)
    return subjects


def _is_a_subject(name: _Name, text: str) -> bool:
    before, written = text[: name.start].lower(), text[name.start : name.end]
    if name.word in _ROLES:
        return before.endswith("the ")
    if name.word in _EVERYDAY:
        placed = name.start > 0 or text.startswith(_POSSESSIVES, name.end)
        return len(written) > 1 and written.istitle() and placed
    # "My travel plans" does not name the peer travel-agent.
    common_noun = written.islower() and f" {before}".endswith(_DETERMINERS)
    return not common_noun and not _ADDRESSED.search(before)


def _in_first_person(text: str, subjects: list[_Name]) -> str:
    """People do not call themselves by name, so "Ada's dog" is looked for as "my dog"."""
    if not subjects:
        return text
    before, after = text[: subjects[0].start].removesuffix("@"), text[subjects[-1].end :]
    if not _WORD.search(before + after):  # Only the name.
        return text
    if before.lower().endswith(("the ", "my ", "our ")):  # A project or a team, not a person.
        return text
    one, own = ("I", "my") if len(subjects) == 1 else ("we", "our")
    return before + own + after[2:] if after.startswith(_POSSESSIVES) else before + one + after
