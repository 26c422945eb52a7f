"""Asks a model for the notes on a window, and keeps those that are grounded."""

import asyncio
from dataclasses import dataclass

from peerage.v1.configuration_pb2 import Configuration
from peerage_deriver.extraction.grounding import Grounded, Grounds, ground
from peerage_deriver.extraction.notes import NOTES_PER_SENTENCE, Note, notes_in
from peerage_deriver.extraction.prompt import attributes_in, prompt_for
from peerage_deriver.extraction.shown_notes import Remembered
from peerage_deriver.extraction.window import Line, Window
from peerage_deriver.reply_limit import FittedModel
from peerage_domain.text.markers import is_memory_file
from peerage_models.chat.model import PromptTooLong, read_json
from peerage_runtime.offload import offload_reading


@dataclass(frozen=True, slots=True)
class Extraction:
    """What came of one call."""

    notes: list[Grounded]
    shown: list[Remembered]
    # The sentences that the model has dealt with, by a note or by passing over them.
    settled: list[Line]
    # The sentences that any note cites, refused or not.
    cited: list[Line]
    # Those that a refused note cites.
    spared: list[Line]
    offered: int
    ungrounded: int
    model: str


class Extractor:
    def __init__(self, model: FittedModel) -> None:
        self._model = model

    async def extract(
        self, window: Window, remembered: list[Remembered], configuration: Configuration
    ) -> list[Extraction]:
        """`remembered` is most worth showing first."""
        if not window.citable:
            return []
        halves = window.halves()
        try:
            divisible = bool(halves or remembered)
            return [await self._ask(window, remembered, configuration, divisible=divisible)]
        except PromptTooLong:
            if not divisible:
                raise
        fewer = remembered[: len(remembered) // 2]
        parts = halves or [window]
        return [done for part in parts for done in await self.extract(part, fewer, configuration)]

    async def _ask(
        self,
        window: Window,
        remembered: list[Remembered],
        configuration: Configuration,
        *,
        divisible: bool,
    ) -> Extraction:
        shown = sorted(remembered, key=lambda note: (note.belief.worded_at, note.belief.content))
        prompt = prompt_for(window, shown, configuration)
        reply = await self._model.complete(prompt, divisible=divisible)
        notes = await offload_reading(len(reply.text), read_json, reply, notes_in)
        offered = notes[: NOTES_PER_SENTENCE * len(window.citable)]
        translated = bool(configuration.language)
        grounds = Grounds(window, shown, reply.model, attributes_in(configuration), translated)
        checked = await asyncio.to_thread(lambda: [ground(note, grounds) for note in offered])
        refused = [note for note, kept in zip(offered, checked, strict=True) if kept is None]
        notes = [note for note in checked if note and note.finding.audience]
        # A sentence whose note was refused stays as it was said, and so does a notes file.
        spared = _cited(window, refused)
        talk = (line for line in window.citable if not is_memory_file(line.turn.content))
        settled = [line for line in talk if line not in spared]
        cited = _cited(window, offered)
        return Extraction(
            notes, shown, settled, cited, spared, len(offered), len(refused), reply.model
        )


def _cited(window: Window, notes: list[Note]) -> list[Line]:
    numbers = {number for note in notes for number in note.sentences}
    return [line for number, line in enumerate(window.citable, start=1) if number in numbers]
