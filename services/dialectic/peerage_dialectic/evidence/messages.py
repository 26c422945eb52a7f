"""Prepares messages as evidence: adds their questions, cuts retracted words, marks changes."""

from dataclasses import replace

from peerage.v1.dialectic_pb2 import Evidence
from peerage.v1.messages_pb2 import Message
from peerage_dialectic.evidence.lines import questions_in
from peerage_domain.text.markers import blanked
from peerage_store.reads import topics
from peerage_store.reads.beliefs import BeliefView, conclusion_from
from peerage_store.reads.messages import MessageView, message_from
from peerage_store.statements import Executor, Statements

SQL = Statements(__package__, "messages")

# A longer reply tends to say what it is about.
BARE_CHARS = 80


async def prepared(
    db: Executor, said: list[Evidence], messages: MessageView, beliefs: BeliefView
) -> list[Evidence]:
    if not said:
        return []
    await _add_questions(db, said, replace(messages, author=None))
    shown = [m for item in said for m in (item.message, item.question) if m.id]
    await _cut_disowned(db, shown, beliefs)
    await _add_replaced(db, said, beliefs)
    for item in said:
        if not questions_in(item.question.content):
            item.ClearField("question")
        if item.HasField("passage"):
            item.passage.text = item.message.content[item.passage.start : item.passage.end]
    return [item for item in said if item.message.content.strip()]


async def _add_questions(db: Executor, said: list[Evidence], view: MessageView) -> None:
    bare = {item.message.id: item for item in said if _is_bare(item.message)}
    if not bare:
        return
    for row in await SQL.turns_before.rows(db, listing=view.listing(), ids=list(bare)):
        reply = bare[row["reply_id"]]
        reply.question.CopyFrom(message_from(row, reply.message.workspace_id))


def _is_bare(message: Message) -> bool:
    short = len(message.content) <= BARE_CHARS
    return short and not message.HasField("tool") and not questions_in(message.content)


async def _cut_disowned(db: Executor, shown: list[Message], beliefs: BeliefView) -> None:
    """Blanks what a user has retracted, or an answer would bring it back from the message."""
    rows = await SQL.disowned_spans.rows(
        db,
        ids=[message.id for message in shown],
        observer=beliefs.observer,
        disowned=topics.SQL.withdrawn.clause(),
    )
    for row in rows:
        for message in (message for message in shown if message.id == row["public_id"]):
            message.content = blanked(message.content, [(row["span_start"], row["span_end"])])


async def _add_replaced(db: Executor, said: list[Evidence], beliefs: BeliefView) -> None:
    """Lists each message's conclusions that were replaced within what the reader may see."""
    by_id = {item.message.id: item for item in said}
    taught = await SQL.taught_and_replaced.rows(db, ids=list(by_id), observer=beliefs.observer)
    if not taught:
        return
    conclusions = sorted({row["conclusion_id"] for row in taught})
    for held in await topics.with_past(beliefs).for_conclusions(db, conclusions):
        sources = (row["public_id"] for row in taught if row["conclusion_id"] == held["asked_id"])
        for item in map(by_id.__getitem__, sources) if held["replaced_by"] else ():
            if all(earlier.id != held["public_id"] for earlier in item.replaced):
                item.replaced.append(conclusion_from(held))
