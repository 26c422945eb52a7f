"""Adds Peerage's hooks to an agent's JSON settings, or takes them out, and keeps the rest."""

import json
import re
from typing import Any

from peerage_hooks.events import EVENTS

Json = dict[str, Any]

_OURS = " -m peerage_hooks "


def with_hooks(text: str, hook: Json | None) -> str:
    """Returns the text with the hooks, or without them for None. Bad JSON raises ValueError."""
    before, settings = _parsed(text), _parsed(text)
    events = settings.setdefault("hooks", {})
    if not isinstance(events, dict):
        raise ValueError('"hooks" must be an object')
    for event in EVENTS:
        if not isinstance(groups := events.get(event, []), list):
            raise ValueError(f'"hooks.{event}" must be a list')
        if changed := _changed(groups, hook):
            events[event] = changed
        elif groups:
            del events[event]
    if not events and before.get("hooks") != {}:
        del settings["hooks"]
    return text if settings == before else _written(settings, like=text)


def _changed(groups: list[Any], hook: Json | None) -> list[Any]:
    """Replaces our hook in place, because Codex identifies a trusted hook by its position."""
    kept, waiting = [], [hook] if hook else []
    for group in groups:
        handlers = group.get("hooks") if isinstance(group, dict) else None
        if not isinstance(handlers, list) or not any(map(_is_ours, handlers)):
            kept.append(group)
            continue
        handlers = [
            waiting.pop() if _is_ours(h) else h for h in handlers if waiting or not _is_ours(h)
        ]
        if handlers:
            kept.append(group | {"hooks": handlers})
    return [*kept, {"hooks": waiting}] if waiting else kept


def _is_ours(handler: Any) -> bool:
    return isinstance(handler, dict) and _OURS in str(handler.get("command"))


def _parsed(text: str) -> Json:
    settings = json.loads(text, object_pairs_hook=_without_repeats) if text.strip() else {}
    if not isinstance(settings, dict):
        raise ValueError("it must hold a JSON object")
    return settings


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    """Writing the file again would lose one of the two."""
    found: Json = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'the key "{key}" stands twice in one object')
        found[key] = value
    return found


def _written(settings: Json, like: str) -> str:
    indent = found[1] if (found := re.search(r'\n([ \t]+)"', like)) else "  "
    text = json.dumps(settings, indent=indent, ensure_ascii=False, allow_nan=False) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in like else text
