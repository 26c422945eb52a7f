"""Where the file of settings is, and which of its values hold once the environment has spoken."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

Values = dict[str, Any]
# An endpoint's provider and URL.
Place = tuple[str, str]

_NOWHERE: Place = ("", "")
_PREFIXES = ("llm_", "embedding_", "rerank_", "qdrant_")
# These can hold at another address too. The rest describe the endpoint that was left.
_PORTABLE = ("model", "timeout_seconds", "ca_file", "query_prefix", "passage_prefix")


def named_config(flag: Path | None) -> Path | None:
    return flag or (Path(path) if (path := os.environ.get("PEERAGE_CONFIG")) else None)


def default_config() -> Path:
    """The file that `peerage init` writes."""
    # Not Path.home(), which raises for a container's user who has no home.
    folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")  # noqa: PTH111
    return Path(folder) / "peerage" / "config.toml"


def config_in_use(flag: Path | None) -> Path | None:
    """A file that was named must exist. The default one need not."""
    return named_config(flag) or (default_config() if os.path.lexists(default_config()) else None)


def without_moved_endpoints(stored: Values, given: Values) -> Values:
    """Leaves out the file's key and tuning for each endpoint that `given` moves elsewhere."""
    kept = dict(stored)
    for prefix in _PREFIXES:
        if is_moved(place_of(stored, prefix), place_of(given, prefix)):
            kept = _portable(kept, prefix)
    if isinstance(tasks := stored.get("models"), Mapping):
        kept["models"] = {
            task: _task_values(own, given.get("models", {}).get(task, {}), stored, given)
            for task, own in tasks.items()
        }
    return kept


def place_of(values: Mapping[str, Any], prefix: str) -> Place:
    url = values.get(f"{prefix}base_url") or values.get(f"{prefix}url", "")
    return str(values.get(f"{prefix}provider", "")), str(url).rstrip("/")


def is_moved(old: Place, new: Place) -> bool:
    """A key that was stored with no address belongs to whichever address is given."""
    return old != _NOWHERE and any(now and now != was for was, now in zip(old, new, strict=True))


def _task_values(own: Any, given_own: Any, stored: Values, given: Values) -> Any:
    """A task with no address uses the shared one, and its fallback uses the task's."""
    if not (isinstance(own, dict) and isinstance(given_own, dict)):
        return own
    old = place_of(stored, "llm_")
    moved = is_moved(old, place_of(given, "llm_"))
    for prefix in ("", "fallback_"):
        if (place := place_of(own, prefix)) != _NOWHERE:
            old, moved = place, False
        if (new := place_of(given_own, prefix)) != _NOWHERE:
            moved = is_moved(old, new)
        if moved:
            own = _portable(own, prefix)
    return own


def _portable(values: Values, prefix: str) -> Values:
    """A task's fallback is an endpoint of its own, and is judged apart."""
    return {
        name: value
        for name, value in values.items()
        if not name.startswith(prefix)
        or name.removeprefix(prefix).startswith("fallback_")
        or name.removeprefix(prefix) in _PORTABLE
    }
