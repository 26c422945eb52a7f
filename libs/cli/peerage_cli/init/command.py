"""The `peerage init` command."""

from typing import Annotated

import typer

from peerage_cli.runner import ConfigOption, one_line_errors


def init(
    provider: Annotated[
        str,
        typer.Option(
            help="openai, anthropic, gemini, azure, openrouter, ollama, vllm, lmstudio or other."
        ),
    ] = "",
    model: Annotated[str, typer.Option(help="The model's name at that provider.")] = "",
    base_url: Annotated[str, typer.Option(help="The address, if it is not the usual one.")] = "",
    key_stdin: Annotated[
        bool,
        typer.Option("--key-stdin", help="Read the API key from standard input, and store it."),
    ] = False,
    timeout: Annotated[
        int | None,
        typer.Option(
            min=1, help="The time limit of one model call, in seconds.", show_default="120"
        ),
    ] = None,
    check: Annotated[bool, typer.Option(help="Try one extraction before saving.")] = True,
    config: ConfigOption = None,
) -> None:
    """Choose a chat model, try it, and save it for the other commands. Asks for what is missing."""
    from peerage_cli.init.choice import Flags
    from peerage_cli.init.setup import set_up

    flags = Flags(provider.strip(), base_url.strip(), model.strip(), key_stdin, timeout)
    with one_line_errors():
        set_up(flags, config, check=check)
