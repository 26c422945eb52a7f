"""Rolls a session's summaries forward."""

from dataclasses import dataclass
from datetime import datetime

from peerage.v1.events_pb2 import Event
from peerage_deriver.turns import Thread
from peerage_domain import digests
from peerage_domain.configuration import instructions_for
from peerage_domain.memory import Turn
from peerage_domain.sentences import own_sentences
from peerage_domain.windows import leading_turns
from peerage_domain.words import one_line
from peerage_domain.work import WorkKind
from peerage_models.chat import ChatModel, Prompt, PromptTooLong, UnreadableReply
from peerage_models.prompts import load_prompt, with_guidance
from peerage_models.tokens import clip_to_tokens, count_tokens
from peerage_store.database import transaction
from peerage_store.erasure_guard import confirm_unerased
from peerage_store.events import emit
from peerage_store.statements import Pool, Row, Statements
from peerage_store.work import Job, cursor_of

SQL = Statements("peerage_deriver", "summarizing")

# Under backlog, one call covers this much.
TOKENS_PER_STEP = 6000
TURNS_PER_STEP = 500
SHORTS_PER_LONG = 6
# After this many failures in a row, a rejected summary gives way to extracts.
PATIENCE = 3


@dataclass(frozen=True, slots=True)
class _Material:
    """What a summary folds in: `lines` for a model, or `extracts` without one."""

    long: bool
    previous: Row | None
    lines: list[str]
    extracts: list[str]
    witnesses: set[int]
    last_position: int
    last_message_id: str
    last_said_at: datetime

    @property
    def max_tokens(self) -> int:
        return digests.LONG_TOKENS if self.long else digests.SHORT_TOKENS


class Summarizer:
    def __init__(self, pool: Pool, model: ChatModel | None) -> None:
        self._pool = pool
        self._model = model

    async def step(self, job: Job) -> bool:
        thread = await Thread.load(self._pool, job.subject)
        if thread is None or not thread.configuration().summary.enabled:
            return False
        if thread.workspace.erasing and await SQL.awaits_purge.value(
            self._pool, session=thread.key
        ):
            return False  # The purge drops the summaries that are tainted, then asks again.
        material = await self._next_long(thread) or await self._next_short(thread)
        if material is None:
            return False
        content, model = await self._write(thread, material, job.attempts)
        await self._store(job, thread, material, content, model)
        return True

    async def _next_short(self, thread: Thread) -> _Material | None:
        settings = thread.configuration().summary
        read = await cursor_of(self._pool, WorkKind.VERBATIM, thread.key)
        steps = settings.messages_per_short_summary, settings.messages_per_long_summary
        previous = await SQL.latest.row(self._pool, session=thread.key, long=False)
        backlog = await thread.turns(
            self._pool,
            after=previous["last_position"] if previous else 0,
            through=max(read // step * step for step in steps),
            limit=TURNS_PER_STEP,
        )
        if not backlog:
            return None
        turns = leading_turns(backlog, TOKENS_PER_STEP)
        return _Material(
            long=False,
            previous=previous,
            lines=[line for turn in turns for line in _lines_of(turn)],
            extracts=digests.extracts(turns),
            witnesses=set.intersection(*(set(turn.witnesses) for turn in turns)),
            last_position=turns[-1].position,
            last_message_id=turns[-1].public_id,
            last_said_at=max(turn.said_at for turn in turns),
        )

    async def _next_long(self, thread: Thread) -> _Material | None:
        previous = await SQL.latest.row(self._pool, session=thread.key, long=True)
        after = previous["last_position"] if previous else 0
        shorts = await SQL.shorts_after.rows(
            self._pool, session=thread.key, after=after, limit=SHORTS_PER_LONG
        )
        step = thread.configuration().summary.messages_per_long_summary
        due = shorts and shorts[-1]["last_position"] // step > after // step
        if not (due or len(shorts) == SHORTS_PER_LONG):
            return None
        lines = list(
            dict.fromkeys(line for short in shorts for line in short["content"].splitlines())
        )
        last = shorts[-1]
        ending = last["last_position"], last["last_message_id"], last["last_said_at"]
        return _Material(True, previous, lines, lines, set(last["witnesses"]), *ending)

    async def _write(self, thread: Thread, material: _Material, failures: int) -> tuple[str, str]:
        """The summary, and the model that wrote it."""
        so_far = material.previous["content"] if material.previous else ""
        if self._model and material.lines:
            try:
                return await _fold(self._model, thread, material, so_far, material.lines)
            except (UnreadableReply, PromptTooLong):
                if failures < PATIENCE:
                    raise
        return digests.fold(so_far, material.extracts, material.max_tokens, count_tokens), ""

    async def _store(
        self, job: Job, thread: Thread, material: _Material, content: str, model: str
    ) -> None:
        witnesses, said_at = material.witnesses, material.last_said_at
        if material.previous:
            witnesses = witnesses & set(material.previous["witnesses"])
            said_at = max(said_at, material.previous["last_said_at"])
        written = Event(
            type="summary.written", workspace_id=thread.workspace.name, session_id=thread.name
        )
        async with transaction(self._pool) as tx:
            await confirm_unerased(tx, thread.workspace)
            await SQL.store.run(
                tx,
                session=thread.key,
                workspace=job.workspace,
                long=material.long,
                last_position=material.last_position,
                last_message_id=material.last_message_id,
                last_said_at=said_at,
                content=content,
                token_count=count_tokens(content),
                model=model,
                witnesses=sorted(witnesses),
            )
            await emit(tx, job.workspace, [written])
            await job.advance(tx, material.last_position)


async def _fold(
    model: ChatModel, thread: Thread, material: _Material, so_far: str, lines: list[str]
) -> tuple[str, str]:
    configuration = thread.configuration()
    system = with_guidance(
        load_prompt("peerage_deriver", "summarize_long" if material.long else "summarize_short"),
        instructions=instructions_for(configuration, "summary"),
        language=configuration.language,
    )
    user = "\n".join(["Summary so far:", so_far or "(none)", "", "New:", *lines])
    # Twice the input is room enough, and lets a model with a small window take part.
    room = min(material.max_tokens, max(digests.SHORT_TOKENS, 2 * count_tokens(user)))
    try:
        reply = await model.complete(Prompt.of(system, user, room))
    except PromptTooLong:
        if len(lines) < 2:
            raise
        so_far, _ = await _fold(model, thread, material, so_far, lines[: len(lines) // 2])
        return await _fold(model, thread, material, so_far, lines[len(lines) // 2 :])
    if reply.truncated or not reply.text or digests.loops(reply.text):
        raise UnreadableReply(
            f"Model {reply.model} wrote a summary that is empty, loops or is cut off."
        )
    return clip_to_tokens(reply.text, material.max_tokens), reply.model


def _lines_of(turn: Turn) -> list[str]:
    """A long turn takes several lines, so that it can be split for a small model."""
    said = [one_line(sentence.text) for sentence in own_sentences(turn.content)]
    return [f"{turn.author_name}: {' '.join(said[at : at + 5])}" for at in range(0, len(said), 5)]
