"""Asks for what the flags left out. Away from a terminal, it names the flag that is missing."""

import os
import sys
from collections.abc import Sequence

import typer

from peerage_cli.runner import say
from peerage_cli.terminal import printable
from peerage_domain.errors import StartupError
from peerage_models.providers import GENERIC, PROVIDERS, Provider

OTHER = "other"
MOST_KEY_CHARS = 16_384


def at_terminal() -> bool:
    return sys.stdin.isatty()


def provider_named(name: str) -> Provider:
    if name.lower() not in (*PROVIDERS, OTHER):
        raise StartupError(f"Unknown provider {name!r}. Use one of {_provider_names()}.")
    return PROVIDERS.get(name.lower(), GENERIC)


def ask_provider(default: str) -> str:
    _need_terminal(f"--provider, with one of {_provider_names()}")
    say("Which provider runs your chat model? Conversations are sent to it, and nowhere else.")
    names = [*PROVIDERS, OTHER]
    _list([f"{name:<11}{provider_named(name).title}" for name in names])
    while (name := _chosen("Provider", names, default).lower()) not in names:
        say("Give a number or a name from the list.")
    return name


def ask_url(provider: Provider, default: str) -> str:
    _need_terminal(f"--base-url, with the address of {provider.title}")
    while not (url := _ask("Address", default)).startswith(("http://", "https://")):
        say("It must start with http:// or https://.")
    return url


def ask_model(offered: Sequence[str], default: str) -> str:
    names = f" The server has {printable(', '.join(offered))}" if offered else ""
    _need_terminal(f"--model.{names}".removesuffix("."))
    _list(offered)
    return _chosen("Model", offered, default)


def ask_key(provider: Provider, *, stored: bool) -> str:
    """Empty if the key that is there already, or none, will do."""
    if stored:
        otherwise = "keeps the stored one"
    elif os.environ.get(provider.key_variable):
        otherwise = f"uses {provider.key_variable}, which is then not stored"
    else:
        otherwise = "" if provider.needs_key else "for none"
    question = f"API key (Enter {otherwise})" if otherwise else "API key"
    default = "" if otherwise else None
    typed = typer.prompt(question, default, hide_input=True, show_default=False, err=True)
    return _checked_key(typed)


def key_from_stdin() -> str:
    piped = sys.stdin.buffer.read(MOST_KEY_CHARS + 1).decode("utf-8-sig", "replace")
    if not (key := _checked_key(piped)):
        raise StartupError("--key-stdin found no key on standard input.")
    return key


def _checked_key(text: str) -> str:
    key = text.strip()
    if len(text) > MOST_KEY_CHARS or not all("!" <= character <= "~" for character in key):
        raise StartupError("That is not a key: a key is one word of printable ASCII characters.")
    return key


def _need_terminal(flag: str) -> None:
    if not at_terminal():
        raise StartupError(f"There is no terminal to ask on, so give {flag}.")


def _provider_names() -> str:
    return ", ".join([*PROVIDERS, OTHER])


def _list(options: Sequence[str]) -> None:
    for number, option in enumerate(options, start=1):
        say(f"{number:>3}  {printable(option)}")


def _chosen(question: str, options: Sequence[str], default: str) -> str:
    """An option by its number, or else what was typed."""
    typed = _ask(question, default)
    return {str(n): option for n, option in enumerate(options, start=1)}.get(typed, typed)


def _ask(question: str, default: str) -> str:
    return str(typer.prompt(question, default or None, err=True)).strip()
