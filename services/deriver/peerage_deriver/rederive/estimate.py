"""Estimates the model calls and tokens that extraction and later work on sessions would take."""

from dataclasses import dataclass
from functools import cache
from math import ceil
from typing import TypeAlias

from peerage.v1.configuration_pb2 import Configuration
from peerage.v1.control_pb2 import EstimateRederiveResponse, GetPricesResponse
from peerage_deriver.dreams import topics
from peerage_deriver.extraction.shown_notes import MAX_NOTES
from peerage_deriver.extraction.window import MAX_WINDOW_TURNS, TOOL_TOKENS
from peerage_deriver.reconciliation.candidates import LEAST_OLDER, NEW_PER_OLDER
from peerage_deriver.reconciliation.worker import BATCH
from peerage_deriver.rederive.sample import Size, Windows, measure, samples_of
from peerage_deriver.sessions.snapshot import SessionSnapshot
from peerage_deriver.sessions.turns import Turn
from peerage_deriver.summaries.extractive import LONG_TOKENS, SHORT_TOKENS
from peerage_deriver.summaries.material import TOKENS_PER_STEP, TURNS_PER_STEP
from peerage_deriver.summaries.worker import SHORTS_PER_LONG
from peerage_domain.memory import Role
from peerage_domain.money import cost_of
from peerage_domain.roles import effective_role
from peerage_models.prompts import load_prompt
from peerage_models.tokens import count_tokens
from peerage_runtime.settings import Task
from peerage_store.reads.catalog import Workspace
from peerage_store.statements import Pool, Statements

SQL = Statements(__package__, "estimate")

Spending: TypeAlias = EstimateRederiveResponse.Spending

# These are assumed, for a note of a dozen words. It is written as JSON with its labels, shown
# beside a window with its date, and listed for comparing with the words behind it.
WRITTEN_NOTE_TOKENS = 60
SHOWN_NOTE_TOKENS = 25
LISTED_NOTE_TOKENS = 35
PAIR_TOKENS_PER_NOTE = 1
EMPTY_REPLY_TOKENS = 10
DREAM_REPLY_TOKENS = 150
# Of the schema for a reply of pairs or of inferences.
SCHEMA_TOKENS = 200


@dataclass(frozen=True, slots=True)
class _People:
    """The people who speak in the sessions, and the notes on each of them on average."""

    count: int
    new_notes: float
    staying_notes: float


@dataclass(frozen=True, slots=True)
class _Stored:
    pool: Pool
    session: SessionSnapshot

    def configuration(self, turn: Turn | None = None) -> Configuration:
        return self.session.configuration(turn)

    async def turns_after(self, position: int) -> list[Turn]:
        last = self.session.last_position
        return await self.session.turns(
            self.pool, after=position, through=last, limit=MAX_WINDOW_TURNS
        )


async def estimate(
    pool: Pool, workspace: Workspace, sessions: list[int], *, summaries: bool
) -> EstimateRederiveResponse:
    """The estimate for sessions that are already stored."""
    sizes = [Size(*row) for row in await SQL.sizes.rows(pool, sessions=sessions, tool=TOOL_TOKENS)]
    snapshots = [
        (sample, await SessionSnapshot.load(pool, sample.session)) for sample in samples_of(sizes)
    ]
    windows = await measure(
        (sample, _Stored(pool, session)) for sample, session in snapshots if session
    )
    authors = await SQL.authors.rows(pool, sessions=sessions)
    peers = [a["id"] for a in authors if effective_role(a["name"], a["role"]) is Role.PERSON]
    staying = await SQL.notes_that_stay.value(pool, peers=peers, sessions=sessions)
    found = estimate_from(
        workspace.configuration, sizes, windows, len(peers), staying, summaries=summaries
    )
    found.session_count = len(sessions)  # The empty ones too.
    return found


def estimate_from(
    settings: Configuration,
    sizes: list[Size],
    windows: Windows,
    speakers: int,
    staying_notes: int,
    *,
    summaries: bool,
) -> EstimateRederiveResponse:
    """`speakers` counts the people, and `staying_notes` what is known of them from elsewhere."""
    count = max(speakers, 1)
    people = _People(count, windows.notes / count, staying_notes / count)
    tasks = (
        [_extraction(windows, people), _reconciliation(windows, people)] if windows.calls else []
    )
    if settings.dream.enabled:
        tasks.append(_dreams(people))
    if summaries and settings.summary.enabled:
        steps = (
            settings.summary.messages_per_short_summary,
            settings.summary.messages_per_long_summary,
        )
        tasks.append(_sum(Task.SUMMARIZE, [_summaries(size, *steps) for size in sizes]))
    return EstimateRederiveResponse(
        session_count=len(sizes),
        message_count=sum(size.messages for size in sizes),
        tasks=[task for task in tasks if task.calls],
        total=_sum("", tasks),
    )


def priced(found: EstimateRederiveResponse, prices: GetPricesResponse) -> EstimateRederiveResponse:
    """The total gets a cost only if every task has one."""
    for each in found.tasks:
        if each.task in prices.tasks:
            each.cost = cost_of(prices.tasks[each.task], each.input_tokens, each.output_tokens)
    if found.tasks and all(each.HasField("cost") for each in found.tasks):
        found.total.cost = sum(each.cost for each in found.tasks)
    found.currency = prices.currency
    return found


def _extraction(windows: Windows, people: _People) -> Spending:
    """A window is shown the notes on its speakers that earlier windows gave."""
    each = max(1, round(windows.people / people.count))
    held = (people.staying_notes + people.new_notes * done / each for done in range(each))
    shown = sum(min(MAX_NOTES, notes * windows.people / windows.calls) for notes in held) / each
    return _spending(
        Task.EXTRACT,
        windows.calls,
        windows.prompt_tokens / windows.calls + shown * SHOWN_NOTE_TOKENS,
        windows.notes / windows.calls * WRITTEN_NOTE_TOKENS + EMPTY_REPLY_TOKENS,
    )


def _reconciliation(windows: Windows, people: _People) -> Spending:
    """Notes that one call wrote, with nothing else remembered, need no comparing."""
    batches = ceil(people.new_notes / BATCH)
    if not batches or (round(windows.people) <= people.count and not people.staying_notes):
        return Spending()
    new = people.new_notes / batches
    others = people.staying_notes + people.new_notes - new
    listed = new + min(others, max(LEAST_OLDER, new / NEW_PER_OLDER))
    return _spending(
        Task.RECONCILE,
        people.count * batches,
        _instructions("reconcile") + SCHEMA_TOKENS + listed * LISTED_NOTE_TOKENS,
        listed * PAIR_TOKENS_PER_NOTE + EMPTY_REPLY_TOKENS,
    )


def _dreams(people: _People) -> Spending:
    held, pages = people.staying_notes + people.new_notes, ceil(people.new_notes / topics.PAGE)
    if not pages or held < 2:
        return Spending()
    surprising = people.new_notes / pages / topics.CONCLUSIONS_PER_NEW_STATEMENT
    listed = min(held, max(topics.NEW_STATEMENTS, surprising) + topics.OLDER_STATEMENTS)
    sent = _instructions("dream") + SCHEMA_TOKENS + listed * SHOWN_NOTE_TOKENS
    return _spending(Task.DREAM, people.count * pages, sent, DREAM_REPLY_TOKENS)


def _summaries(session: Size, short_step: int, long_step: int) -> Spending:
    """An overestimate, since the older part of a long session is shortened before it is read."""
    messages, tokens = session.messages, session.weight
    if messages < min(short_step, long_step):
        return Spending()
    shorts = ceil(max(tokens / TOKENS_PER_STEP, messages / TURNS_PER_STEP))
    longs = ceil(shorts / SHORTS_PER_LONG) if messages >= long_step else 0
    short, long = min(SHORT_TOKENS, tokens // 2), min(LONG_TOKENS, tokens // 2)
    # Each call but the first of its kind also reads the summary so far.
    read = tokens + (shorts - 1) * short + (shorts * short + (longs - 1) * long if longs else 0)
    return Spending(
        calls=shorts + longs,
        input_tokens=read + (shorts + longs) * _instructions("summarize_short"),
        output_tokens=shorts * short + longs * long,
    )


@cache
def _instructions(prompt: str) -> int:
    return count_tokens(load_prompt("peerage_deriver", prompt))


def _spending(task: Task, calls: float, sent_each: float, written_each: float) -> Spending:
    return Spending(
        task=task,
        calls=max(1, round(calls)),
        input_tokens=round(calls * sent_each),
        output_tokens=round(calls * written_each),
    )


def _sum(task: str, parts: list[Spending]) -> Spending:
    return Spending(
        task=task,
        calls=sum(part.calls for part in parts),
        input_tokens=sum(part.input_tokens for part in parts),
        output_tokens=sum(part.output_tokens for part in parts),
    )
