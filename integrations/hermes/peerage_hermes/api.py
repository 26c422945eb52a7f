"""Calls Peerage's JSON routes. It follows no redirect or proxy, so the key goes nowhere else."""

import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]

# Sending the same request again would be refused again. A bad key is not among them: it can be
# put right, and the turns must then still arrive.
_FINAL = ("INVALID_ARGUMENT", "NOT_FOUND", "ALREADY_EXISTS", "FAILED_PRECONDITION")


class Failure(Exception):
    def __init__(self, message: str, status: str = "UNAVAILABLE") -> None:
        super().__init__(message)
        self.status = status
        self.final = status in _FINAL


class Api:
    def __init__(self, url: str, workspace: str, key: str) -> None:
        self._url = urlsplit(url)
        self.workspace = workspace
        self._headers = {"Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"

    def call(self, method: str, body: Json, timeout: float) -> Json:
        """`method` is like "ContextService/GetContext". Of a stream, this is the last reply."""
        status, data = self._post(method, {"workspaceId": self.workspace, **body}, timeout)
        try:
            reply: Json = json.loads(data.strip().rpartition(b"\n")[2])
            if status == 200 and "error" not in reply:
                return reply
            raise Failure(reply["error"]["message"], reply["error"]["status"])
        except (ValueError, LookupError, TypeError):
            raise Failure(f"{self._url.hostname} answered {status}, and not as Peerage.") from None

    def _post(self, method: str, body: Json, timeout: float) -> tuple[int, bytes]:
        kind = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        path = f"{self._url.path.rstrip('/')}/peerage.v1.{method}"
        try:
            with closing(kind(self._url.hostname or "", self._url.port, timeout=timeout)) as http:
                http.request("POST", path, json.dumps(body), self._headers)
                response = http.getresponse()
                return response.status, response.read()
        except (OSError, HTTPException, ValueError) as problem:
            cause = type(problem).__name__
            raise Failure(f"Peerage did not answer at {self._url.hostname} ({cause}).") from None
