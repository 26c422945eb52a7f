"""Keeps a speaker's own sentences for observers who may not be given a note's wording."""

from dataclasses import replace

from peerage_deriver.excerpts.short_answers import with_question
from peerage_deriver.extraction.window import Line, Window
from peerage_deriver.memory.drafts import ConclusionDraft, ConclusionStatement
from peerage_domain.memory import Importance, Kind, Level, Origin

STAND_IN_CONFIDENCE = 0.6


def in_own_words(
    statement: ConclusionStatement, own: list[Line], window: Window
) -> ConclusionDraft:
    """An excerpt with the kind and importance that the model chose, but none of its wording."""
    said = fallback_excerpt(own, window)
    judged = replace(statement, content=said.statement.content, origin=Origin.VERBATIM, model="")
    return replace(said, statement=judged)


def fallback_excerpt(own: list[Line], window: Window) -> ConclusionDraft:
    text, spans = " ".join(line.text for line in own), [line.span for line in own]
    asked = [line for line in window.question_for(own[0]) if line.text[-1] in "?？؟"]
    if asked and set(own[0].turn.audience) <= set(asked[-1].turn.witnesses):
        text = with_question(asked[-1].text, text)
        spans.append(replace(asked[-1].span, borrowed=True))
    statement = ConclusionStatement(
        text, Level.EXPLICIT, Kind.FACT, Importance.ORDINARY, STAND_IN_CONFIDENCE, Origin.VERBATIM
    )
    return ConclusionDraft.from_spans(statement, spans)
