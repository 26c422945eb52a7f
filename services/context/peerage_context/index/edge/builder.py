"""Builds a finished shard in a process of its own, since building holds the GIL for minutes."""

import asyncio
import fcntl
import os
import pickle
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO

import qdrant_edge as edge

from peerage_context.index.edge.shard import Shard, Stored, vector_of
from peerage_context.index.edge.word_counts import WordCounter
from peerage_context.index.store import VECTOR_NAME, Sparse
from peerage_domain.errors import Unavailable

NICENESS = 10


async def build_shard(
    folder: Path, dimensions: int | None, batches: Iterable[list[Stored]]
) -> None:
    lifeline, held = os.pipe()
    with os.fdopen(lifeline, "rb"), os.fdopen(held, "wb"):
        # Not the event loop's own way, which forks the whole server and so stops it for a while.
        builder = subprocess.Popen(  # noqa: ASYNC220
            [sys.executable, "-P", "-m", __name__, folder, str(dimensions or 0), str(lifeline)],
            stdin=subprocess.PIPE,
            pass_fds=[lifeline],
            start_new_session=True,  # Ctrl-C is for the server, which then ends the builder.
        )
        assert builder.stdin
        try:
            with suppress(BrokenPipeError):  # Its exit status tells of that.
                for batch in chain(batches, [None]):
                    await asyncio.to_thread(_send, builder.stdin, batch)
            await asyncio.to_thread(builder.wait)
        finally:
            builder.kill()
            await asyncio.to_thread(builder.wait)
            with suppress(BrokenPipeError):
                builder.stdin.close()
    if status := builder.returncode:
        raise Unavailable(f"The process that builds {folder} ended with status {status}.")


def _send(pipe: IO[bytes], batch: list[Stored] | None) -> None:
    pipe.write(pickle.dumps(batch))
    pipe.flush()


def _build(folder: Path, dimensions: int | None) -> None:
    shard, counter = Shard.create(folder, dimensions, finished=True), WordCounter()
    while (batch := pickle.load(sys.stdin.buffer)) is not None:
        points = []
        for point_id, vector, payload in batch:
            points.append(edge.Point(point_id, {VECTOR_NAME: vector_of(vector)}, payload))
            words = vector.indices if isinstance(vector, Sparse) else []
            counter.add(int(payload["workspace"]), payload["peer"], words)
        shard.engine.update(edge.UpdateOperation.upsert_points(points))
    counter.save(folder)
    del counter
    shard.engine.optimize()
    shard.engine.flush()
    shard.engine.close()


def _end_with_server(lifeline: int) -> None:
    """When the server's end of the pipe closes, Linux sends SIGIO, which needs no GIL to kill."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


if __name__ == "__main__":
    _end_with_server(int(sys.argv[3]))
    os.nice(NICENESS)
    _build(Path(sys.argv[1]), int(sys.argv[2]) or None)
