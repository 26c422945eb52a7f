"""Asks a model for the notes on a window, and keeps those that are grounded."""

from dataclasses import dataclass

from peerage.v1.configuration_pb2 import Configuration
from peerage_deriver.extraction.grounding import GroundedNote, ground
from peerage_deriver.extraction.notes import NOTES_PER_SENTENCE, Note, notes_in
from peerage_deriver.extraction.prompt import PromptContents, attributes_in, prompt_for
from peerage_deriver.extraction.shown_notes import ShownNote
from peerage_deriver.extraction.window import Line, Window
from peerage_deriver.reply_limit import ReplyLimiter
from peerage_domain.text.markers import is_memory_file
from peerage_models.chat.model import PromptTooLong
from peerage_runtime.offload import in_own_thread


@dataclass(frozen=True, slots=True)
class Extraction:
    """The result of one model call."""

    notes: list[GroundedNote]
    shown: list[ShownNote]
    # The sentences that the model has handled, by writing a note or by choosing not to.
    handled: list[Line]
    # The sentences that any note cites, refused or not.
    cited: list[Line]
    # The sentences that a refused note cites.
    cited_by_refused: list[Line]
    offered: int
    ungrounded: int
    model: str


class Extractor:
    def __init__(self, model: ReplyLimiter) -> None:
        self._model = model

    async def extract(
        self, window: Window, remembered: list[ShownNote], configuration: Configuration
    ) -> list[Extraction]:
        """Splits the window if the prompt is too long. `remembered` is in order of priority."""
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
        remembered: list[ShownNote],
        configuration: Configuration,
        *,
        divisible: bool,
    ) -> Extraction:
        shown = sorted(remembered, key=lambda note: (note.belief.worded_at, note.belief.content))
        prompt = prompt_for(window, shown, configuration)
        notes, model = await self._model.complete_json(prompt, notes_in, divisible=divisible)
        offered = notes[: NOTES_PER_SENTENCE * len(window.citable)]
        translated = bool(configuration.language)
        contents = PromptContents(window, shown, model, attributes_in(configuration), translated)
        checked = await in_own_thread(lambda: [ground(note, contents) for note in offered])
        refused = [note for note, kept in zip(offered, checked, strict=True) if kept is None]
        grounded = [note for note in checked if note and note.draft.audience]
        # Excerpts are kept for a sentence whose note was refused, and for a memory file.
        cited_by_refused = _cited(window, refused)
        talk = (line for line in window.citable if not is_memory_file(line.turn.content))
        handled = [line for line in talk if line not in cited_by_refused]
        cited = _cited(window, offered)
        return Extraction(
            grounded, shown, handled, cited, cited_by_refused, len(offered), len(refused), model
        )


def _cited(window: Window, notes: list[Note]) -> list[Line]:
    numbers = {number for note in notes for number in note.sentences}
    return [line for number, line in enumerate(window.citable, start=1) if number in numbers]
