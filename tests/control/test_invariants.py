"""Whatever is written, derived, dreamed, corrected or forgotten, three things stay true.

Each message holds a marker word of its own, and the scripted model copies the markers of its
inputs into all that it writes. So a marker shows where a message's words have gone.
"""

import asyncio
import itertools
import re
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass

import pytest
import qdrant_edge as edge
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from peerage.v1.conclusions_pb2 import ORIGIN_USER
from tests.harness.scripted_model import NUMBERED
from tests.memory.scripts import PAIR

PEERS = st.sampled_from(["ada", "bob", "cy"])
SESSIONS = st.sampled_from(["one", "two"])
CHOICES = st.integers(0, 99)
MARKER = re.compile(r"quill\d{4}")
NUMBERS = itertools.count()


def extracting(call):
    stated = [
        {"sentences": [int(number)], "text": f"{author} grows {marker}", "kind": "fact"}
        for number, author, text in NUMBERED.findall(call.user)
        for marker in MARKER.findall(text)
        if zlib.crc32(marker.encode()) % 4  # The rest stay verbatim.
    ]
    return {"stated": stated, "inferred": []}


def judging(call):
    """Arbitrary but repeatable, so that beliefs are merged, replaced and set in conflict."""
    labels = ["paraphrase", "changed", "contradiction", *["different topic"] * 5]
    verdicts = [
        {"n": int(number), "is": labels[zlib.crc32(f"{one} {other}".encode()) % len(labels)]}
        for number, one, other in PAIR.findall(call.user)
    ]
    return {"verdicts": verdicts}


def dreaming(call):
    lines = [(int(n), MARKER.findall(text)) for n, _, text in NUMBERED.findall(call.user)]
    inferred = [
        {"from": [a, b], "text": f"Tends {' and '.join(sorted({*x, *y}))}", "level": "deductive"}
        for (a, x), (b, y) in itertools.pairwise(lines[:3])
    ]
    return {"inferred": inferred, "outdated": [], "conflicts": []}


def echoing(call):
    return f"It is about {' '.join(MARKER.findall(str(call.body)))} [1]."


@dataclass
class Said:
    message_id: str
    session: str
    author: str
    witnesses: set


class Memory(RuleBasedStateMachine):
    def __init__(self, stack, loop, seen):
        super().__init__()
        self.stack, self.api, self.loop, self.seen = stack, stack.api(), loop, seen
        self.members = defaultdict(set)
        self.said = {}
        self.forgotten = set()

    def run(self, call):
        return asyncio.run_coroutine_threadsafe(call, self.loop).result()

    def conclusions(self, **fields):
        listed = self.run(self.api.ListConclusions(page={"size": 1000}, **fields))
        return list(listed.conclusions)

    @initialize(author=PEERS, listener=PEERS, session=SESSIONS)
    def begin(self, author, listener, session):
        self.join(listener, session)
        self.write(author, session, 3)
        self.dream(0)

    @rule(peer=PEERS, session=SESSIONS, count=st.integers(1, 3))
    def write(self, peer, session, count):
        markers = [f"quill{next(NUMBERS):04}" for _ in range(count)]
        written = self.run(self.api.say(session, peer, *(f"I grow {m}." for m in markers)))
        self.members[session].add(peer)
        for marker, message in zip(markers, written.messages, strict=True):
            self.said[marker] = Said(message.id, session, peer, set(self.members[session]))

    @rule(peer=PEERS, session=SESSIONS)
    def join(self, peer, session):
        self.run(self.api.ChangeMembers(session_id=session, join={peer: {"observe_others": True}}))
        self.members[session].add(peer)

    @rule(peer=PEERS, session=SESSIONS)
    def leave(self, peer, session):
        self.run(self.api.ChangeMembers(session_id=session, leave=[peer]))
        self.members[session].discard(peer)

    @rule()
    def derive(self):
        self.run(self.api.settle())
        self.check_memory()

    @rule(choice=CHOICES)
    def dream(self, choice):
        self.run(self.api.settle())
        if held := self.conclusions():
            belief = held[choice % len(held)]
            pair = {"observer_id": belief.observer_id, "observed_id": belief.observed_id}
            self.run(self.api.ScheduleDream(**pair))
            self.derive()

    @rule(choice=CHOICES, everyone=st.booleans())
    def correct(self, choice, everyone):
        self.run(self.api.settle())
        if held := self.conclusions():
            wrong = {"conclusion_id": held[choice % len(held)].id, "every_observer": everyone}
            self.run(self.api.CorrectConclusion(content=f"Owns {choice} pots", **wrong))
            self.check_memory()

    @precondition(lambda self: self.said)
    @rule(choice=CHOICES, kind=st.sampled_from(["message_id", "session", "author"]))
    def forget(self, choice, kind):
        name = getattr(list(self.said.values())[choice % len(self.said)], kind)
        field = {"session": "session_id", "author": "peer_id"}.get(kind, kind)
        forgetting = self.run(self.api.Forget(**{field: name}))
        self.forgotten |= {m for m, said in self.said.items() if getattr(said, kind) == name}
        self.said = {m: said for m, said in self.said.items() if m not in self.forgotten}
        if kind == "session":
            self.members.pop(name)
        if kind == "author":
            for present in (*self.members.values(), *(s.witnesses for s in self.said.values())):
                present.discard(name)
        self.check_replies()
        self.run(self.api.receipt(forgetting))
        self.check_tables()
        self.check_memory()
        self.seen["erasures"] += 1

    def teardown(self):
        if self.members or self.forgotten:
            self.derive()
            self.check_replies()
            self.check_tables()

    def check_memory(self):
        for belief in self.conclusions(include_history=True):
            explanation = self.run(self.api.Explain(conclusion_id=belief.id)).explanation
            assert self.is_supported(explanation), explanation
            for marker in MARKER.findall(str(explanation)):
                assert belief.observer_id in self.said[marker].witnesses, explanation

    def is_supported(self, explanation):
        live = {said.message_id for said in self.said.values()}
        for reason in explanation.reasons:
            self.seen["inferences"] += bool(reason.premises)
            if reason.asserted and explanation.conclusion.origin == ORIGIN_USER:
                return True
            sources = [source.message_id in live for source in reason.sources]
            premises = [self.is_supported(premise) for premise in reason.premises]
            if (sources or premises) and all(sources + premises):
                return True
        return explanation.truncated and not explanation.reasons  # Opened elsewhere in the tree.

    def check_replies(self):
        replies = [
            self.conclusions(include_history=True, include_sources=True),
            self.run(self.api.found("I grow")),
        ]
        for peer in self.run(self.api.ListPeers()).peers:
            replies.append(self.run(self.api.GetCard(observer_id=peer.id)))
            replies.append(self.run(self.api.GetRepresentation(observer_id=peer.id)))
            replies.append(self.run(self.api.ask("What is grown?", observer_id=peer.id)))
        assert not self.forgotten & set(MARKER.findall(str(replies)))

    def check_tables(self):
        tables = self.run(
            self.stack.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        )
        everything = " UNION ALL ".join(
            f"SELECT '{name}' FROM {name} t WHERE t::text ILIKE ANY($1)" for (name,) in tables
        )
        spellings = [f"%{s}%" for m in self.forgotten for s in (m, m.encode().hex())]
        assert not self.run(self.stack.sql(everything, spellings))


def indexed_keys(folder):
    shard = edge.EdgeShard.load(str(folder))
    points, _ = shard.scroll(edge.ScrollRequest(limit=100_000, with_payload=True))
    keys = {point.payload["key"] for point in points if "key" in point.payload}
    shard.close()
    return keys


@pytest.mark.parametrize(
    "examples", [4, pytest.param(60, marks=[pytest.mark.slow, pytest.mark.timeout(1800)])]
)
async def test_memory_is_supported_witnessed_and_forgotten(start_stack, own_model, examples):
    own_model.on("deriver", "extract", extracting)
    own_model.on("deriver", "reconcile", judging)
    own_model.on("deriver", "dream", dreaming)
    own_model.on("deriver", "card", lambda call: {"card": [1], "slots": []})
    own_model.otherwise = echoing
    stack = await start_stack(llm_base_url=own_model.url, llm_model="scripted")
    loop, seen = asyncio.get_running_loop(), Counter()
    budget = settings(
        max_examples=examples,
        stateful_step_count=10,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )

    await asyncio.to_thread(
        run_state_machine_as_test, lambda: Memory(stack, loop, seen), settings=budget
    )
    await stack.stop()

    assert seen["erasures"]
    assert seen["inferences"]
    shards = list((stack.data_dir / "index").iterdir())
    assert len(shards) == 4
    for folder in shards:
        table = "messages" if "messages" in folder.name else "conclusions"
        assert indexed_keys(folder) == {
            key for (key,) in await stack.sql(f"SELECT id FROM {table}")
        }
