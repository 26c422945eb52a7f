"""A hook's settings, which all come from its command line."""

import os
import sys
from typing import NamedTuple

from peerage_hermes.api import Api


class Settings(NamedTuple):
    agent: str
    url: str
    workspace: str
    user: str
    wait_ms: str
    # For the writes that wait, and for what each session has been told.
    folder: str

    @staticmethod
    def of(arguments: list[str]) -> "Settings":
        return Settings(**dict(argument.split("=", 1) for argument in arguments))

    def command(self, module: str) -> list[str]:
        """-E and -P keep the modules of the repository at hand from standing in for Python's."""
        arguments = (f"{name}={value}" for name, value in self._asdict().items())
        return [sys.executable, "-E", "-P", "-m", module, *arguments]

    def api(self) -> Api:
        return Api(self.url, self.workspace, os.environ.get("PEERAGE_API_KEY", "").strip())
