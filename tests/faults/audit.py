"""What must hold once the faults are over."""

from collections import Counter

from peerage.v1.conclusions_pb2 import ORIGIN_MODEL
from peerage_context.index.edge import EdgeStore
from peerage_context.index.store import Where
from tests.harness.api import eventually


async def audit(site, load):
    """Counts of what went wrong, by kind. All are zero after a clean run."""

    async def settled():
        await load.call("RetryWork")
        return (await load.call("WaitForMemory", timeout_seconds=5)).ready

    await eventually(settled, 280)
    problems = Counter(dict.fromkeys(("lost", "doubled", "out_of_order", "not_derived_once"), 0))
    for session, messages in load.acknowledged.items():
        kept = [message.content for message in messages if message.id not in load.forgotten]
        problems.update(await _audit_session(load, session, kept))
    problems["came_back"] = await _count_remnants(site, load.forgotten.values())
    problems["index_differs"] = await _count_index_differences(site)
    return dict(problems)


async def _audit_session(load, session, kept):
    stored = [m.content async for m in _all(load, "ListMessages", "messages", session_id=session)]
    peer = session.replace("s", "p")
    beliefs = [
        b
        async for b in _all(
            load, "ListConclusions", "conclusions", observed_id=peer, include_sources=True
        )
    ]
    distilled = [b.sources[0].quote for b in reversed(beliefs) if b.origin == ORIGIN_MODEL]
    once = {text for text, times in Counter(distilled).items() if times == 1}
    return {
        "lost": len(set(kept) - set(stored)),
        "doubled": len(stored) - len(set(stored)),
        "out_of_order": int(stored != kept) + int(distilled != kept),
        "not_derived_once": len(set(kept) - once) + sum(b.times_derived != 1 for b in beliefs),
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
