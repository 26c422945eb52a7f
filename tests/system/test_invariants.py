"""Whatever is written, derived, dreamed, corrected or forgotten, memory keeps its bounds.

Each message holds a marker word of its own, in lower case, and the scripted model copies the
markers of its inputs into all that it writes. So a marker shows where a message's words have gone.
"""

import asyncio
import itertools
import random
import re
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest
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
from tests.harness.api import eventually
from tests.harness.edge_index import indexed_keys
from tests.harness.keys import SECRET, signed
from tests.harness.scripted_model import NUMBERED, REMEMBERED

PEERS = st.sampled_from(["ada", "bob", "cy"])
SESSIONS = st.sampled_from(["one", "two"])
CHOICES = st.integers(0, 99)
MARKER = re.compile(r"quill[a-z]{3}z")
MARKERS = (f"quill{''.join(letters)}z" for letters in itertools.product("bcdfghkmnpt", repeat=3))
RETENTION_DAYS = 30
START = datetime.now(UTC).replace(microsecond=0) - timedelta(days=1)


def chance(*texts):
    """Arbitrary but repeatable."""
    return zlib.crc32(" ".join(texts).encode())


def extracting(call):
    """Copies words from the notes that it is shown into every field, cited or not."""
    shown = [(int(n), MARKER.findall(text)) for n, text in REMEMBERED.findall(call.user)]
    notes = []
    for number, author, text in NUMBERED.findall(call.user):
        (own,), dice = MARKER.findall(text), random.Random(chance(text))
        note = {"from": [int(number)], "text": f"{author} grows {own}"}
        if shown:
            (cited, words), (linked, _) = dice.choice(shown), dice.choice(shown)
            copied = [" ".join(dice.choice(shown)[1][:1]) for _ in range(4)]
            note |= {"attribute": copied[0], "entities": copied[1:2], "cues": copied[1:3]}
            note |= dice.choice([{}, {"project": copied[3]}, {"uses": [cited]}])
            note |= dice.choice([{}, *[{"text": " and ".join([note["text"], *words[:1]])}] * 2])
            note |= dice.choice([{}, {}, {}, {"repeats": [linked]}, {"replaces": [linked]}])
            note |= dice.choice([*[{}] * 7, {"kind": "ending"}])
        notes.append(note)
    return {"notes": notes}


def judging(call):
    reply = defaultdict(list, replaced=[])
    for (a, _, one), (b, _, other) in itertools.pairwise(NUMBERED.findall(call.user)):
        verdict = chance(*MARKER.findall(one + other)) % 8
        if verdict < 3:
            reply[("replaced", "same", "conflicts")[verdict]].append([int(a), int(b)])
    return reply


def dreaming(call):
    lines = [(int(n), MARKER.findall(text)) for n, _, text in NUMBERED.findall(call.user)]
    inferred = [
        {"from": [a, b], "text": f"Tends {' and '.join(sorted({*x, *y}))}", "level": "deductive"}
        for (a, x), (b, y) in itertools.pairwise(lines[:3])
    ]
    return {"inferred": inferred, "replaced": [], "conflicts": []}


def echoing(call):
    return f"It is about {' '.join(MARKER.findall(str(call.body)))} [1]."


@dataclass
class Said:
    message_id: str
    session: str
    author: str
    witnesses: set
    at: datetime


class Memory(RuleBasedStateMachine):
    def __init__(self, stack, loop, seen):
        super().__init__()
        self.stack, self.api, self.loop, self.seen = (
            stack,
            stack.api(key=signed(ad=True)),
            loop,
            seen,
        )
        self.members = defaultdict(set)
        self.said = {}
        self.forgotten = set()
        self.clock = itertools.count()
        # A new period is acted on at once.
        self.periods = itertools.count(RETENTION_DAYS)

    def run(self, call):
        return asyncio.run_coroutine_threadsafe(call, self.loop).result()

    def conclusions(self, **fields):
        listed = self.run(self.api.ListConclusions(page={"size": 1000}, **fields))
        return list(listed.conclusions)

    @initialize(author=PEERS, listener=PEERS, session=SESSIONS)
    def begin(self, author, listener, session):
        self.join(listener, session)
        self.write(author, "one", 2, old=True)
        self.derive()
        self.write(author, "two", 3)
        self.dream(0)

    @rule(peer=PEERS, session=SESSIONS, count=st.integers(1, 3), old=st.booleans())
    def write(self, peer, session, count, old=False):
        """An old message arrives late, and lies beyond the retention that a rule may set."""
        at = START + timedelta(minutes=next(self.clock), days=-2 * RETENTION_DAYS * old)
        markers = list(itertools.islice(MARKERS, count))
        texts = [f"I grow {marker}." for marker in markers]
        written = self.run(self.api.say(session, peer, *texts, created_at=at))
        self.members[session].add(peer)
        for marker, message in zip(markers, written.messages, strict=True):
            self.said[marker] = Said(message.id, session, peer, set(self.members[session]), at)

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
        self.check_limited_reads()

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
        self.drop(lambda said: getattr(said, kind) == name)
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

    @rule()
    def retain(self):
        async def swept():
            left = await self.stack.sql(
                "SELECT FROM messages m JOIN workspaces w ON w.id = m.workspace_id "
                "WHERE w.name = $1 AND m.created_at < $2",
                *(self.api.workspace, START),
            )
            return not left

        self.run(self.api.UpdateWorkspace(configuration={"retention_days": next(self.periods)}))
        self.run(eventually(swept))
        self.run(self.api.UpdateWorkspace(configuration={"retention_days": 0}))
        self.drop(lambda said: said.at < START)
        self.derive()
        self.check_tables()
        self.seen["retention"] += 1

    def drop(self, is_gone):
        self.forgotten |= {marker for marker, said in self.said.items() if is_gone(said)}
        self.said = {m: said for m, said in self.said.items() if m not in self.forgotten}

    def check_limited_reads(self):
        """A scope, a session's key and `as_of` each show only the words that lie within them."""
        for session in list(self.members):
            self.run(self.api.EnsureSession(session_id=session, scope_ids=[session]))
            scoped = self.all_about(limits={"scope_ids": [session]})
            keyed = self.stack.api(self.api.workspace, signed(w=self.api.workspace, s=session))
            contexts = [
                self.run(keyed.GetContext(session_id=session, observed_id=peer))
                for peer in self.members[session]
            ]
            for marker in MARKER.findall(str([scoped, contexts])):
                assert self.said[marker].session == session
        for moment in sorted({said.at for said in self.said.values()})[-3:-1]:
            for marker in MARKER.findall(str(self.all_about(limits={"as_of": moment}))):
                assert self.said[marker].at <= moment

    def all_about(self, limits):
        held = self.conclusions(include_history=True, include_sources=True, limits=limits)
        asked = ({"conclusion_id": belief.id, "limits": limits} for belief in held)
        return held, [self.run(self.api.Explain(**request)) for request in asked]

    def teardown(self):
        if self.said and not self.forgotten:
            self.forget(0, "session")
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
            self.seen["borrowings" if reason.sources else "inferences"] += bool(reason.premises)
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


@pytest.mark.slow
@pytest.mark.timeout(1800)
async def test_memory_is_supported_witnessed_and_forgotten(start_stack, own_model):
    own_model.on("deriver", "extract", extracting)
    own_model.on("deriver", "reconcile", judging)
    own_model.on("deriver", "dream", dreaming)
    own_model.otherwise = echoing
    stack = await start_stack(llm_base_url=own_model.url, llm_model="scripted", auth_secret=SECRET)
    loop, seen = asyncio.get_running_loop(), Counter()
    budget = settings(
        max_examples=24,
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
    assert seen["borrowings"]
    shards = list((stack.data_dir / "index").iterdir())
    assert len(shards) == 4
    for folder in shards:
        table = "messages" if "messages" in folder.name else "conclusions"
        assert indexed_keys(folder) == {
            key for (key,) in await stack.sql(f"SELECT id FROM {table}")
        }


async def test_erasing_the_oldest_session_loses_no_fact_that_was_stated_later(model_api, model):
    def only_adding(call):
        notes = extracting(call)["notes"]
        return {"notes": [note | {"kind": "fact", "repeats": [], "replaces": []} for note in notes]}

    async def believed():
        return set(MARKER.findall(" ".join(await model_api.believed("ada"))))

    model.on("deriver", "extract", only_adding)
    sessions = [list(itertools.islice(MARKERS, 4)) for _ in range(5)]
    for number, markers in enumerate(sessions):
        await model_api.say(f"s{number}", "ada", *(f"I grow {marker}." for marker in markers))
        await model_api.settle()
    later = {marker for markers in sessions[1:] for marker in markers}
    texts = await model_api.believed("ada")
    assert any(old in text for old in sessions[0] for text in texts if set(text.split()) & later)

    await model_api.receipt(await model_api.DeleteSession(session_id="s0"))
    assert await believed() == later
    await model_api.settle()
    assert await believed() == later
    assert not any(belief.content.startswith("I grow") for belief in await model_api.beliefs("ada"))
