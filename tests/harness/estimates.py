"""Talk and scripts for comparing an estimate with what the ledger then records."""

import json

from aiohttp import web

from tests.harness.scripted_model import NUMBERED, PERSONAL

THINGS = ("kayak", "violin", "loom", "telescope", "tandem", "kiln", "piano", "tractor")


PLACES = ("Ghent", "Cusco", "Dakar", "Kyoto", "Turku", "Malaga", "Halifax")


ANSWER = (
    "That sounds like a fine thing to have. Regular care will make it last for many years. " * 4
)


def noting(call):
    """With no `usage` in a reply, the ledger counts the tokens itself."""
    labels = {"kind": "fact", "importance": "ordinary", "attribute": "hobby"}
    labels["cues"] = ["plan a weekend", "choose a gift"]
    notes = [
        {"from": [int(number)], "text": f"ada says: {text}", **labels}
        for number, _, text in NUMBERED.findall(call.user)
        if PERSONAL.search(text)
    ]
    return unmetered({"notes": notes})


def unmetered(reply):
    message = {"role": "assistant", "content": json.dumps(reply)}
    return web.json_response({"choices": [{"message": message, "finish_reason": "stop"}]})


async def spent(api):
    lines = (await api.GetUsage(group_by=["task"])).lines
    return {line.task: (line.calls, line.input_tokens, line.output_tokens) for line in lines}
