"""A model server that costs next to nothing: it hashes words into vectors, and restates facts.

python -m bench.stand_in [SECONDS_A_CHAT_CALL]
"""

import asyncio
import sys
from collections import deque

from tests.harness.scripted_model import NUMBERED, ScriptedModel

DIMENSIONS = 384


def notes_on(call):
    """One for each sentence that starts with "I", so that reads have memory to choose from."""
    notes, speaker = [], ""
    for number, name, text in NUMBERED.findall(call.user):
        speaker = name or speaker
        if text.startswith("I "):
            notes.append({"from": [int(number)], "kind": "fact", "text": f"{speaker} {text[2:]}"})
    return {"notes": notes}


async def serve(delay):
    model = await ScriptedModel().start()
    model.dimensions = DIMENSIONS
    model.calls = model.embedding_calls = deque(maxlen=0)
    model.on("deriver", "extract", notes_on)
    model.intercept = lambda _: asyncio.sleep(delay)
    print(model.url, flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1]) if sys.argv[1:] else 0))
