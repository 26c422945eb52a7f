"""Scripts for the reconciling, dream and card prompts."""

from datetime import UTC, datetime
from itertools import combinations

from tests.harness.scripted_model import NUMBERED


def on(month, day=1):
    return datetime(2025, month, day, 12, tzinfo=UTC)


def judging(*rules):
    """Each rule is (words in one note, words in another, "replaced", "same" or "conflicts")."""

    def script(call):
        notes = sorted(NUMBERED.findall(call.user), key=lambda note: note[2].lstrip("*")[:10])
        reply = {"replaced": [], "same": [], "conflicts": []}
        for (a, _, one), (b, _, other) in combinations(notes, 2):
            one, other = (text.partition(" | said:")[0] for text in (one, other))
            for first, second, verdict in rules:
                if (first in one and second in other) or (first in other and second in one):
                    reply[verdict].append([int(a), int(b)])
        return reply

    return script


def dreaming(inferences=None, *, level="inductive", outdated=(), conflicts=()):
    """`inferences` maps a text to words in each of its premises."""

    def script(call):
        def numbers(many):
            found = [call.number_of(words) for words in many]
            return found if all(found) else None

        cited = ((numbers(premises), text) for text, premises in (inferences or {}).items())
        return {
            "inferred": [{"from": n, "text": text, "level": level} for n, text in cited if n],
            "replaced": [n for n in map(numbers, outdated) if n],
            "conflicts": [n for n in map(numbers, conflicts) if n],
        }

    return script


async def tell(api, peer, text, when=None, session="s"):
    """Says one thing, and waits until it has been learned."""
    fields = {"created_at": when} if when else {}
    written = await api.say(session, peer, text, **fields)
    await api.settle()
    return written.messages[0].id


async def gather(api, *peers, session="s"):
    """The peers join the session and observe one another."""
    members = {peer: {"observe_others": True} for peer in peers}
    await api.EnsureSession(session_id=session, members=members)


async def dream(api, observer, **fields):
    await api.ScheduleDream(observer_id=observer, **fields)
    await api.settle()


async def converse(api, *turns, session="s", at=None):
    """Each turn is a peer and its words, or its tool activity. Waits until they are learned."""
    messages = [
        {"peer_id": peer, "content" if isinstance(said, str) else "tool": said, "created_at": at}
        for peer, said in turns
    ]
    written = await api.AddMessages(session_id=session, messages=messages)
    await api.settle()
    return [message.id for message in written.messages]
