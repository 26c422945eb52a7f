"""What sort of thing a message is. The index keeps these few bits, so ranking needs no text."""

import re
from enum import IntFlag

from peerage_context.index.passages import PASSAGE_CHARS

# What a message is shows in its opening; this bounds the work for a long one.
READ_CHARS = 2000


class Trait(IntFlag):
    # Its author speaks of themselves, and not only as someone who is glad to help.
    PERSONAL = 1
    # It tells what its author likes, avoids or wants done from now on.
    PREFERENCE = 2
    # It asks something, so the next turn may be an answer that does not repeat the subject.
    ASKS = 4
    # It places something in time.
    DATED = 8
    # It runs past one passage: an essay, a listing or a pasted text, more than a remark.
    LONG = 16


_ASKS, _ASKS_OR_LONG = int(Trait.ASKS), int(Trait.ASKS | Trait.LONG)


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.MULTILINE)


_COURTESY = r"""
    (?:'m|\ am|'d\ be|'ll\ be|\ would\ be)?\ (?:so\ |really\ )?
    (?:glad|happy|sorry|here|sure|delighted|thrilled|hope|apologi[sz]e|understand|see|agree|bet
      |can\ help|recommend|suggest)\b
"""
_PATTERNS = {
    Trait.PERSONAL: _any_of(rf"\b(?:i\b(?!{_COURTESY}|\.)|my\b|we\b|our\b)"),
    Trait.PREFERENCE: _any_of(
        r"""
          \bi(?:'m|\ am|'d|'ve)?\ (?:\w+\ ){0,2}?
            (?:prefer|love|enjoy|adore|hate|dislike|detest|despise|loathe|avoid|refuse|rather
              |never|always|only|insist|value|cannot|can't|won't|will\ not|do\ not|don't
              |allergic|intolerant|vegan|vegetarian|afraid|fan\ of)\b
            (?!\ (?:to\ help|know|have|think|wait|the\ idea|that|how|your|it)\b)
        | \bi\ (?:really\ )?like\b(?!\ (?:the|that|how|your|it)\b)
        | \bi\ (?:have|follow|find|am|get)\b[^.?!\n]{0,60}
            \b(?:aversion|dislike|preference|allerg|intoleran|phobi|objection|diet|prefer|avoid)
        | \bmy\ (?:favou?rite|preference)
        | ^(?:please\ )?(?:always|never)\b | \bfrom\ now\ on\b
        """
    ),
    Trait.ASKS: _any_of(r"[?？]"),
    Trait.DATED: _any_of(
        r"""\b(?:yesterday|today|tonight|tomorrow|ago|recently|since
          |(?:last|next|this)\ (?:night|morning|week|weekend|month|year|summer|winter|spring|fall
            |autumn|(?:mon|tues?|wednes|thurs?|fri|satur|sun)(?:day)?)
          |january|february|march|april|june|july|august|september|october|november|december
          |may\ \d+|(?:19|20)\d\d|\w+\ (?:days|weeks|months|years))\b"""
    ),
}


def traits_of(text: str) -> Trait:
    opening = text[:READ_CHARS].lower().replace("’", "'")
    found = sum(trait for trait, pattern in _PATTERNS.items() if pattern.search(opening))
    return Trait(found + Trait.LONG * (len(text) > PASSAGE_CHARS))


def values_with(trait: Trait) -> list[int]:
    """Every value of the bits that has this one set: the index matches values, not bits."""
    return [bits for bits in range(2 ** len(Trait)) if bits & trait]


def is_question(traits: int) -> bool:
    """An essay that happens to hold a question mark is not one."""
    return traits & _ASKS_OR_LONG == _ASKS
