"""Restores an export, sending each entry to the service that owns it."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from peerage import Client, InvalidArgument, NotFound, Unavailable
from peerage.v1 import transfer_pb2 as pb
from peerage_cli.imports import export_file
from peerage_cli.imports.export_file import kind_of
from peerage_cli.imports.progress import progress
from peerage_domain.exports import RECORDS, Outcome, drop_references
from peerage_importer.records import UnreadableSource

BATCH_ENTRIES = 200
BATCH_BYTES = 4 * 1024 * 1024
ATTEMPTS = 3


def restore(client: Client, path: Path, total: int) -> dict[str, Counter[str]]:
    """What became of the entries of each kind."""
    tally: dict[str, Counter[str]] = {}
    forgotten: dict[str, set[str]] = {"peer": set(), "session": set()}
    with progress("Restoring", total) as advance:
        for kind, entries in groupby(export_file.read(path), key=kind_of):
            counts = tally.setdefault(kind, Counter())
            for outcome in _outcomes(
                client, kind, _surviving(entries, forgotten, counts), forgotten
            ):
                name = pb.RestoreOutcome.Name(outcome).removeprefix("RESTORE_OUTCOME_")
                counts[name.lower()] += 1
                advance(1)
    return tally


def _surviving(
    entries: Iterable[pb.ExportEntry], forgotten: dict[str, set[str]], counts: Counter[str]
) -> Iterator[pb.ExportEntry]:
    peers, sessions = forgotten["peer"], forgotten["session"]
    for entry in entries:
        if not (peers or sessions) or drop_references(entry, peers, sessions):
            yield entry
        else:
            counts["forgotten"] += 1


def _outcomes(
    client: Client, kind: str, entries: Iterable[pb.ExportEntry], forgotten: dict[str, set[str]]
) -> Iterator[Outcome]:
    if kind == "standing_question":
        yield from (_set_question(client, entry.standing_question) for entry in entries)
    elif kind in RECORDS:
        for batch in _batches(entries):
            outcomes = _send(client, "RestoreRecords", batch).outcomes
            for entry, outcome in zip(batch, outcomes, strict=True):
                if kind in forgotten and outcome == pb.RESTORE_OUTCOME_FORGOTTEN:
                    forgotten[kind].add(getattr(entry, kind).id)
                yield outcome
    else:
        yield from _memory_outcomes(client, entries)


def _memory_outcomes(client: Client, entries: Iterable[pb.ExportEntry]) -> Iterator[Outcome]:
    """A conclusion may depend on a later one, so those are resent while that restores more."""
    restored_in_part: set[str] = set()
    while True:
        waiting, progressed = [], False
        for batch in _batches(entries):
            reply = _send(client, "RestoreMemory", batch)
            for at, (entry, outcome) in enumerate(zip(batch, reply.outcomes, strict=True)):
                progressed |= outcome == pb.RESTORE_OUTCOME_RESTORED
                names = {belief.id for belief in entry.conclusion.beliefs}
                best = pb.RESTORE_OUTCOME_RESTORED if names & restored_in_part else outcome
                if at not in reply.awaiting_premises:
                    yield best
                    continue
                waiting.append((entry, best))
                if best == pb.RESTORE_OUTCOME_RESTORED:
                    restored_in_part |= names
        if not (waiting and progressed):
            yield from (outcome for _, outcome in waiting)
            return
        entries = [entry for entry, _ in waiting]


def _batches(entries: Iterable[pb.ExportEntry]) -> Iterator[list[pb.ExportEntry]]:
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        size += entry.ByteSize()
        if len(batch) == BATCH_ENTRIES or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _send(client: Client, rpc: str, batch: list[pb.ExportEntry]) -> Any:
    """A batch is refused whole, so its halves are sent until one entry is left to be named."""
    try:
        return _call(client, rpc, batch)
    except InvalidArgument as problem:
        if len(batch) == 1:
            raise UnreadableSource(
                f"{_named(batch[0])} cannot be restored: {str(problem).rstrip('.')}"
            ) from None
        _send(client, rpc, batch[: len(batch) // 2])
        _send(client, rpc, batch[len(batch) // 2 :])
        raise


def _named(entry: pb.ExportEntry) -> str:
    kind = kind_of(entry)
    holders = entry.conclusion.beliefs or [getattr(entry, kind)]
    ids = (getattr(holders[0], field, "") for field in ("id", "session_id", "observed_id"))
    return f"The {kind.replace('_', ' ')} {next(filter(None, ids), '')}".rstrip()


def _call(client: Client, rpc: str, batch: list[pb.ExportEntry]) -> Any:
    for _ in range(ATTEMPTS - 1):
        try:
            return client.call(rpc, entries=batch)
        except Unavailable:
            time.sleep(1)
    return client.call(rpc, entries=batch)


def _set_question(client: Client, question: Any) -> Outcome:
    try:
        client.call("GetStandingQuestion", question_id=question.id)
    except NotFound:
        client.call("SetStandingQuestion", question=question)
        return pb.RESTORE_OUTCOME_RESTORED
    return pb.RESTORE_OUTCOME_ALREADY_THERE
