"""Runs `peerage init`: reads the file, chooses a model, tries it and saves the choice."""

import asyncio
import shlex
from dataclasses import replace
from pathlib import Path

import typer

from peerage_cli.doctor.chat_models import check_limits, open_model
from peerage_cli.doctor.model_check import check_extraction
from peerage_cli.doctor.ollama import loaded_window
from peerage_cli.doctor.results import CheckResult, any_failed, show_results, show_verdict
from peerage_cli.doctor.verdict import verdict_on
from peerage_cli.init.choice import Flags, ModelChoice, choose
from peerage_cli.init.config_writer import write_config
from peerage_cli.init.questions import at_terminal
from peerage_cli.runner import say
from peerage_cli.terminal import console, plain, printable
from peerage_domain.errors import StartupError
from peerage_runtime.config_file import EndpointLocation, Values, default_config, named_config
from peerage_runtime.settings import PREFIX, environment_values, read_file


def set_up(flags: Flags, config: Path | None, *, check: bool) -> None:
    path = named_config(config) or default_config()
    if path.exists() and not path.is_file():
        raise StartupError(f"{path} is not a file that settings can be saved in.")
    old = read_file(path) if path.exists() else {}
    choice = choose(flags, old)
    choice.settings()  # Nothing is saved that could not be read again.
    results = _try(choice) if check else []
    write_config(path, old, choice.stored)
    typer.echo(f"Saved in {printable(str(path))}, which only you can read.")
    for warning in _warnings(old, choice):
        say(warning)
    option = f" --config {shlex.quote(str(config))}" if config else ""
    typer.echo(
        f"Next, run `peerage demo{option}` to see what it remembers, or `peerage up{option}`."
    )
    show_verdict(results)


def _try(choice: ModelChoice) -> list[CheckResult]:
    doing = f"{choice.endpoint().model} is reading a short, invented conversation"
    with console(stderr=True).status(plain(doing)):
        results = asyncio.run(_check_model(choice))
    show_results(results)
    if any_failed(results) and not (at_terminal() and typer.confirm("Save it anyway?", err=True)):
        raise StartupError("Nothing was saved. To save without trying, add --no-check.")
    return results


async def _check_model(choice: ModelChoice) -> list[CheckResult]:
    """Also notes the window that an Ollama reports, in place of one that it reported before."""
    endpoint = choice.endpoint()
    if endpoint.quirks.name == "ollama":
        endpoint = replace(endpoint, window_tokens=0)
    async with open_model(endpoint) as model:
        results = await check_extraction(model, endpoint, choice.settings())
        if window := await loaded_window(endpoint):
            choice.chosen["llm_window_tokens"] = window
        results += check_limits(model, endpoint, window)
    return [*results, verdict_on(endpoint.model, results)]


def _warnings(old: Values, choice: ModelChoice) -> list[str]:
    new, warnings = choice.stored, []
    for name, value in environment_values().items():
        differs = str(value) != str(new.get(name, ""))
        if differs and (name in new or name in ("llm_provider", "llm_base_url")):
            warnings += [f"{PREFIX}{name.upper()} is set in this shell, and wins over the file."]
    if EndpointLocation.of(old, "llm_").is_moved_by(EndpointLocation.of(new, "llm_")) and (
        new.get("llm_fallback_model") or new.get("models")
    ):
        warnings += [
            "The file names other models too, which may be the old provider's. "
            "`peerage doctor` tries each of them."
        ]
    return warnings
