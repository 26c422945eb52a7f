"""Loads the prompts in a package's `prompts/` folder."""

from functools import cache
from importlib.resources import files


@cache
def load_prompt(package: str, name: str) -> str:
    return (files(package) / "prompts" / f"{name}.txt").read_text(encoding="utf-8").strip()


def with_guidance(prompt: str, *, instructions: str = "", language: str = "") -> str:
    """Appends the language and the custom instructions from the configuration."""
    parts = [prompt]
    if language:
        parts.append(f"Write in this language: {language}. Keep names as they are written.")
    if instructions:
        parts.append(f"Further instructions from the operator:\n{instructions}")
    return "\n\n".join(parts)
