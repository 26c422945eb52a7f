"""The `peerage demo` command, which starts a temporary server."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from peerage_cli.commands.connection import refusals_as_one_line
from peerage_cli.demo.transcript import read_transcript
from peerage_cli.runner import ConfigOption, one_line_errors, run_until_stopped, say
from peerage_importer.sample_story import StorySession, sample_story

if TYPE_CHECKING:
    from peerage_runtime.settings import Settings

STORY_TURN = "Book somewhere for dinner on Friday, for me and my sister."
# Only these reach the demo's stack, so no setting, present or future, can aim it at real data.
BORROWED_SETTINGS = ("cache_dir", "llm_", "models", "embedding_", "rerank_")


def demo(
    transcript: Annotated[
        Path | None,
        typer.Argument(help="Your own conversation: `name: words` a line, `---` between sessions."),
    ] = None,
    turn: Annotated[
        str | None, typer.Option("--turn", "-t", help="The request to brief an agent for.")
    ] = None,
    question: Annotated[str, typer.Option("--question", "-q", help="Also ask this.")] = "",
    config: ConfigOption = None,
) -> None:
    """See weeks of chat become a briefing for a new request. Nothing is kept."""
    from peerage_runtime.settings import load_settings

    with one_line_errors(), refusals_as_one_line():
        if transcript:
            sessions = read_transcript(transcript)
        else:
            sessions = sample_story()
            turn = turn or STORY_TURN
        given = load_settings(config)
        borrowed = {name: value for name, value in given if name.startswith(BORROWED_SETTINGS)}
        with TemporaryDirectory(prefix="peerage-demo-") as folder:
            own = given.model_construct(
                data_dir=Path(folder), http_port=0, grpc_port=0, log_level="error", **borrowed
            )
            run_until_stopped(_run(own, sessions, turn or "", question), "peerage", own)


def _first_person(sessions: list[StorySession]) -> str:
    turns = [turn for story_session in sessions for turn in story_session.turns]
    return next((turn for turn in turns if not turn.by_assistant), turns[0]).peer


async def _run(
    settings: "Settings", sessions: list[StorySession], turn: str, question: str
) -> None:
    from peerage import AsyncClient
    from peerage_cli.demo.presenter import DemoPresenter
    from peerage_cli.launcher import all_services
    from peerage_cli.shutdown import cancel_on_signals

    cancel_on_signals()
    say("Starting Peerage in a temporary folder")
    async with (
        all_services(settings, say) as ports,
        AsyncClient(ports.grpc_address, api_key="", workspace="demo") as client,
    ):
        await DemoPresenter(client, settings.llm_model).run(
            sessions, _first_person(sessions), turn, question
        )
