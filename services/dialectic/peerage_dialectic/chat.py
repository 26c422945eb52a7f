"""Serves Chat."""

import asyncio
from collections.abc import AsyncIterator

from peerage.v1 import dialectic_pb2 as pb
from peerage_dialectic.answering import Answerer
from peerage_dialectic.question import resolve
from peerage_store.statements import Pool


class Chats:
    def __init__(self, pool: Pool, answerer: Answerer, heartbeat_seconds: float) -> None:
        self._pool = pool
        self._answerer = answerer
        self._heartbeat_seconds = heartbeat_seconds

    async def Chat(self, request: pb.ChatRequest) -> AsyncIterator[pb.ChatResponse]:
        question = await resolve(self._pool, request)
        # The work has a task of its own, so that its timeout never fires in the caller's code.
        pieces: asyncio.Queue[str | None] = asyncio.Queue()

        def show(piece: str) -> None:
            if piece:
                pieces.put_nowait(piece)

        work = asyncio.create_task(self._answerer.answer(question, show))
        heart = asyncio.create_task(self._beat(pieces))
        work.add_done_callback(lambda _: pieces.put_nowait(None))
        try:
            while (piece := await pieces.get()) is not None:
                yield pb.ChatResponse(delta=piece + _waiting_text(pieces))
            yield pb.ChatResponse(answer=work.result())
        finally:
            work.cancel()
            heart.cancel()

    async def _beat(self, pieces: asyncio.Queue[str | None]) -> None:
        """An empty piece keeps a proxy from closing the connection as idle.

        It goes out even while text flows, since a view may be holding that text back.
        """
        while True:
            await asyncio.sleep(self._heartbeat_seconds)
            pieces.put_nowait("")


def _waiting_text(pieces: asyncio.Queue[str | None]) -> str:
    """A model that writes faster than its pieces can be sent has them sent together."""
    waiting = [pieces.get_nowait() for _ in range(pieces.qsize())]
    if None in waiting:
        pieces.put_nowait(None)
    return "".join(filter(None, waiting))
