"""Reads fields of unofficial formats. They change, so a value of another type counts as absent."""

from typing import Any


def text_of(value: object) -> str:
    return value if isinstance(value, str) else ""


def object_of(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def list_of(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def spoken(content: object) -> str:
    """The words in a string, or in a list of content blocks."""
    blocks = content if isinstance(content, list) else [content]
    texts = (text_of(object_of(b).get("text")) if _is_speech(b) else text_of(b) for b in blocks)
    return "\n\n".join(text.strip() for text in texts if text.strip())


def without_spans(text: str, tag: str) -> str:
    """Drops each `<tag>...</tag>` that a program put among someone's words."""
    first, *rest = text.split(f"<{tag}>")
    parts = (part.partition(f"</{tag}>") for part in rest)
    kept = (after if closed else f"<{tag}>{inside}" for inside, closed, after in parts)
    return "".join((first, *kept)).strip()


def _is_speech(block: object) -> bool:
    kind = object_of(block).get("type") or object_of(block).get("content_type")
    return kind in ("text", "input_text", "output_text", "audio_transcription")
