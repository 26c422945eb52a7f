"""What must hold once the faults are over."""

from collections import Counter
from contextlib import suppress

from peerage.v1.conclusions_pb2 import ORIGIN_MODEL
from peerage_context.index.edge.store import EdgeStore
from peerage_context.index.store import Where
from tests.harness.api import eventually
from tests.system.faults.model import POISON

PATIENCE_SECONDS = 90
SET_ASIDE = """
    SELECT a.kind, coalesce(m.content, c.content) FROM set_aside a
    LEFT JOIN messages m ON m.id = a.message_id LEFT JOIN conclusions c ON c.id = a.conclusion_id"""


async def audit(site, load):
    """Counts of what went wrong, which are all zero after a clean run, and of what is set aside."""
    problems = Counter(dict.fromkeys(("lost", "doubled", "out_of_order", "not_derived_once"), 0))
    problems["stuck"] = await _count_stuck(site, load)
    for session, messages in load.acknowledged.items():
        kept = [message.content for message in messages if message.id not in load.forgotten]
        problems.update(await _audit_session(load, session, kept))
    set_aside = await site.sql(SET_ASIDE)
    problems["wrongly_set_aside"] = sum(POISON not in text for _, text in set_aside)
    unread = {text for kind, text in set_aside if kind == "distill"}
    poisons = await site.sql(f"SELECT content FROM messages WHERE content ~ '{POISON}'")
    problems["poison_not_named"] = sum(text not in unread for (text,) in poisons)
    problems["leaked"] = len(site.leaks.found)
    problems["came_back"] = await _count_remnants(site, load.forgotten.values())
    problems["index_differs"] = await _count_index_differences(site)
    return dict(problems), dict(Counter(kind for kind, _ in set_aside))


async def _count_stuck(site, load):
    """Work and erasures that are still open once no more progress is made."""

    async def count():
        counts = (await load.call("GetQueueStatus")).counts
        erasing = await site.sql("SELECT FROM erasures WHERE completed_at IS NULL")
        return counts.pending + counts.in_progress + counts.waiting_for_model + len(erasing)

    async def settled():
        await load.call("RetryWork")
        return (await load.call("WaitForMemory", timeout_seconds=2)).ready and not await count()

    reached = None
    while reached != (reached := await site.sql("SELECT sum(cursor) FROM work")):
        with suppress(TimeoutError):
            await eventually(settled, PATIENCE_SECONDS)
            return 0
    return max(1, await count())


async def _audit_session(load, session, kept):
    stored = [m.content async for m in _all(load, "ListMessages", "messages", session_id=session)]
    peer = session.replace("s", "p")
    beliefs = [
        b
        async for b in _all(
            load, "ListConclusions", "conclusions", observed_id=peer, include_sources=True
        )
    ]
    extracted = [b.sources[0].quote for b in reversed(beliefs) if b.origin == ORIGIN_MODEL]
    readable = [text for text in kept if POISON not in text]
    once = {text for text, times in Counter(extracted).items() if times == 1}
    return {
        "lost": len(set(kept) - set(stored)),
        "doubled": len(stored) - len(set(stored)),
        "out_of_order": int(stored != kept) + int(extracted != readable),
        "not_derived_once": len(set(readable) - once) + sum(b.times_derived != 1 for b in beliefs),
    }


async def _all(load, method, field, **request):
    page = {"size": 1000}
    while True:
        reply = await load.call(method, page=page, **request)
        for item in getattr(reply, field):
            yield item
        if not reply.page.next_token:
            return
        page["token"] = reply.page.next_token


async def _count_remnants(site, words):
    pattern = "|".join(words) or "^$"
    tables = await site.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    found = [
        await site.sql(f"SELECT FROM {name} t WHERE t::text ~ '{pattern}'") for (name,) in tables
    ]
    return sum(map(len, found))


async def _count_index_differences(site):
    await site.cluster.stop()
    ((workspace,),) = await site.sql("SELECT id FROM workspaces")
    store, differences = EdgeStore(site.folder / "data" / "index"), 0
    names = await store.collections()
    for name in names:
        table = "messages" if "messages" in name else "conclusions"
        keys = [key for (key,) in await site.sql(f"SELECT id FROM {table}")]
        known = await store.count(name, Where(workspace, keys=keys))
        missing = sum([not await store.count(name, Where(workspace, keys=[key])) for key in keys])
        differences += missing + await store.count(name, Where(workspace)) - known
    await store.close()
    return differences + abs(len(names) - 4)
