"""Detects evidence in another language than the question, since search may miss more of it."""

import re

from peerage_dialectic.evidence.evidence_set import EvidenceSet
from peerage_domain.text.words import FUNCTION_WORDS

# One stray line, such as a quotation, is not worth a call to the model.
LEAST_SHARE = 0.1

_WORD = re.compile(r"[^\W\d_]+")
_OTHER_SCRIPT = re.compile("[\u0370-\u1dff\u3040-\ud7af]")
# The commonest words of other languages that are written in Latin letters.
_OTHER_WORDS = frozenset(
    """el la los las un una es está estoy soy tiene tengo mi su que qué de del en con por para y se
    al cómo dónde cuál um uma é não meu minha eu tem com em na da os le les une est suis je mon ma
    et des du au pas il di che sono ho mio mia è per ich ist bin hat habe der das ein eine und nicht
    mein meine mit zu auf wie wo für ik het een van niet mijn jag och är det att jeg og er ikke nie
    się jest jestem mam bir ve bu için saya dan yang tidak tôi là của và""".split()  # noqa: SIM905
)
_SHARED_WORDS = frozenset("a am an as d do he in m me no on s so t was will".split())  # noqa: SIM905


def in_another_language(evidence: EvidenceSet, query: str) -> frozenset[int]:
    """The numbers of such entries. It only distinguishes English from all other languages."""
    side = -1 if _foreignness(query) > 0 else 1
    others = frozenset(e.number for e in evidence.entries if side * _foreignness(e.text) > 1)
    return others if len(others) >= LEAST_SHARE * len(evidence.entries) else frozenset()


def _foreignness(text: str) -> int:
    """The signs of another language, less those of English."""
    words = set(_WORD.findall(text.lower())) - _SHARED_WORDS
    other_letters = len(_OTHER_SCRIPT.findall(text))
    return len(words & _OTHER_WORDS) + other_letters // 3 - len(words & FUNCTION_WORDS)
