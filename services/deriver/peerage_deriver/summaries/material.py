"""What one summary is made from, and how it is written with no model."""

import asyncio
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import reduce

from peerage_deriver.extraction.window import leading_turns
from peerage_deriver.sessions import tool_lines
from peerage_deriver.sessions.own_words import machine_notes, own_sentences
from peerage_deriver.sessions.threads import Thread
from peerage_deriver.sessions.turns import MessageKind, Turn
from peerage_deriver.summaries import extracts, outlines
from peerage_deriver.summaries.retractions import without_withdrawn
from peerage_domain.text.markers import is_memory_file
from peerage_domain.text.words import one_line
from peerage_models.tokens import count_tokens
from peerage_store.erasure.inputs import SummaryRead
from peerage_store.statements import Pool, Row

# Under backlog, one call covers this much.
TOKENS_PER_STEP = 6000
TURNS_PER_STEP = 500
SENTENCES_PER_LINE = 5


@dataclass(frozen=True, slots=True)
class Digest:
    """A summary of a session from its start. The default one covers nothing."""

    content: str = ""
    model: str = ""
    long: bool = False
    structured: bool = False
    last_position: int = 0
    last_message_id: str = ""
    last_said_at: datetime | None = None
    # The peers who were present for every input.
    witnesses: frozenset[int] | None = None

    @classmethod
    def read(cls, thread: Thread, row: Row | None) -> "Digest":
        """A stored summary, which is added to the thread's inputs."""
        if row is None:
            return cls()
        thread.inputs.summaries.add(
            SummaryRead(thread.key, row["last_position"], row["created_at"])
        )
        thread.inputs.peers.update(row["witnesses"])
        form = row["content"], row["model"], row["long"], row["structured"]
        ending = row["last_position"], row["last_message_id"], row["last_said_at"]
        return cls(*form, *ending, frozenset(row["witnesses"]))


@dataclass(frozen=True, slots=True)
class Material:
    """The previous summary and what is new: turns for a short one, short ones for a long one."""

    previous: Digest
    structured: bool
    turns: list[Turn] = field(default_factory=list)
    shorts: list[Digest] = field(default_factory=list)
    ignore_patterns: tuple[str, ...] = ()
    # A model reads the turns up to this position as extracts.
    skim_through: int = 0

    @classmethod
    async def after(
        cls, pool: Pool, thread: Thread, previous: Digest, through: int, *, structured: bool
    ) -> "Material | None":
        backlog = await thread.turns(
            pool, after=previous.last_position, through=through, limit=TURNS_PER_STEP
        )
        if not backlog:
            return None
        ignored = tuple(thread.configuration().ignore_patterns)
        turns = await without_withdrawn(pool, thread.key, leading_turns(backlog, TOKENS_PER_STEP))
        thread.note_inputs(turns)
        return cls(previous, structured, turns, ignore_patterns=ignored)

    def skimming(self, *, through: int) -> "Material":
        """Little of a backlog's older part survives in prose, so its extracts are enough.

        Structured notes must copy details exactly, and are always written from the whole text.
        """
        tokens = sum(turn.token_count for turn in self.turns if turn.position <= through)
        worthwhile = tokens > extracts.SHORT_TOKENS and not self.structured
        return replace(self, skim_through=through) if worthwhile else self

    @property
    def max_tokens(self) -> int:
        if self.shorts:
            return extracts.LONG_TOKENS
        return extracts.STRUCTURED_TOKENS if self.structured else extracts.SHORT_TOKENS

    def lines(self) -> list[str]:
        """What a model reads."""
        if self.shorts:
            lines = [line for short in self.shorts for line in short.content.splitlines() if line]
            return lines if self.structured else list(dict.fromkeys(lines))
        return [line for turn in self._talk() for line in self._lines_of(turn)]

    async def extracted(self) -> Digest:
        return await asyncio.to_thread(self._extracted)

    def _extracted(self) -> Digest:
        so_far = self.previous.content
        if self.structured:
            held = (outlines.outline_of(digest.content) for digest in (self.previous, *self.shorts))
            outline = reduce(outlines.merged, held)
            outline = outlines.extended(outline, self._talk(), self.ignore_patterns)
            return self.digest(outlines.render(outline, self.max_tokens, count_tokens), "")
        new = self.lines() if self.shorts else extracts.lines_of(self._talk(), self.ignore_patterns)
        return self.digest(extracts.fold(_flat(so_far), new, self.max_tokens, count_tokens), "")

    def digest(self, content: str, model: str) -> Digest:
        parts = [self.previous, *self.shorts, *map(_covering, self.turns)]
        return Digest(
            content=content,
            model=model,
            long=bool(self.shorts),
            structured=self.structured,
            last_position=parts[-1].last_position,
            last_message_id=parts[-1].last_message_id,
            last_said_at=max(part.last_said_at for part in parts if part.last_said_at),
            witnesses=frozenset.intersection(
                *(part.witnesses for part in parts if part.witnesses is not None)
            ),
        )

    def _talk(self) -> list[Turn]:
        return [turn for turn in self.turns if not is_memory_file(turn.content)]

    def _lines_of(self, turn: Turn) -> list[str]:
        """A long turn takes several lines, so that it can be split for a small model."""
        if turn.position <= self.skim_through:
            return extracts.lines_of([turn], self.ignore_patterns)
        if turn.kind is not MessageKind.TEXT:
            return tool_lines.for_model(turn, self.ignore_patterns)
        said = [one_line(s.text) for s in own_sentences(turn.content, self.ignore_patterns)]
        lines = [
            f"{turn.author_name}: {' '.join(said[at : at + SENTENCES_PER_LINE])}"
            for at in range(0, len(said), SENTENCES_PER_LINE)
        ]
        notes = machine_notes(turn.content, self.ignore_patterns) if self.structured else []
        return [*lines, *notes]


def _covering(turn: Turn) -> Digest:
    return Digest(
        last_position=turn.position,
        last_message_id=turn.public_id,
        last_said_at=turn.said_at,
        witnesses=frozenset(turn.witnesses),
    )


def _flat(summary: str) -> str:
    if not outlines.is_outline(summary):
        return summary
    return "\n".join(item for items in outlines.parse(summary).values() for item in items)
