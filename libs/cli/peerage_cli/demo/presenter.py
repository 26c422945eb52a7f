"""Sends the demo's conversation to Peerage, and shows what was learned and the briefing."""

from collections.abc import Sequence
from datetime import UTC, datetime

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

import peerage
from peerage.v1.conclusions_pb2 import ORIGIN_VERBATIM, Conclusion
from peerage.v1.messages_pb2 import Message
from peerage_cli import views
from peerage_cli.terminal import console, plain
from peerage_domain.display import counted, enum_word
from peerage_importer.sample_story import StorySession

WIDTH = 100
MOST_TURNS = 12
MOST_CONCLUSIONS = 30
# Small, so that a short conversation already shows a choice being made.
BRIEFING_TOKENS = 130
# A model on a laptop's CPU needs longer than a level allows by itself.
ANSWER_SECONDS = 280
WHY = {
    "vital": "vital",
    "guidance": "standing instruction",
    "identity": "who they are",
    "card": "on the card",
    "turn": "bears on the request",
    "project": "this project",
    "time": "near in time",
    "profile": "profile",
    "room": "there was room",
}
NEXT_STEPS = {
    'peerage demo chat.txt -t "..."': "try your own conversation and request",
    "peerage up": "run it for real, and keep the memory",
}


class DemoPresenter:
    def __init__(self, client: peerage.AsyncClient, model: str) -> None:
        self._client = client
        self._model = model
        self._out = console()
        self._out.width = min(self._out.width, WIDTH)

    async def run(
        self, sessions: Sequence[StorySession], person: str, turn: str, question: str
    ) -> None:
        written = [await self._write(story_session) for story_session in sessions]
        await self._wait()
        learned = [
            conclusion
            async for conclusion in self._client.each(
                "ListConclusions", include_sources=True, page={"reverse": True}
            )
        ]
        self._show_said(written, learned)
        # With no model, what was learned is the words that have just been shown in green.
        if self._model:
            self._show_learned(learned, [message for messages in written for message in messages])
        await self._brief(person, turn)
        if question:
            await self._ask(question)
        self._show_next_steps()

    async def _write(self, story_session: StorySession) -> list[Message]:
        at = datetime.now(UTC) - story_session.age if story_session.age else None
        turns = (
            peerage.message(turn.peer, turn.content, at=at, learn=not turn.by_assistant)
            for turn in story_session.turns
        )
        return list((await self._client.session(story_session.title).add_messages(turns)).messages)

    async def _wait(self) -> None:
        """A slow model is waited for; a failing one is reported with its cause."""
        doing = f"{self._model} is reading the conversation" if self._model else "Remembering"
        with console(stderr=True).status(plain(doing)):
            while not await self._client.wait_for_memory(timeout=2):
                for failure in (await self._client.queue_status()).failures:
                    if failure.attempts > 1:
                        raise peerage.Unavailable(f"{failure.cause} Try `peerage doctor`.")

    def _show_said(self, written: list[list[Message]], learned: list[Conclusion]) -> None:
        self._heading("What was said", "the words that taught something are green")
        for messages in written:
            grid = _grid(Column(style="cyan", justify="right"), Column(overflow="fold"))
            for message in messages[:MOST_TURNS]:
                grid.add_row(plain(message.peer_id), _marked(message, learned))
            if (more := len(messages) - MOST_TURNS) > 0:
                grid.add_row("", plain(f"and {counted(more, 'more turn')}", "dim"))
            self._block(plain(messages[0].session_id, "bold"), grid)

    def _show_learned(self, learned: list[Conclusion], messages: list[Message]) -> None:
        self._heading("What was learned", "and from which words")
        order = {message.id: number for number, message in enumerate(messages)}

        def place(conclusion: Conclusion) -> tuple[int, int]:
            spans = ((order[s.message_id], s.start) for s in conclusion.sources)
            return min(spans, default=(len(order), 0))

        shown = sorted(learned, key=place)[:MOST_CONCLUSIONS]
        for peer in dict.fromkeys(conclusion.observed_id for conclusion in shown):
            grid = _grid(Column(style="magenta", justify="right"), Column(overflow="fold"))
            for conclusion in (c for c in shown if c.observed_id == peer):
                grid.add_row(enum_word(conclusion, "kind"), _with_support(conclusion))
            self._block(plain(f"About {peer}", "bold"), grid)
        if more := len(learned) - len(shown):
            self._block(plain(f"and {counted(more, 'more conclusion')}", "dim"))
        if not learned:
            self._block(plain("Nobody told anything of themselves. Every turn can still be found."))

    async def _brief(self, person: str, turn: str) -> None:
        if turn:
            self._heading("Today", "a new session, so the agent has none of the above")
            self._block(Text.assemble(plain(f"{person}  ", "cyan"), plain(turn, "bold")))
        briefing = await self._client.peer(person).brief(turn, max_tokens=BRIEFING_TOKENS)
        size = counted(briefing.token_count, "token")
        self._heading("The briefing", f"what the agent is given, in {size}, and why")
        grid = _grid(Column(overflow="fold"), Column(style="magenta", no_wrap=True))
        reasons = (enum_word(line, "reason") for line in briefing.lines)
        for line in briefing.text.splitlines():
            listed = line.startswith("- ")
            grid.add_row(
                plain(line, "" if listed else "bold"), WHY[next(reasons)] if listed else ""
            )
        self._block(grid if briefing.lines else plain(f"Nothing is known of {person} yet."))

    async def _ask(self, question: str) -> None:
        self._heading("A question", "answered from every session, with citations")
        self._block(plain(question, "bold"))
        with console(stderr=True).status("Answering"):
            answer = await self._client.chat(question, work_seconds=ANSWER_SECONDS)
        if answer.shortfall_cause and self._model:
            self._block(plain(answer.shortfall_cause, "yellow"))
        if answer.model:
            text = plain(answer.text.strip())
            text.highlight_regex(r"\[\d{1,4}\]", "bold green")
            self._block(text)
            credit = plain(f"Written by {answer.model}, from:", "dim")
            self._block(credit, views.citations(answer, ids=False))
        elif answer.evidence:
            why = "The model gave no answer" if self._model else "No model is set"
            note = f"{why}, so the answer is the evidence itself:"
            self._block(plain(note, "dim"), views.citations(answer, ids=False))
        else:
            self._block(plain(answer.text))

    def _show_next_steps(self) -> None:
        self._heading("Next", "this demo keeps nothing")
        grid = _grid(Column(style="bold", no_wrap=True), Column())
        for command, effect in NEXT_STEPS.items():
            grid.add_row(command, effect)
        self._block(grid)
        if not self._model:
            advice = (
                "No chat model was used, so the briefing quotes what was said. Choose one with "
                "`peerage init`, and it writes short notes instead and keeps them up to date."
            )
            self._block(plain(advice, "dim"))

    def _heading(self, title: str, note: str) -> None:
        self._out.print()
        text = Text.assemble((title, "bold blue"), (f"  {note}", "dim"))
        self._out.rule(text, align="left", style="dim blue")

    def _block(self, *parts: RenderableType) -> None:
        self._out.print()
        for part in parts:
            self._out.print(Padding(part, (0, 0, 0, 2), expand=False))


def _grid(*columns: Column) -> Table:
    return Table.grid(*columns, padding=(0, 2))


def _marked(message: Message, learned: list[Conclusion]) -> Text:
    """Cut at the sources' own offsets first, since escaping changes lengths."""
    spans = {(s.start, s.end) for c in learned for s in c.sources if s.message_id == message.id}
    text, done = Text(), 0
    for start, end in sorted(spans):
        start, end = max(start, done), max(end, done)
        text.append(plain(message.content[done:start]))
        text.append(plain(message.content[start:end], "green"))
        done = end
    text.append(plain(message.content[done:]))
    text.truncate(600, overflow="ellipsis")
    return text


def _with_support(conclusion: Conclusion) -> Text:
    text = plain(conclusion.content)
    if conclusion.event_date:
        text.append(f" ({conclusion.event_date})")
    if conclusion.origin == ORIGIN_VERBATIM:
        places = ", ".join(dict.fromkeys(source.session_id for source in conclusion.sources))
        return text + plain(f"  verbatim, {places}", "dim")
    if (level := enum_word(conclusion, "level")) != "explicit":
        text.append(f"  {level}", "dim")
    for source in conclusion.sources[:3]:
        text += Text.assemble(("\n└ ", "dim"), views.quoted(source))
    return text
