"""Imports history in two passes: one counts and checks it, and one sends it."""

import json
import sys
from dataclasses import asdict

import typer

from peerage import Client
from peerage_cli import terminal
from peerage_cli.imports.checkpoint import Checkpoint
from peerage_cli.imports.progress import progress
from peerage_domain.display import counted
from peerage_importer.records import Json, Skip
from peerage_importer.sources import Source
from peerage_importer.stats import SourceStats
from peerage_importer.writer import ImportWriter, batches


def read_stats(source: Source, *, printing: bool) -> SourceStats:
    stats = SourceStats()
    with progress("Reading", None, shown=not printing) as advance:
        for record in source.read():
            stats.add(record)
            advance(1)
            if printing and not isinstance(record, Skip):
                fields = {"record": type(record).__name__.lower()} | asdict(record)
                sys.stdout.write(json.dumps(fields, default=lambda at: at.isoformat()) + "\n")
    stats.require_records()
    return stats


def show(stats: SourceStats) -> None:
    terminal.show(
        f"Found {counted(stats.messages, 'message')} in {counted(len(stats.sessions), 'session')}"
        f" and {counted(stats.facts, 'fact')}: about {counted(stats.tokens, 'token')}."
    )
    if speakers := stats.speakers():
        headers = "Peer", "Role", "Messages", "From", "To", "First words"
        terminal.show("", terminal.table(headers, map(dict.values, speakers)), "")
    if more := len(stats.authors) - len(speakers):
        terminal.show(f"And {counted(more, 'more peer')}.")
    if stats.unread:
        terminal.show(f"Columns that are not read: {', '.join(stats.unread)}.")
    if stats.undated:
        terminal.show(f"With no time of their own: {counted(stats.undated, 'message')}.")
    if stats.undated and stats.unread:
        terminal.show("If one of those columns holds the time, name it `created_at`.")
    if stats.skipped:
        rows = ((f"{n:,}", why, stats.first_skipped[why]) for why, n in stats.skipped.most_common())
        terminal.show("", terminal.table(("Skipped", "Reason", "First at"), rows), "")


def confirm(client: Client) -> None:
    if sys.stdin.isatty():
        typer.confirm(f"Import into workspace {client.workspace}?", True, abort=True, err=True)


def send(
    client: Client, source: Source, stats: SourceStats, *, learn: bool, reuse_ids: bool
) -> Json:
    workspace = client.call("EnsureWorkspace").workspace
    checkpoint = Checkpoint(workspace.uid, source.identity, reuse_ids)
    writer, done, resumed = (
        ImportWriter(client, learn=learn, reuse_ids=reuse_ids),
        0,
        checkpoint.load(),
    )
    records = writer.timed(record for record in source.read() if not isinstance(record, Skip))
    with progress("Importing", stats.records) as advance:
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
