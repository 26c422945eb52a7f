"""Tests whether a model writes usable notes, on one invented conversation, for `doctor`."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from peerage.v1.configuration_pb2 import Configuration
from peerage_deriver.extraction.extractor import Extraction, Extractor
from peerage_deriver.extraction.shown_notes import ShownNote
from peerage_deriver.extraction.window import window_of
from peerage_deriver.memory.beliefs import Belief
from peerage_deriver.reconciliation.rules import Relation
from peerage_deriver.reply_limit import ReplyLimiter
from peerage_deriver.sessions.turns import Turn
from peerage_domain.memory import Level, Origin, Role
from peerage_models.chat.model import ChatModel
from peerage_models.tokens import count_tokens

OLD_NOTE = "ada lives in Lisbon"
CHANGE = "We have moved to Oslo for good."
JOKE = "After all that packing I am basically a professional weightlifter, haha."
FACT = "I am allergic to peanuts."

_ADA, _BOT, _OLD = 1, 2, 1
_NAMES = {_ADA: "ada", _BOT: "bot"}
_TALK = (
    (_ADA, f"{CHANGE} {JOKE}"),
    (_BOT, "Congratulations on the move."),
    (_ADA, f"{FACT} What could I cook tonight?"),
)


@dataclass(frozen=True, slots=True)
class CheckResult:
    # Empty if the fact was not kept.
    fact_note: str
    replaced_old_note: bool
    dropped_joke: bool
    # Notes that failed the checks which every note must pass.
    refused: int


async def check_model(model: ChatModel) -> CheckResult:
    """Runs the real extraction prompt and its checks. Nothing is stored."""
    now = datetime.now(UTC)
    turns = [_turn(n, author, words, now) for n, (author, words) in enumerate(_TALK, start=1)]
    remembered = [_old_note(now - timedelta(days=200))]
    extractor = Extractor(ReplyLimiter(model))
    return _judged(await extractor.extract(window_of(turns, []), remembered, Configuration()))


def _judged(extractions: list[Extraction]) -> CheckResult:
    notes = [note for extraction in extractions for note in extraction.notes]
    held = [note.draft.statement for note in notes if not note.draft.statement.ending]
    return CheckResult(
        fact_note=next((s.content for s in held if "peanut" in s.content.casefold()), ""),
        replaced_old_note=any(note.links.get(_OLD) is Relation.REPLACES for note in notes),
        # A sentence that any note cites stays in memory, even if the note is refused.
        dropped_joke=all(line.text != JOKE for done in extractions for line in done.cited),
        refused=sum(extraction.ungrounded for extraction in extractions),
    )


def _turn(number: int, author: int, words: str, now: datetime) -> Turn:
    return Turn(
        key=number,
        public_id=str(number),
        session=1,
        position=number,
        author=author,
        author_name=_NAMES[author],
        content=words,
        token_count=count_tokens(words),
        said_at=now,
        witnesses=tuple(_NAMES),
        audience=(_ADA,) if author == _ADA else (),
        configuration="{}",
        role=Role.PERSON if author == _ADA else Role.ASSISTANT,
    )


def _old_note(said: datetime) -> ShownNote:
    belief = Belief(_OLD, "", _OLD, _ADA, OLD_NOTE, Level.EXPLICIT, Origin.MODEL, said, said, said)
    return ShownNote(_ADA, belief, frozenset({_ADA}), ())
