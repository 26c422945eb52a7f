"""Checks a model's note against its sources, and records all the text that it depends on."""

from dataclasses import dataclass, replace
from datetime import date

from peerage_deriver.extraction import authorship
from peerage_deriver.extraction.borrowed_words import (
    distinctive_words,
    lending_lines,
    lending_notes,
    words_of,
    words_of_name,
)
from peerage_deriver.extraction.fallback_excerpts import fallback_excerpt, in_own_words
from peerage_deriver.extraction.names import Vocabulary
from peerage_deriver.extraction.note_dates import day_in, event_day, state_expiry
from peerage_deriver.extraction.notes import Note, NoteKind
from peerage_deriver.extraction.prompt import PromptContents
from peerage_deriver.extraction.shown_notes import ShownNote
from peerage_deriver.extraction.specifics import specifics_are_found
from peerage_deriver.extraction.window import Line, LineSource, Window
from peerage_deriver.memory.beliefs import MAX_STATEMENT_CHARS, sessions_behind
from peerage_deriver.memory.drafts import ConclusionDraft, ConclusionStatement
from peerage_deriver.memory.expiry import day_spoken_of
from peerage_deriver.reconciliation.rules import Relation
from peerage_domain.memory import Ending, Importance, Kind, Level, Origin

CONFIDENCE = 0.9
MAX_PREMISES = 6

_ENDINGS = {NoteKind.ENDING: Ending.OVER, NoteKind.FORGET: Ending.FORGET}
_KINDS = {
    NoteKind.STATE: Kind.FACT,
    NoteKind.COMMITMENT: Kind.EVENT,
    NoteKind.ENDING: Kind.EVENT,
    NoteKind.FORGET: Kind.EVENT,
}


@dataclass(frozen=True, slots=True)
class GroundedNote:
    draft: ConclusionDraft
    # Excerpts of its sentences, for readers who may not see what it borrowed, or if that is erased.
    fallback_excerpts: list[ConclusionDraft]
    # How it relates to the shown notes, by conclusion.
    links: dict[int, Relation]
    # The shown notes whose relation to it must first be confirmed by reconciliation.
    rivals: list[int]


def ground(note: Note, contents: PromptContents) -> GroundedNote | None:
    """Returns None if the note is refused, because its sources do not support it."""
    window = contents.window
    own = authorship.own_lines(note, window)
    if not own or not 0 < len(note.text) <= MAX_STATEMENT_CHARS:
        return None
    links = _links(note, own[0].turn.author, contents)
    replaced = [old for old, relation in links.items() if relation is Relation.REPLACES]
    if authorship.is_secondhand(note, own, replaced, window):
        if note.kind is not NoteKind.LESSON or not distinctive_words(note.text) & words_of(own):
            return None
        # A lesson that is mostly a tool's words can be found by search, but is not vital.
        statement = replace(_statement(note, own, contents), importance=Importance.ORDINARY)
        links, replaced = {}, []
    else:
        statement = _statement(note, own, contents)
    premises = _premises(note, own, replaced, contents)
    if not specifics_are_found(note, statement, own, [*premises, *links], contents):
        return None
    draft = _draft_of(note, statement, own, premises, contents)
    fallback_excerpts = [fallback_excerpt([line], window) for line in own]
    if _must_keep_own_words(note, draft, own, premises, replaced, contents):
        undated = _statement(replace(note, day=None), own, contents)
        judged = replace(statement, event_date=undated.event_date, expires_at=undated.expires_at)
        draft, fallback_excerpts = in_own_words(judged, own, window), []
    borrows = draft.lenders or any(span.borrowed for span in draft.spans)
    doubted = [old for old in links if authorship.may_be_prompted(own, old, window)]
    return GroundedNote(
        draft,
        fallback_excerpts if borrows else [],
        {old.belief.conclusion: relation for old, relation in links.items() if old not in doubted},
        [old.belief.conclusion for old in doubted],
    )


def _links(note: Note, author: int, contents: PromptContents) -> dict[ShownNote, Relation]:
    """The shown notes about its own author that this one repeats, contradicts or replaces."""
    given = (
        (Relation.SAME, note.repeats),
        (Relation.CONTRADICTS, note.conflicts),
        (Relation.REPLACES, note.replaces),
    )
    found = {old: relation for relation, numbers in given for old in contents.numbered(numbers)}
    return {old: relation for old, relation in found.items() if old.about == author}


def _statement(note: Note, own: list[Line], contents: PromptContents) -> ConclusionStatement:
    kind, ending = _KINDS.get(note.kind) or Kind(note.kind), _ENDINGS.get(note.kind)
    importance = Importance.VITAL if kind.is_guidance else note.importance
    if own[0].source is LineSource.DOCUMENT:
        kind, importance = Kind.FACT if kind.is_guidance else kind, Importance.ORDINARY
    # A thing to do is short-lived too, but it is over when it is done, not when time has passed.
    passing = note.kind is NoteKind.STATE and note.attribute not in ("task", "goal")
    expiry = state_expiry(note, own) if passing else None
    return ConclusionStatement(
        content=note.text,
        level=Level.EXPLICIT,
        kind=kind,
        importance=Importance.ORDINARY if ending else importance,
        confidence=CONFIDENCE,
        origin=Origin.MODEL,
        model=contents.model,
        event_date=event_day(note, own) if kind is Kind.EVENT and not ending else None,
        expires_at=max(line.turn.said_at for line in own) if ending else expiry,
        attribute=note.attribute if note.attribute in contents.attributes else "",
        ending=ending,
    )


def _premises(
    note: Note, own: list[Line], replaced: list[ShownNote], contents: PromptContents
) -> list[ShownNote]:
    """The shown notes that it says it used, and any others from which it took words."""
    cited = [old for old in contents.numbered(note.uses) if old not in replaced]
    words = set(distinctive_words(f"{note.text} {note.project}")) - _known(
        own, cited, contents.window
    )
    premises = cited + lending_notes(words, note.text, contents.shown, replaced)
    if note.day and note.day not in (own[-1].turn.said_at.date(), day_in(own)):
        premises += [old for old in contents.shown if _mentions_day(old, note.day)]
    return list(dict.fromkeys(premises))


def _mentions_day(old: ShownNote, day: date) -> bool:
    belief = old.belief
    return day in (belief.event_date, day_spoken_of(belief.content, belief.worded_at))


def _known(own: list[Line], premises: list[ShownNote], window: Window) -> set[str]:
    borrowed = (distinctive_words(premise.belief.content) for premise in premises)
    return words_of(window.lines).union(words_of_name(own[0].turn), *borrowed)


def _draft_of(
    note: Note,
    statement: ConclusionStatement,
    own: list[Line],
    premises: list[ShownNote],
    contents: PromptContents,
) -> ConclusionDraft:
    window = contents.window
    statement = _labelled(note, statement, _known(own, premises, window), contents)
    own_attribute = "" if statement.attribute in contents.attributes else statement.attribute
    fields = note.text, statement.project, own_attribute, *statement.entities, *statement.cues
    words = set(distinctive_words(" ".join(fields))) - words_of_name(own[0].turn)
    # A bare "yes" owes its meaning to the question, in whatever words the model put it.
    lenders = window.question_for(own[0])[-1:] if words - words_of(own) else []
    lenders += lending_lines(words, own, window)
    if contents.translated:
        # Words cannot show what a translation used, so it depends on every turn that the model saw.
        lenders += {line.turn.key: line for line in window.lines if line not in own}.values()
    borrowed = [replace(line.span, borrowed=True) for line in dict.fromkeys(lenders)]
    draft = ConclusionDraft.from_spans(statement, [*(line.span for line in own), *borrowed])
    return replace(
        draft,
        # A read of the past must not get words that were borrowed from later in the window.
        said_at=max(span.turn.said_at for span in draft.spans),
        sessions=sessions_behind([premise.belief for premise in premises], draft.sessions),
        lenders=tuple(premise.belief.conclusion for premise in premises),
    )


def _labelled(
    note: Note, statement: ConclusionStatement, known: set[str], contents: PromptContents
) -> ConclusionStatement:
    """Adds the note's labels, but drops any that uses a word from an unrelated shown note."""
    remembered = (distinctive_words(old.belief.content) for old in contents.shown)
    foreign = set[str]().union(*remembered) - known
    text = Vocabulary(note.text)

    def is_clean(label: str) -> bool:
        return not distinctive_words(label) & foreign

    # The note's text counts too, since it has been checked and may correct a typo in the name.
    named = distinctive_words(note.project) <= known | distinctive_words(note.text)
    return replace(
        statement,
        attribute=statement.attribute or (note.attribute if is_clean(note.attribute) else ""),
        entities=tuple(name for name in note.entities if is_clean(name) and text.has_name(name)),
        project=note.project if named else "",
        cues=() if statement.ending else tuple(filter(is_clean, note.cues)),
    )


def _must_keep_own_words(
    note: Note,
    draft: ConclusionDraft,
    own: list[Line],
    premises: list[ShownNote],
    replaced: list[ShownNote],
    contents: PromptContents,
) -> bool:
    """Whether the model's wording could leak something, so that an excerpt must replace it."""
    if len(premises) > MAX_PREMISES or not set(draft.audience) <= contents.entitled_observers():
        return True
    outdated = [premise for premise in premises if premise in replaced]
    # An event, such as a pet's death, is about the very thing that it ends.
    if not outdated or note.kind is NoteKind.EVENT:
        return False
    # It must not repeat a name or a number from the conclusion that it replaces.
    others = [premise for premise in premises if premise not in replaced]
    retires_only = draft.statement.ending is not None
    return retires_only or not specifics_are_found(note, draft.statement, own, others, contents)
