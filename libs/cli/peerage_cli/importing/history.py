"""An import of history: one pass to count and check it, and a second to send it."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path

import typer

from peerage import Client
from peerage_cli.importing import sources
from peerage_cli.importing.checkpoint import Checkpoint
from peerage_cli.importing.fitting import fitted
from peerage_cli.importing.progress import progress
from peerage_cli.importing.records import Json, Options, Record, Skip, Unreadable
from peerage_cli.importing.survey import Survey
from peerage_cli.importing.withdrawing import without_withdrawn
from peerage_cli.importing.writing import Writer, batches


@dataclass(frozen=True, slots=True)
class Source:
    read: Callable[[], Iterator[Record]]
    # The same only while the records are. None for a source that may change unseen.
    identity: object

    @classmethod
    def of_paths(cls, paths: list[Path], options: Options) -> "Source":
        found = [sources.files_of(path) for path in paths]
        files = [file for wanted, _ in found for file in wanted]
        states = [(f.resolve(), f.stat().st_size, f.stat().st_mtime_ns) for f in files]
        live = any(file.suffix == ".db" for file in files)

        def read() -> Iterator[Record]:
            records = (record for file in files for record in sources.read(file, options))
            return fitted(without_withdrawn(chain(*(others for _, others in found), records)))

        return cls(read, None if live else (states, options))

    @classmethod
    def of_honcho(cls, url: str, workspace: str, options: Options) -> "Source":
        from peerage_cli.importing.readers import honcho

        key = os.environ.get("HONCHO_API_KEY", "").strip()
        return cls(lambda: fitted(honcho.read(url, workspace, key, options)), None)


def surveyed(source: Source, *, printing: bool) -> Survey:
    survey = Survey()
    with progress("Reading", None, shown=not printing) as advance:
        for record in source.read():
            survey.add(record)
            advance(1)
            if printing and not isinstance(record, Skip):
                fields = {"record": type(record).__name__.lower()} | asdict(record)
                sys.stdout.write(json.dumps(fields, default=lambda at: at.isoformat()) + "\n")
    if not survey.records:
        raise Unreadable(f"Found nothing to import: {survey.as_line().rstrip('.')}")
    return survey


def confirm(client: Client) -> None:
    if sys.stdin.isatty():
        typer.confirm(f"Import into workspace {client.workspace}?", True, abort=True, err=True)


def send(client: Client, source: Source, survey: Survey, *, learn: bool, reuse_ids: bool) -> Json:
    workspace = client.call("EnsureWorkspace").workspace
    checkpoint = Checkpoint(workspace.uid, source.identity, reuse_ids)
    writer, done, resumed = Writer(client, learn=learn, reuse_ids=reuse_ids), 0, checkpoint.load()
    records = writer.timed(record for record in source.read() if not isinstance(record, Skip))
    with progress("Importing", survey.records) as advance:
        for batch in batches(records):
            done += len(batch)
            if done > resumed:
                writer.write(batch)
                if source.identity:
                    checkpoint.save(done)
            advance(len(batch))
    checkpoint.clear()
    outcomes = "added", "already_there", "forgotten", "under_forgotten_id", "without_session"
    return {name: writer.counts[name] for name in outcomes} | {"sent_earlier": resumed}
