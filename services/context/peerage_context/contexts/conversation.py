"""Fits a session's summary and latest messages into a token budget."""

from dataclasses import dataclass, field
from functools import cache
from math import ceil

from peerage.v1.summaries_pb2 import Summary
from peerage_context import budget
from peerage_store.reads.messages import MessageView
from peerage_store.statements import Executor, Row

TYPICAL_MESSAGE_TOKENS = 30
END_OF_SESSION = 2**62


@dataclass(slots=True)
class FittedConversation:
    summary: Summary | None
    tokens: int
    newest_first: list[Row] = field(default_factory=list)

    @property
    def room_needed(self) -> int:
        """The smallest budget that gives the same result. A summary may take only a share of it."""
        own = self.summary.token_count + budget.PART_FRAMING if self.summary else 0
        return max(self.tokens, ceil(own / budget.SUMMARY_SHARE))


class Conversation:
    """Caches the messages that it reads, so that fitting to a smaller budget reads no more."""

    def __init__(self, view: MessageView, short: Summary | None, long: Summary | None) -> None:
        self._view = view
        self._summaries = short, long
        self._read: list[Row] = []
        # Every visible message after this position is in `_read`.
        self._read_after = END_OF_SESSION - 1
        self._overhead = cache(budget.message_overhead)

    async def fit(self, db: Executor, room: int) -> FittedConversation:
        """The summary's last message is kept, so that the latest turn is never only summarized."""
        fitted = FittedConversation(*budget.fit_summary(*self._summaries, room))
        after = fitted.summary.last_position - 1 if fitted.summary else -1
        while True:
            for row in self._read[len(fitted.newest_first) :]:
                cost = row["token_count"] + self._overhead(row["peer_name"])
                if row["position"] <= after or fitted.tokens + cost > room:
                    return fitted
                fitted.tokens += cost
                fitted.newest_first.append(row)
            if self._read_after <= after:
                return fitted
            await self._read_more(db, after, room - fitted.tokens)

    async def _read_more(self, db: Executor, after: int, room: int) -> None:
        limit = min(room // TYPICAL_MESSAGE_TOKENS + 2, 500)
        rows = await self._view.newest(db, limit, between=(after, self._read_after + 1))
        self._read += rows
        self._read_after = after if len(rows) < limit else rows[-1]["position"] - 1
