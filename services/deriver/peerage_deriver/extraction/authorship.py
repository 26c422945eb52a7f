"""Checks that a note comes from its peer's own words, and not from a paste or another speaker."""

from peerage_deriver.extraction.borrowed_words import distinctive_words, words_of, words_of_name
from peerage_deriver.extraction.names import Vocabulary, vocabulary_of
from peerage_deriver.extraction.notes import Note, NoteKind
from peerage_deriver.extraction.shown_notes import ShownNote
from peerage_deriver.extraction.window import Line, LineSource, Window
from peerage_deriver.sessions.turns import Turn
from peerage_domain.memory import Importance, Role
from peerage_domain.text.markers import is_memory_file

_OF_AN_ASSISTANT = NoteKind.COMMITMENT, NoteKind.LESSON
_COURTESY = distinctive_words("ok okay thanks thank hi hello hey bye please cool fine sorry")


def own_lines(note: Note, window: Window) -> list[Line]:
    """The cited sentences of the speaker that the note is filed under."""
    numbers = sorted({number for number in note.sentences if 1 <= number <= len(window.citable)})
    cited = [window.citable[number - 1] for number in numbers]
    if not cited:
        return []
    people = [line for line in cited if line.turn.role is Role.PERSON]
    speaker = _named_first(note.text, window) or (people or cited)[-1].turn
    own = [line for line in cited if line.turn.author == speaker.author]
    # A note rests on talk or on a document, never both. What it takes from the other is borrowed.
    own = [line for line in own if line.source is LineSource.SPEAKER] or own
    if speaker.role is Role.ASSISTANT and note.kind not in _OF_AN_ASSISTANT:
        return [line for line in own if is_memory_file(line.turn.content)]
    return own


def is_secondhand(note: Note, own: list[Line], replaced: list[ShownNote], window: Window) -> bool:
    """Whether its words point to a paste, a tool or another speaker more than to its author."""
    question = [line for answer in own for line in window.question_for(answer)]
    said = Vocabulary(" ".join(line.text for line in (*own, *question)))
    words = distinctive_words(note.text) - words_of_name(own[0].turn)
    shared = {word for word in words if said.has(word)}
    unspoken = [line for line in window.lines if line.source is not LineSource.SPEAKER]
    others = [line for line in window.before(own[-1]) if line.turn.author != own[0].turn.author]
    if shared:
        people = [line for line in others if line.turn.role is Role.PERSON]
        lent = (words - shared) & words_of([*unspoken, *people])
        # An assistant usually talks of the same things, so more overlap with its words is allowed.
        echoed = (words - shared) & words_of(others)
        return len(lent) > _most_lent(note, len(shared)) or len(echoed) > 2 * len(shared)
    foreign = vocabulary_of(" ".join(line.text for line in (*unspoken, *others)))
    at_stake = words.union(*(distinctive_words(old.belief.content) for old in replaced))
    at_stake -= words_of_name(own[0].turn)
    return any(map(foreign.has, at_stake)) or not (question or words_of(own) - _COURTESY)


def _most_lent(note: Note, own_words: int) -> int:
    """How many words a note may borrow. A vital note may borrow none, unless it is a lesson."""
    if note.kind is NoteKind.LESSON:
        return own_words
    always_served = note.importance is Importance.VITAL or note.kind is NoteKind.DIRECTIVE
    return 0 if always_served else own_words - 1


def may_be_prompted(own: list[Line], old: ShownNote, window: Window) -> bool:
    """Whether someone else's text may have talked the model into linking a note to this one."""
    author = own[0].turn
    others = [
        line
        for line in window.lines
        if line.source is not LineSource.SPEAKER or line.turn.author != author.author
    ]
    if any(
        line.source is not LineSource.SPEAKER or line.turn.role is Role.PERSON for line in others
    ):
        return True
    subject = distinctive_words(old.belief.content) - words_of_name(author)
    earlier = set(window.before(own[-1]))
    statements = (line for line in others if line in earlier and not line.text.endswith("?"))
    return bool(subject & words_of(statements)) and not subject & words_of(own)


def _named_first(text: str, window: Window) -> Turn | None:
    """The speaker whose id or display name opens the text."""
    opening = text.casefold()
    names = {
        name.casefold(): speaker
        for speaker in window.speakers
        for name in (speaker.display_name, speaker.author_name)
        if name
    }
    for name in sorted(names, key=len, reverse=True):
        if opening.startswith(name) and not opening[len(name) :][:1].isalnum():
            return names[name]
    return None
