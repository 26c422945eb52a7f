"""Distinguishes an English pleasantry from a sentence that could answer a question."""

import re

from peerage_domain.text.words import content_words

# A sentence that opens with "thanks" or "sure" and is longer than this has more to say.
_PLEASANTRY_WORDS = 3

_EMPTY_WORDS = content_words(
    """hi hello hey please gladly im ive dont really think know like love want need get got go going
    gonna try thing things much lot one well good great sure right okay ok yes yeah still already
    definitely feel say said make made way bit agree see look forward excited happy thanks thank
    haha lol won didn haven"""
)
_PLEASANTRY = re.compile(
    r"""(?:thanks?|thx|cheers|sorry|congrat\w+|welcome|(?:good)?bye|sure|certainly|absolutely
    | of\ course | no\ (?:problem|worries) | good\ (?:morning|afternoon|evening|night|luck|idea)
    | (?:good|great|nice|happy|lovely)\ (?:to|question) | glad | hope(?:fully)? | got\ it | noted
    | sounds | feel\ free | here(?:'s|\ is|\ are) | see\ you | can't\ wait | never\ ?mind | your?
    | my\ (?:bad|pleasure|apologies|mistake)
    | (?:i'?m|i\ am)\ (?:so\ |really\ )?(?:sorry|glad|here|fine|happy\ to|doing\ well)
    | i(?:'d)?\ (?:hope|understand|apologi[sz]e|agree|appreciate|be\ (?:happy|glad)))\b""",
    re.I | re.X,
)


def is_small_talk(sentence: str) -> bool:
    words = content_words(sentence) - _EMPTY_WORDS
    opens_politely = _PLEASANTRY.match(sentence.replace("’", "'"))
    return not words or (len(words) <= _PLEASANTRY_WORDS and bool(opens_politely))
