"""A model server that costs next to nothing: it hashes words into vectors, and states no facts.

python -m bench.stand_in [SECONDS_A_CHAT_CALL]
"""

import asyncio
import sys
from collections import deque

from tests.harness.scripted_model import ScriptedModel

DIMENSIONS = 384


async def serve(delay):
    model = await ScriptedModel().start()
    model.dimensions = DIMENSIONS
    model.calls = model.embedding_calls = deque(maxlen=0)
    model.on("deriver", "extract", lambda _: {"notes": []})
    model.intercept = lambda _: asyncio.sleep(delay)
    print(model.url, flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1]) if sys.argv[1:] else 0))
