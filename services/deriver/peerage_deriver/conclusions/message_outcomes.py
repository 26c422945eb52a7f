"""Serves ExplainMessages, which says what was learned from each message, or why nothing was."""

from collections import defaultdict
from collections.abc import Iterable

from peerage.v1 import conclusions_pb2 as pb
from peerage_domain.validation import MAX_BATCH, check_size, clean_text
from peerage_queue.kinds import WorkKind
from peerage_queue.set_aside import items_to_skip
from peerage_queue.store import cursor_of
from peerage_store.reads.beliefs import BeliefView, conclusion_from
from peerage_store.reads.catalog import ReadBounds, locate
from peerage_store.statements import Pool, Row, Statements

SQL = Statements(__package__, "message_outcomes")

MAX_CONCLUSIONS = 20


class MessageOutcomes:
    def __init__(self, pool: Pool, *, has_model: bool) -> None:
        self._pool = pool
        self._readers = [WorkKind.VERBATIM, WorkKind.DISTILL] if has_model else [WorkKind.VERBATIM]

    async def ExplainMessages(
        self, request: pb.ExplainMessagesRequest
    ) -> pb.ExplainMessagesResponse:
        check_size("message_ids", request.message_ids, MAX_BATCH)
        resolved = await locate(self._pool, request.workspace_id, sessions=[request.session_id])
        session = resolved.session(request.session_id)
        ids = list(map(clean_text, request.message_ids))
        # The cursors are read first, so that no message is reported as read with its notes missing.
        through = min([await cursor_of(self._pool, kind, session) for kind in self._readers])
        failed = await self._failed(resolved.workspace.key)
        messages = await SQL.messages.rows(self._pool, session=session, ids=ids)
        view, beliefs = BeliefView(ReadBounds(resolved.workspace), history=True), defaultdict(list)
        taught = list({key for message in messages for key in message["conclusions"]})
        for belief in await view.for_conclusions(self._pool, taught):
            beliefs[belief["asked_id"]].append(belief)
        reply = pb.ExplainMessagesResponse()
        for message in messages:
            learned = _each_once(b for key in message["conclusions"] for b in beliefs[key])
            reply.outcomes.add(
                message_id=message["public_id"],
                reading=self._reading(message, through, failed),
                conclusions=learned[:MAX_CONCLUSIONS],
                conclusion_count=len(learned),
            )
        return reply

    async def _failed(self, workspace: int) -> set[int]:
        return {
            key
            for kind in self._readers
            for sort, key in await items_to_skip(self._pool, workspace, kind)
            if sort == "message"
        }

    def _reading(self, message: Row, through: int, failed: set[int]) -> pb.Reading.ValueType:
        if message["is_tool"]:
            return pb.READING_TOOL
        if not message["observed"]:
            return pb.READING_UNOBSERVED
        if message["id"] in failed:
            return pb.READING_FAILED
        again = message["reread"] and WorkKind.DISTILL in self._readers
        return pb.READING_PENDING if again or message["position"] > through else pb.READING_DONE


def _each_once(beliefs: Iterable[Row]) -> list[pb.Conclusion]:
    """Lists each conclusion once, preferring the observed peer's own belief."""
    groups: dict[int, dict[str, Row]] = defaultdict(dict)
    for belief in beliefs:
        groups[belief["conclusion_id"]][belief["observer_name"]] = belief
    conclusions = []
    for group in groups.values():
        holders = sorted(group, key=lambda name: (name != group[name]["observed_name"], name))
        conclusions.append(conclusion_from(group[holders[0]]))
        conclusions[-1].holder_ids.extend(holders)
    return conclusions
