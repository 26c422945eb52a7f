"""Writes the prompt for a window. What changes least comes first, for the provider's cache."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from peerage.v1.configuration_pb2 import Configuration
from peerage_deriver.extraction.notes import ATTRIBUTES, schema_for
from peerage_deriver.extraction.shown_notes import ShownNote
from peerage_deriver.extraction.window import Line, LineSource, Window
from peerage_deriver.reply_schemas import SPARE_TOKENS
from peerage_deriver.sessions.turns import Turn
from peerage_domain.configuration import instructions_for
from peerage_domain.text.markers import is_memory_file
from peerage_domain.text.words import one_line
from peerage_models.chat.model import Prompt
from peerage_models.prompts import load_prompt, with_guidance

OUTPUT_TOKENS_PER_SENTENCE = 120
MAX_OUTPUT_TOKENS = 16_000

_MARKS = {LineSource.PASTE: "pasted", LineSource.TOOL: "tool", LineSource.DOCUMENT: "document"}


def prompt_for(window: Window, shown: list[ShownNote], configuration: Configuration) -> Prompt:
    parts = [f"Speakers: {'; '.join(map(_introduced, window.speakers))}"]
    if shown:
        parts += ["", "Remembered:", *_remembered(window, shown)]
    parts += ["", "Conversation:", *_transcript(window)]
    sentences = len(window.citable)
    room = min(SPARE_TOKENS + OUTPUT_TOKENS_PER_SENTENCE * sentences, MAX_OUTPUT_TOKENS)
    schema = schema_for(sentences, remembered=bool(shown))
    return Prompt.of(instructions(configuration), "\n".join(parts), room, schema)


def instructions(configuration: Configuration) -> str:
    attributes = ", ".join(attributes_in(configuration))
    card = configuration.peer_card.custom_instructions
    guidance = [
        instructions_for(configuration, "reasoning"),
        card and f"On what is vital or belongs in the profile: {card}",
    ]
    return with_guidance(
        load_prompt("peerage_deriver", "extract").replace("{attributes}", attributes),
        instructions="\n".join(filter(None, guidance)),
        language=configuration.language,
    )


def attributes_in(configuration: Configuration) -> list[str]:
    return list(dict.fromkeys([*ATTRIBUTES, *slot_attributes(configuration)]))


def slot_attributes(configuration: Configuration) -> list[str]:
    return [one_line(slot.name).casefold() for slot in configuration.peer_card.slots]


def _introduced(speaker: Turn) -> str:
    named = f", called {_quoted(speaker.display_name)}" if speaker.display_name else ""
    return f"{speaker.author_name} ({speaker.role}{named})"


def _remembered(window: Window, shown: list[ShownNote]) -> Iterator[str]:
    names = {speaker.author: speaker.author_name for speaker in window.speakers}
    for number, note in enumerate(shown, start=1):
        name, text = names.get(note.about, ""), one_line(note.belief.content)
        told = text if text.casefold().startswith(name.casefold()) else f"{name}: {text}"
        yield f"M{number} ({note.belief.worded_at.date()}) {told}"


def _transcript(window: Window) -> Iterator[str]:
    """The speaker is named once a turn, and the date once a day."""
    numbers = {line: number for number, line in enumerate(window.citable, start=1)}
    last: Turn | None = None
    for line in window.lines:
        turn = line.turn
        if last is None or turn.said_at.date() != last.said_at.date():
            yield f"Date: {turn.said_at:%A} {turn.said_at.date()}, {turn.said_at.tzname()}"
        if turn is not last and is_memory_file(turn.content):
            yield f"({turn.author_name}'s own notes file)"
        number = f"[{numbers[line]}]" if line.citable else "[context]"
        speaker = "" if turn is last else f"{turn.author_name}: "
        yield f"{number} {speaker}{_written(line)}"
        last = turn


def _written(line: Line) -> str:
    mark = _MARKS.get(line.source)
    return f"({mark}) {_quoted(line.text)}" if mark else line.text


def _quoted(text: str) -> str:
    return json.dumps(one_line(text), ensure_ascii=False)


@dataclass(frozen=True, slots=True)
class PromptContents:
    """All that the model was given in one call."""

    window: Window
    shown: list[ShownNote]
    model: str
    attributes: list[str]
    # The model was told to write in another language than the speaker's may be.
    translated: bool = False

    def numbered(self, numbers: tuple[int, ...]) -> list[ShownNote]:
        return [self.shown[n - 1] for n in sorted(set(numbers)) if 1 <= n <= len(self.shown)]

    def entitled_observers(self) -> set[int]:
        """The observers who may know all of the prompt, and so any wording that came of it."""
        return self.window.witnesses.intersection(*(note.holders for note in self.shown))
