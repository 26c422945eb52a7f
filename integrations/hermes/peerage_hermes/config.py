"""The provider's settings, from $HERMES_HOME/peerage.json."""

import json
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from .writes import legal_id

FILE_NAME = "peerage.json"


@dataclass(frozen=True)
class Config:
    url: str = "http://127.0.0.1:8000"
    workspace: str = "default"
    user: str = "user"
    assistant: str = "hermes"
    # Platform identities, such as "telegram:123", that are the same person as a peer.
    aliases: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, home: Path) -> Self:
        """Raises ValueError: with a guess at the settings, text could go to the wrong place."""
        path = home / FILE_NAME
        try:
            given = json.loads(path.read_bytes()) if path.exists() else {}
            if not isinstance(given, dict):
                raise ValueError("it must hold a JSON object")
            return cls().changed(given)
        except (OSError, ValueError, RecursionError) as problem:
            raise ValueError(f"Cannot use {path}: {problem}") from None

    def changed(self, values: dict[str, Any]) -> Self:
        known = [known.name for known in fields(self)]
        for name, value in values.items():
            if name not in known:
                raise ValueError(f"unknown key {name!r}; the keys are {', '.join(known)}")
            if not isinstance(value, type(getattr(self, name))) or value == "":
                raise ValueError(f"{name} must be {'an object' if name == 'aliases' else 'text'}")
        config = replace(self, **values)
        url = urlsplit(config.url)
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError("url must be Peerage's HTTP address, such as http://127.0.0.1:8000")
        return config

    def save(self, home: Path) -> None:
        (home / FILE_NAME).write_text(json.dumps(vars(self), indent=2) + "\n", "utf-8")

    def peer_for(self, platform: str, user_id: object) -> str:
        """On a messaging platform, each person has a memory of their own."""
        identity = f"{platform}:{user_id}"
        return legal_id(str(self.aliases.get(identity, identity)) if user_id else self.user)
