"""Finds the settings file, and drops its values for an endpoint that a variable has moved."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from peerage_models.providers import GENERIC, PROVIDERS

log = logging.getLogger(__name__)

Values = dict[str, Any]

_ENDPOINTS = ("llm_", "embedding_", "rerank_", "qdrant_")
# These settings belong to one address, and are dropped when it changes.
_BOUND = (
    *("provider", "base_url", "url", "api_key"),
    *("window_tokens", "calls_at_once", "reasoning_effort", "extra_body"),
)


class EndpointLocation(NamedTuple):
    """The provider and URL that a set of settings gives for an endpoint."""

    provider: str
    url: str

    @classmethod
    def of(cls, values: Mapping[str, Any], prefix: str) -> "EndpointLocation":
        url = values.get(f"{prefix}base_url") or values.get(f"{prefix}url", "")
        return cls(str(values.get(f"{prefix}provider", "")).lower(), str(url).rstrip("/"))

    @property
    def address(self) -> str:
        return self.url or PROVIDERS.get(self.provider, GENERIC).base_url

    def is_moved_by(self, new: "EndpointLocation") -> bool:
        """A key that was stored with no address belongs to whichever address is given."""
        if not (any(self) and any(new)) or new in (self, (self.provider, "")):
            return False
        return not self.address or new.address != self.address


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


def values_in_force(stored: Values, given: Values, *, is_named: bool) -> Values:
    """Returns the file's values that still apply, given the environment's."""
    # Version 0.1.0 had no providers and no default file, and kept a key wherever the address went.
    if is_named and not (_names_a_provider(stored) or _names_a_provider(given)):
        return stored
    kept = without_moved_endpoints(stored, given)
    for name in sorted(stored.keys() - kept.keys() - given.keys()):
        if name.endswith("api_key"):
            log.warning("The file's %s is not used, since a variable changes its address.", name)
    return kept


def without_moved_endpoints(stored: Values, given: Values) -> Values:
    """Leaves out the address, key and tuning of each endpoint that `given` moves elsewhere."""
    kept = dict(stored)
    for prefix in _ENDPOINTS:
        if EndpointLocation.of(stored, prefix).is_moved_by(EndpointLocation.of(given, prefix)):
            kept = _unbound(kept, prefix)
    if isinstance(tasks := stored.get("models"), Mapping):
        shared = EndpointLocation.of(stored, "llm_"), EndpointLocation.of(given, "llm_")
        kept["models"] = {
            task: _task_values(own, given.get("models", {}).get(task, {}), *shared)
            for task, own in tasks.items()
        }
    return kept


def _names_a_provider(values: Mapping[str, Any]) -> bool:
    inner = (value for value in values.values() if isinstance(value, Mapping))
    return any(name.endswith("provider") for name in values) or any(map(_names_a_provider, inner))


def _task_values(stored: Any, given: Any, old: EndpointLocation, new: EndpointLocation) -> Any:
    """A task with no address uses the shared one, and its fallback uses the task's."""
    if not (isinstance(stored, dict) and isinstance(given, dict)):
        return stored
    for prefix in ("", "fallback_"):
        if any(own := EndpointLocation.of(stored, prefix)):
            old = new = own
        if any(own := EndpointLocation.of(given, prefix)):
            new = own
        if old.is_moved_by(new):
            stored = _unbound(stored, prefix)
    return stored


def _unbound(values: Values, prefix: str) -> Values:
    bound = {prefix + name for name in _BOUND}
    return {name: value for name, value in values.items() if name not in bound}
