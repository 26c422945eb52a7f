"""Serves Chat, which streams an answer."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress

from peerage.v1 import dialectic_pb2 as pb
from peerage_dialectic.answerer import Answerer
from peerage_dialectic.question import Question, resolve
from peerage_domain.errors import Unavailable
from peerage_store.erasure.lock import ATTEMPTS, Outdated
from peerage_store.statements import Pool


class Chats:
    def __init__(self, pool: Pool, answerer: Answerer, heartbeat_seconds: float) -> None:
        self._pool = pool
        self._answerer = answerer
        self._heartbeat_seconds = heartbeat_seconds

    async def Chat(self, request: pb.ChatRequest) -> AsyncIterator[pb.ChatResponse]:
        """If its evidence is erased, it starts over, unless some of the text has been sent."""
        ends_at, begun = 0.0, False
        for _ in range(ATTEMPTS):
            question = await resolve(self._pool, request)
            ends_at = ends_at or question.deadline()
            with suppress(Outdated):
                async with aclosing(self._steps(question, ends_at)) as steps:
                    async for step in steps:
                        begun = begun or bool(step.delta)
                        yield step
                return
            if begun:
                break
        raise Unavailable("Something that the answer drew on has just been erased; ask again.")

    async def _steps(
        self, question: Question, ends_at: float
    ) -> AsyncGenerator[pb.ChatResponse, None]:
        # The work has a task of its own, so that its timeout never fires in the caller's code.
        pieces: asyncio.Queue[str | None] = asyncio.Queue()

        def show(piece: str) -> None:
            if piece:
                pieces.put_nowait(piece)

        work = asyncio.create_task(self._answerer.answer(question, ends_at, show))
        heart = asyncio.create_task(self._beat(pieces))
        work.add_done_callback(lambda _: pieces.put_nowait(None))
        try:
            while not (work.done() and pieces.empty()):
                # All that has gathered goes as one delta, so that one check covers it.
                gathered = [await pieces.get()]
                gathered += [pieces.get_nowait() for _ in range(pieces.qsize())]
                if "" in gathered:
                    yield pb.ChatResponse(delta="")
                await question.inputs.confirm(self._pool)
                if delta := "".join(filter(None, gathered)):
                    yield pb.ChatResponse(delta=delta)
            answer = work.result()
            await question.inputs.confirm(self._pool)
            yield pb.ChatResponse(answer=answer)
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
