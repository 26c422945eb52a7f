"""Grounded or dropped: checks a model's note, and works out all that it rests on."""

import re
from dataclasses import dataclass, replace
from datetime import date

from peerage_deriver.excerpts.answers import with_question
from peerage_deriver.extraction import authorship
from peerage_deriver.extraction.names import Vocabulary, names_in, vocabulary_of
from peerage_deriver.extraction.note_dates import day_in, event_day, plausible, state_expiry
from peerage_deriver.extraction.notes import Note, NoteKind
from peerage_deriver.extraction.numbers import numbers_are_found
from peerage_deriver.extraction.premises import (
    lending_lines,
    lending_notes,
    telling_words,
    words_of,
)
from peerage_deriver.extraction.shown_notes import Remembered
from peerage_deriver.extraction.window import Line, Voice, Window
from peerage_deriver.memory.beliefs import MAX_STATEMENT_CHARS, sessions_behind
from peerage_deriver.memory.drafts import ConclusionDraft, ConclusionStatement
from peerage_deriver.memory.expiry import day_spoken_of
from peerage_deriver.reconciliation.rules import Verdict
from peerage_domain.memory import Ending, Importance, Kind, Level, Origin

CONFIDENCE = 0.9
STAND_IN_CONFIDENCE = 0.6
MAX_PREMISES = 6

_ENDINGS = {NoteKind.ENDING: Ending.OVER, NoteKind.FORGET: Ending.FORGET}
_KINDS = {
    NoteKind.STATE: Kind.FACT,
    NoteKind.COMMITMENT: Kind.EVENT,
    NoteKind.ENDING: Kind.EVENT,
    NoteKind.FORGET: Kind.EVENT,
}
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")


@dataclass(frozen=True, slots=True)
class Grounded:
    finding: ConclusionDraft
    # Its own sentences, for a reader who may not see, or after the loss of, what it borrowed.
    stand_ins: list[ConclusionDraft]
    # How it bears on remembered conclusions.
    links: dict[int, Verdict]
    # Those that it is said to bear on, where a second call must confirm that.
    rivals: list[int]


@dataclass(frozen=True, slots=True)
class Grounds:
    """All that the model was given in one call."""

    window: Window
    shown: list[Remembered]
    model: str
    attributes: list[str]
    # The model was told to write in another language than the speaker's may be.
    translated: bool = False

    def numbered(self, numbers: tuple[int, ...]) -> list[Remembered]:
        return [self.shown[n - 1] for n in sorted(set(numbers)) if 1 <= n <= len(self.shown)]

    def privy(self) -> set[int]:
        """Those who know all of it, and so may be given any wording that came of it."""
        return self.window.witnesses.intersection(*(note.holders for note in self.shown))


def ground(note: Note, grounds: Grounds) -> Grounded | None:
    window = grounds.window
    own = authorship.own_lines(note, window)
    if not own or not 0 < len(note.text) <= MAX_STATEMENT_CHARS:
        return None
    links = _links(note, own[0].turn.author, grounds)
    replaced = [old for old, verdict in links.items() if verdict is Verdict.REPLACES]
    if authorship.is_secondhand(note, own, replaced, window):
        if note.kind is not NoteKind.LESSON or not telling_words(note.text) & words_of(own):
            return None
        # A lesson that is mostly a tool's words can be found, but is no standing guidance.
        statement = replace(_statement(note, own, grounds), importance=Importance.ORDINARY)
        links, replaced = {}, []
    else:
        statement = _statement(note, own, grounds)
    premises = _premises(note, own, replaced, grounds)
    if not _specifics_are_found(note, statement, own, [*premises, *links], grounds):
        return None
    finding = _worded(note, statement, own, premises, grounds)
    stand_ins = [_stand_in([line], window) for line in own]
    if _must_not_be_worded(note, finding, own, premises, replaced, grounds):
        undated = _statement(replace(note, day=None), own, grounds)
        judged = replace(statement, event_date=undated.event_date, expires_at=undated.expires_at)
        finding, stand_ins = _in_own_words(judged, own, window), []
    borrows = finding.lenders or any(span.borrowed for span in finding.spans)
    doubted = [old for old in links if authorship.may_be_prompted(own, old, window)]
    return Grounded(
        finding,
        stand_ins if borrows else [],
        {old.belief.conclusion: verdict for old, verdict in links.items() if old not in doubted},
        [old.belief.conclusion for old in doubted],
    )


def _links(note: Note, author: int, grounds: Grounds) -> dict[Remembered, Verdict]:
    """A note bears only on what is remembered of its own author."""
    given = (
        (Verdict.SAME, note.repeats),
        (Verdict.CONTRADICTS, note.conflicts),
        (Verdict.REPLACES, note.replaces),
    )
    found = {old: verdict for verdict, numbers in given for old in grounds.numbered(numbers)}
    return {old: verdict for old, verdict in found.items() if old.about == author}


def _statement(note: Note, own: list[Line], grounds: Grounds) -> ConclusionStatement:
    kind, ending = _KINDS.get(note.kind) or Kind(note.kind), _ENDINGS.get(note.kind)
    guides = kind in (Kind.DIRECTIVE, Kind.LESSON)
    importance = Importance.VITAL if guides else note.importance
    if own[0].voice is Voice.DOCUMENT:
        kind, importance = Kind.FACT if guides else kind, Importance.ORDINARY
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
        model=grounds.model,
        event_date=event_day(note, own) if kind is Kind.EVENT and not ending else None,
        expires_at=max(line.turn.said_at for line in own) if ending else expiry,
        attribute=note.attribute if note.attribute in grounds.attributes else "",
        ending=ending,
    )


def _premises(
    note: Note, own: list[Line], replaced: list[Remembered], grounds: Grounds
) -> list[Remembered]:
    """The remembered notes that it says it used, and those whose words it has in any case."""
    cited = [old for old in grounds.numbered(note.uses) if old not in replaced]
    words = set(telling_words(f"{note.text} {note.project}")) - _known(own, cited, grounds.window)
    premises = cited + lending_notes(words, note.text, grounds.shown, replaced)
    if note.day and note.day not in (own[-1].turn.said_at.date(), day_in(own)):
        premises += [old for old in grounds.shown if _tells_of(old, note.day)]
    return list(dict.fromkeys(premises))


def _tells_of(old: Remembered, day: date) -> bool:
    belief = old.belief
    return day in (belief.event_date, day_spoken_of(belief.content, belief.worded_at))


def _known(own: list[Line], premises: list[Remembered], window: Window) -> set[str]:
    borrowed = (telling_words(premise.belief.content) for premise in premises)
    return words_of(window.lines).union(authorship.words_of_name(own[0].turn), *borrowed)


def _specifics_are_found(
    note: Note,
    statement: ConclusionStatement,
    own: list[Line],
    premises: list[Remembered],
    grounds: Grounds,
) -> bool:
    window, author = grounds.window, own[0].turn
    near = [*own, *(line for answer in own for line in window.question_for(answer))]
    if note.kind is NoteKind.LESSON:
        near += window.before(own[-1])
    given = [line.text for line in near] + [premise.belief.content for premise in premises]
    given += [f"{speaker.author_name} {speaker.display_name}" for speaker in window.speakers]
    # "She" may have been named a few sentences earlier.
    spoken = [
        line.text
        for line in window.lines
        if line.turn.author == author.author and line.voice is own[0].voice
    ]
    source = " ".join(given)
    names = names_in(note.text, note.entities, " ".join(spoken))
    if grounds.translated:
        names = [name for name in names if _shares_a_script(name, own)]
    texts = vocabulary_of(source), vocabulary_of(" ".join(spoken))
    named = all(
        any(text.has_name(name) for text in texts)
        # A first name may come from one place, and the surname from another.
        or all(any(text.has_name(part) for text in texts) for part in name.split())
        for name in names
    )
    return named and numbers_are_found(_without_dates(note, statement, own), source)


def _shares_a_script(name: str, own: list[Line]) -> bool:
    letters = [letter for line in own for letter in line.text if letter.isalpha()]
    return 2 * sum(ord(letter) >> 9 == ord(name[0]) >> 9 for letter in letters) > len(letters)


def _without_dates(note: Note, statement: ConclusionStatement, own: list[Line]) -> str:
    """A note may write "next Friday" or "today" out, with its own day or the message's."""
    today = own[-1].turn.said_at.date()
    days = {day for day in (today, statement.event_date, plausible(note.day, own)) if day}
    text = _DATE.sub(lambda found: "" if found[0] in map(str, days) else found[0], note.text)
    years = "|".join(map(str, range(today.year - 1, today.year + 2)))
    text, with_year = re.subn(rf"\b(?:{years})\b(?![-.,]\d)", "", text)
    for day in days:
        if with_year or note.day or f"{day:%b}".casefold() in text.casefold():
            alone = rf"(?<![\d.,$€£]){day.day}(?:st|nd|rd|th|er)?\b(?![.,]\d)"
            text = re.sub(alone, "", text, count=1)
    return text


def _worded(
    note: Note,
    statement: ConclusionStatement,
    own: list[Line],
    premises: list[Remembered],
    grounds: Grounds,
) -> ConclusionDraft:
    window = grounds.window
    statement = _labelled(note, statement, _known(own, premises, window), grounds)
    own_attribute = "" if statement.attribute in grounds.attributes else statement.attribute
    fields = note.text, statement.project, own_attribute, *statement.entities, *statement.cues
    words = set(telling_words(" ".join(fields))) - authorship.words_of_name(own[0].turn)
    # A bare "yes" owes its meaning to the question, in whatever words the model put it.
    lenders = window.question_for(own[0])[-1:] if words - words_of(own) else []
    lenders += lending_lines(words, own, window)
    if grounds.translated:
        # No word shows what a translation drew on, so it rests on all that the model saw.
        lenders += {line.turn.key: line for line in window.lines if line not in own}.values()
    borrowed = [replace(line.span, borrowed=True) for line in dict.fromkeys(lenders)]
    finding = ConclusionDraft.from_spans(statement, [*(line.span for line in own), *borrowed])
    return replace(
        finding,
        # A read of the past must not get words that were borrowed from later in the window.
        said_at=max(span.turn.said_at for span in finding.spans),
        sessions=sessions_behind([premise.belief for premise in premises], finding.sessions),
        lenders=tuple(premise.belief.conclusion for premise in premises),
    )


def _labelled(
    note: Note, statement: ConclusionStatement, known: set[str], grounds: Grounds
) -> ConclusionStatement:
    """A label is not worth a premise, so one with another remembered note's word is left out."""
    remembered = (telling_words(old.belief.content) for old in grounds.shown)
    foreign = set[str]().union(*remembered) - known
    text = Vocabulary(note.text)

    def is_clean(label: str) -> bool:
        return not telling_words(label) & foreign

    # The text has been checked, and may have mended a typo in the name.
    named = telling_words(note.project) <= known | telling_words(note.text)
    return replace(
        statement,
        attribute=statement.attribute or (note.attribute if is_clean(note.attribute) else ""),
        entities=tuple(name for name in note.entities if is_clean(name) and text.has_name(name)),
        project=note.project if named else "",
        cues=() if statement.ending else tuple(filter(is_clean, note.cues)),
    )


def _must_not_be_worded(
    note: Note,
    finding: ConclusionDraft,
    own: list[Line],
    premises: list[Remembered],
    replaced: list[Remembered],
    grounds: Grounds,
) -> bool:
    if len(premises) > MAX_PREMISES or not set(finding.audience) <= grounds.privy():
        return True
    outdated = [premise for premise in premises if premise in replaced]
    # An event, such as a pet's death, is about the very thing that it ends.
    if not outdated or note.kind is NoteKind.EVENT:
        return False
    # It must not keep alive a name or a number of the very thing that it retires.
    others = [premise for premise in premises if premise not in replaced]
    retires_only = finding.statement.ending is not None
    return retires_only or not _specifics_are_found(note, finding.statement, own, others, grounds)


def _in_own_words(
    statement: ConclusionStatement, own: list[Line], window: Window
) -> ConclusionDraft:
    """The model's judgement of the sentences, with none of its wording."""
    said = _stand_in(own, window)
    judged = replace(statement, content=said.statement.content, origin=Origin.VERBATIM, model="")
    return replace(said, statement=judged)


def _stand_in(own: list[Line], window: Window) -> ConclusionDraft:
    text, spans = " ".join(line.text for line in own), [line.span for line in own]
    asked = [line for line in window.question_for(own[0]) if line.text[-1] in "?？؟"]
    if asked and set(own[0].turn.audience) <= set(asked[-1].turn.witnesses):
        text = with_question(asked[-1].text, text)
        spans.append(replace(asked[-1].span, borrowed=True))
    statement = ConclusionStatement(
        text, Level.EXPLICIT, Kind.FACT, Importance.ORDINARY, STAND_IN_CONFIDENCE, Origin.VERBATIM
    )
    return ConclusionDraft.from_spans(statement, spans)
