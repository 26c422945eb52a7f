"""Loads one life into a workspace of its own, and scores its conclusions and briefings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from peerage import AsyncClient
from peerage_cli.evaluation.corpus_run import BATCH, ServerNotReady, wait_for_memory
from peerage_cli.evaluation.crowd import crowd_for
from peerage_cli.evaluation.lives import Fact, LaterTurn, Life, Session

ASKED_AFTER = timedelta(days=7)
BETWEEN_MESSAGES = timedelta(seconds=30)


@dataclass(frozen=True, slots=True)
class LifePlan:
    name: str
    tokens: int
    backlog: bool
    crowd: bool
    shuffle: bool

    def workspace_for(self, life: Life) -> str:
        return f"{self.name}-{life.digest()}{'-backlog' * self.backlog}{'-crowd' * self.crowd}"


@dataclass(frozen=True, slots=True)
class Case:
    """One fact, looked for among the conclusions or in one turn's briefing."""

    measure: str
    life: str
    fact: Fact
    # The lines that state it.
    lines: list[str]
    turn: str = ""
    shuffled: bool = False

    @property
    def is_miss(self) -> bool:
        return bool(self.lines) != (self.fact.kind == "current")


class LifeRun:
    def __init__(self, client: AsyncClient, life: Life, plan: LifePlan) -> None:
        self.models: set[str] = set()
        self._client = client
        self._life = life
        self._plan = plan

    async def load(self) -> None:
        """Safe to repeat: what is already there is not written again."""
        for session in self._life.sessions:
            await self._write(session)
            if not self._plan.backlog:
                await wait_for_memory(self._client)
        await wait_for_memory(self._client)
        if self._plan.crowd:
            held = set(await self._held())
            notes = (note for note in crowd_for(self._life) if note not in held)
            new = [{"observed_id": self._life.user, "content": note} for note in notes]
            for at in range(0, len(new), BATCH):
                await self._client.call("CreateConclusions", conclusions=new[at : at + BATCH])
            await wait_for_memory(self._client)

    async def cases(self) -> list[Case]:
        # As of the turns, so that the figures do not change as the life's plans expire.
        life, held = self._life, await self._held(self._asked_at)
        cases = [
            Case(
                fact.kind.replace("current", "kept"), life.id, fact, life.lines_stating(fact, held)
            )
            for fact in life.facts
        ]
        briefings = [await self._briefing(turn) for turn in life.turns]
        for turn, lines in zip(life.turns, briefings, strict=True):
            cases += self._scored(turn, lines, shuffled=False)
        if self._plan.shuffle:
            # Every other turn's briefing in place of its own, which leaves nothing to chance.
            for own, turn in enumerate(life.turns):
                for lines in briefings[:own] + briefings[own + 1 :]:
                    cases += self._scored(turn, lines, shuffled=True)
        return cases

    def _scored(self, turn: LaterTurn, lines: list[str], *, shuffled: bool) -> Iterator[Case]:
        life = self._life
        sought: dict[str, Iterable[Fact]] = {
            "served": map(life.fact, turn.needs),
            "vital": (fact for fact in life.facts if fact.vital and fact.kind == "current"),
            "misled": map(life.fact, turn.avoids),
        }
        for measure, facts in sought.items():
            for fact in facts:
                found = life.lines_stating(fact, lines)
                yield Case(measure, life.id, fact, found, turn.text, shuffled)

    async def _write(self, session: Session) -> None:
        await self._client.call("EnsureSession", session_id=session.id)
        if (await self._client.call("ListMessages", session_id=session.id)).messages:
            return
        speakers = {"user": self._life.user, "assistant": "assistant"}
        messages = [
            {
                "peer_id": speakers[message.role],
                "content": message.text,
                "created_at": session.at + number * BETWEEN_MESSAGES,
            }
            for number, message in enumerate(session.messages)
        ]
        await self._client.call("AddMessages", session_id=session.id, messages=messages)

    async def _held(self, as_of: datetime | None = None) -> list[str]:
        pair = {"observer_id": self._life.user, "observed_id": self._life.user}
        held = [c async for c in self._client.each("ListConclusions", as_of=as_of, **pair)]
        self.models.update(conclusion.model for conclusion in held if conclusion.model)
        return [conclusion.content for conclusion in held]

    async def _briefing(self, turn: LaterTurn) -> list[str]:
        briefing = await self._client.peer(self._life.user).brief(
            turn.text, max_tokens=self._plan.tokens, asked_at=self._asked_at
        )
        if briefing.lag.embedder_failed or briefing.lag.reranker_failed:
            raise ServerNotReady("The server's embedder or reranker is not answering.")
        return [line.text for line in briefing.lines]

    @property
    def _asked_at(self) -> datetime:
        return max(session.at for session in self._life.sessions) + ASKED_AFTER
