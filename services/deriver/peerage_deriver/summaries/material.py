"""Collects the input for one summary: the previous summary and what is new since."""

from dataclasses import dataclass, field, replace
from functools import reduce

from peerage_deriver.extraction.window import leading_turns
from peerage_deriver.sessions import tool_lines
from peerage_deriver.sessions.own_words import own_sentences, work_log_lines
from peerage_deriver.sessions.snapshot import SessionSnapshot
from peerage_deriver.sessions.turns import MessageKind, Turn
from peerage_deriver.summaries import extractive, outlines
from peerage_deriver.summaries.extractive_outline import extended
from peerage_deriver.summaries.retractions import without_retracted
from peerage_deriver.summaries.store import Summary
from peerage_domain.text.markers import is_memory_file
from peerage_domain.text.words import one_line
from peerage_runtime.offload import in_own_thread
from peerage_store.statements import Pool

# Under backlog, one call covers this much.
TOKENS_PER_STEP = 6000
TURNS_PER_STEP = 500
SENTENCES_PER_LINE = 5


@dataclass(frozen=True, slots=True)
class SummaryMaterial:
    """What is new is `turns` for a short summary, and `shorts` for a long one."""

    previous: Summary
    structured: bool
    turns: list[Turn] = field(default_factory=list)
    shorts: list[Summary] = field(default_factory=list)
    ignore_patterns: tuple[str, ...] = ()
    # Up to this position, a model reads only the excerpts of each turn.
    skim_through: int = 0

    @classmethod
    async def after(
        cls,
        pool: Pool,
        session: SessionSnapshot,
        previous: Summary,
        through: int,
        *,
        structured: bool,
    ) -> "SummaryMaterial | None":
        backlog = await session.turns(
            pool, after=previous.last_position, through=through, limit=TURNS_PER_STEP
        )
        if not backlog:
            return None
        ignored = session.ignore_patterns
        turns = await without_retracted(pool, session.key, leading_turns(backlog, TOKENS_PER_STEP))
        session.record_inputs(turns)
        return cls(previous, structured, turns, ignore_patterns=ignored)

    def skimming(self, *, through: int) -> "SummaryMaterial":
        """Has the model read only excerpts of a backlog's older turns, to save tokens.

        A structured summary must copy details exactly, so it always reads the whole text.
        """
        tokens = sum(turn.token_count for turn in self.turns if turn.position <= through)
        worthwhile = tokens > extractive.SHORT_TOKENS and not self.structured
        return replace(self, skim_through=through) if worthwhile else self

    @property
    def max_tokens(self) -> int:
        if self.shorts:
            return extractive.LONG_TOKENS
        return extractive.STRUCTURED_TOKENS if self.structured else extractive.SHORT_TOKENS

    def lines(self) -> list[str]:
        """What a model reads."""
        if self.shorts:
            lines = [line for short in self.shorts for line in short.content.splitlines() if line]
            return lines if self.structured else list(dict.fromkeys(lines))
        return [line for turn in self._talk() for line in self._lines_of(turn)]

    async def extractive_summary(self) -> Summary:
        return await in_own_thread(self._extractive_summary)

    def _extractive_summary(self) -> Summary:
        so_far = self.previous.content
        if self.structured:
            held = (outlines.outline_of(each.content) for each in (self.previous, *self.shorts))
            outline = reduce(outlines.merged, held)
            outline = extended(outline, self._talk(), self.ignore_patterns)
            return self.summary(outlines.render(outline, self.max_tokens), "")
        new = (
            self.lines() if self.shorts else extractive.lines_of(self._talk(), self.ignore_patterns)
        )
        return self.summary(extractive.fold(_flat(so_far), new, self.max_tokens), "")

    def summary(self, content: str, model: str) -> Summary:
        parts = [self.previous, *self.shorts, *map(_covering, self.turns)]
        return Summary(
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
            return extractive.lines_of([turn], self.ignore_patterns)
        if turn.kind is not MessageKind.TEXT:
            return tool_lines.for_model(turn, self.ignore_patterns)
        said = [one_line(s.text) for s in own_sentences(turn.content, self.ignore_patterns)]
        lines = [
            f"{turn.author_name}: {' '.join(said[at : at + SENTENCES_PER_LINE])}"
            for at in range(0, len(said), SENTENCES_PER_LINE)
        ]
        notes = work_log_lines(turn.content, self.ignore_patterns) if self.structured else []
        return [*lines, *notes]


def _covering(turn: Turn) -> Summary:
    return Summary(
        last_position=turn.position,
        last_message_id=turn.public_id,
        last_said_at=turn.said_at,
        witnesses=frozenset(turn.witnesses),
    )


def _flat(summary: str) -> str:
    if not outlines.is_outline(summary):
        return summary
    return "\n".join(item for items in outlines.parse(summary).values() for item in items)
