"""An import of history: one pass to count and check it, and a second to send it."""

import json
import sys
from dataclasses import asdict

import typer

from peerage import Client
from peerage_cli import terminal
from peerage_cli.imports.checkpoint import Checkpoint
from peerage_cli.imports.progress import progress
from peerage_cli.terminal import counted
from peerage_importer.records import Json, Skip
from peerage_importer.sources import Source
from peerage_importer.survey import Survey
from peerage_importer.writer import Writer, batches


def surveyed(source: Source, *, printing: bool) -> Survey:
    survey = Survey()
    with progress("Reading", None, shown=not printing) as advance:
        for record in source.read():
            survey.add(record)
            advance(1)
            if printing and not isinstance(record, Skip):
                fields = {"record": type(record).__name__.lower()} | asdict(record)
                sys.stdout.write(json.dumps(fields, default=lambda at: at.isoformat()) + "\n")
    survey.require_records()
    return survey


def show(survey: Survey) -> None:
    terminal.show(
        f"Found {counted(survey.messages, 'message')} in {counted(len(survey.sessions), 'session')}"
        f" and {counted(survey.facts, 'fact')}: about {counted(survey.tokens, 'token')}."
    )
    if speakers := survey.speakers():
        headers = "Peer", "Role", "Messages", "From", "To", "First words"
        terminal.show("", terminal.table(headers, map(dict.values, speakers)), "")
    if more := len(survey.authors) - len(speakers):
        terminal.show(f"And {counted(more, 'more peer')}.")
    if survey.unread:
        terminal.show(f"Columns that are not read: {', '.join(survey.unread)}.")
    if survey.undated:
        terminal.show(f"With no time of their own: {counted(survey.undated, 'message')}.")
    if survey.undated and survey.unread:
        terminal.show("If one of those columns holds the time, name it `created_at`.")
    if survey.skipped:
        rows = (
            (f"{n:,}", why, survey.first_skipped[why]) for why, n in survey.skipped.most_common()
        )
        terminal.show("", terminal.table(("Skipped", "Reason", "First at"), rows), "")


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
