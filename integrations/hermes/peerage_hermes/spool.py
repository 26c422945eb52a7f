"""A queue on disk that holds writes until Peerage has them, and sends them in order."""

import json
import logging
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from .api import Failure, Json

log = logging.getLogger(__name__)

LONGEST_PAUSE = 30.0


class Spool:
    """Several processes may share the folder: each write is safe to send twice."""

    def __init__(self, folder: Path, send: Callable[[Json], None]) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = folder
        self._send = send
        self._last_number = 0
        self._closed = False
        self._wake = threading.Event()

    def start(self) -> None:
        """Delivers in the background until `close`."""
        threading.Thread(target=self._keep_delivering, name="peerage-spool", daemon=True).start()

    def put(self, write: Json) -> None:
        self._last_number = max(time.time_ns(), self._last_number + 1)
        partial = self._folder / f"{self._last_number:020}-{os.urandom(16).hex()}.partial"
        with partial.open("w", encoding="utf-8") as file:
            json.dump(write, file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(partial.with_suffix(".json"))
        self._wake.set()

    def flush(self, seconds: float) -> bool:
        """Whether all was delivered in time."""
        self._wake.set()
        deadline = time.monotonic() + seconds
        while (waiting := any(self._folder.glob("*.json"))) and time.monotonic() < deadline:
            time.sleep(0.02)
        return not waiting

    def close(self) -> None:
        self._closed = True
        self._wake.set()

    def deliver(self) -> None:
        """Raises Failure at the first write that must wait."""
        for path in sorted(self._folder.glob("*.json")):
            self._deliver_one(path)

    def _keep_delivering(self) -> None:
        pause = 0.0
        while not self._closed:
            self._wake.clear()
            try:
                self.deliver()
                pause = 0
            except (Failure, OSError) as problem:
                if not pause:
                    log.warning("%s Writes wait in %s.", problem, self._folder)
                pause = min(pause * 2 or 0.5, LONGEST_PAUSE)
            self._wake.wait(pause or LONGEST_PAUSE)

    def _deliver_one(self, path: Path) -> None:
        try:
            self._send(json.loads(path.read_bytes()))
            path.unlink()
        except FileNotFoundError:
            pass  # Another process delivered it.
        except (Failure, ValueError, LookupError, TypeError) as problem:
            if isinstance(problem, Failure) and not problem.final:
                raise
            # Set aside, or it would hold up every later write for ever.
            kept = path.replace(path.with_suffix(".refused"))
            log.warning("Peerage refused a write, which is kept as %s: %s", kept, problem)
