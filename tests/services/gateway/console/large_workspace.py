"""60 peers and 120 sessions. Maria has a session of 500 messages, and over 500 conclusions."""

import json
import re
from datetime import UTC, datetime, timedelta
from itertools import product

from tests.harness.scripted_model import NUMBERED, stating

MARIA, COACH, BOT = "u_4821", "u_coach", "concierge"
LONG, LATEST = "0c7d1f3e-5b1a-4c55-9d0e-7a2f6b8c9e10", "9f2b6a54-1d3c-4e7f-8a90-b1c2d3e4f506"
FIRST_NAMES = "Anke Bao Chidi Dara Emre Freya Goran Hana Imani Jonas".split()  # noqa: SIM905
LAST_NAMES = "Abara Brandt Costa Dubois Eriksen Fujita".split()  # noqa: SIM905
COLOURS = """red blue green yellow black white grey brown pink purple violet teal navy lilac
    maroon beige silver golden cream crimson""".split()  # noqa: SIM905
THINGS = """kettle lamp rug bicycle scarf teapot mirror blanket vase chair clock pillow
    backpack guitar notebook helmet jacket basket candle cushion ladder suitcase tent wallet
    whistle""".split()  # noqa: SIM905
BURIED = "The gate code for the allotment is written inside the shed."
LONG_MESSAGE = f"{'Minutes of the meeting follow. ' * 400}{BURIED}{' Nothing else arose.' * 200}"
OWNS = re.compile(r"I own (an? (\w+) (\w+))\.")


def fact(text, attribute, importance="profile", **fields):
    return {"text": f"{MARIA} {text}", "attribute": attribute, "importance": importance, **fields}


FACTS = {
    "live in Porto": fact("lives in Porto", "home city", entities=["Porto"]),
    "as a nurse": fact("works as a nurse", "occupation"),
    "peanuts": fact("is allergic to peanuts", "allergy", "vital"),
    "in grams": fact("wants quantities in grams", "units", "vital", kind="directive"),
    "brother Rui": fact("has a brother called Rui", "sibling", entities=["Rui"]),
    "moved to Lisbon": fact(
        "lives in Lisbon", "home city", entities=["Lisbon"], replaces=["lives in Porto"]
    ),
}


def rewording(call):
    notes = stating(FACTS)(call)["notes"]
    for number, _, sentence in NUMBERED.findall(call.user):
        if owned := OWNS.search(sentence):
            said = fact(f"owns {owned[1]}", "belongings", "ordinary")
            notes.append({"from": [int(number)], "kind": "fact", **said})
    return {"notes": notes}


async def talk(api, session, title, days_ago, turns):
    start = datetime.now(UTC) - timedelta(days=days_ago)
    observers = {MARIA: {}, COACH: {"observe_others": True}} if turns[0][0] == MARIA else {}
    metadata = json.dumps({"title": title})
    await api.EnsureSession(session_id=session, metadata_json=metadata, members=observers)
    messages = [
        {"peer_id": peer, "content": text, "created_at": start + timedelta(minutes=number)}
        for number, (peer, text) in enumerate(turns)
    ]
    for at in range(0, len(messages), 100):
        await api.AddMessages(session_id=session, messages=messages[at : at + 100])


async def build(api, model):
    model.on("deriver", "extract", rewording)
    await api.EnsurePeer(peer_id=MARIA, display_name="María García")
    await api.EnsurePeer(peer_id=COACH, display_name="Coach Lena")
    await api.EnsurePeer(peer_id=BOT, role="PEER_ROLE_ASSISTANT")
    await _maria(api)
    names = [" ".join(pair) for pair in product(FIRST_NAMES, LAST_NAMES)][:57]
    for number, name in enumerate(names):
        await api.EnsurePeer(peer_id=f"u_{number:04}", display_name=name)
    # Written last, though they took place before Maria's latest talk.
    for number in range(117):
        thing = THINGS[number % len(THINGS)]
        turns = [(f"u_{number % 57:04}", f"Where can one buy a {thing}?"), (BOT, "Try the market.")]
        await talk(api, f"chat-{number:03}", f"Buying a {thing}", 2 + number, turns)
    await api.settle()


async def _maria(api):
    hello = [
        (MARIA, "Hello! I live in Porto. I work as a nurse. I'm allergic to peanuts."),
        (MARIA, "Always give me quantities in grams. My brother Rui cooks too."),
        (BOT, LONG_MESSAGE),
    ]
    await talk(api, "welcome", "Getting started", 200, hello)
    await api.settle()
    news = [(MARIA, "I moved to Lisbon."), (BOT, "Congratulations!"), (MARIA, "What can I cook?")]
    await talk(api, LATEST, "Housewarming dinner", 1, news)
    await api.settle()
    owned = [f"I own a {colour} {thing}." for thing, colour in product(THINGS, COLOURS)]
    pairs = zip(owned[::2], owned[1::2], strict=True)
    inventory = [turn for pair in pairs for turn in ((MARIA, " ".join(pair)), (BOT, "Noted."))]
    await talk(api, LONG, "Home inventory", 30, inventory)
    await api.ChangeMembers(session_id=LONG, leave=[COACH])
