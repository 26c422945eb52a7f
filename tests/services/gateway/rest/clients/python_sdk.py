"""Drives honcho-ai through every public method, sync and async: `python_sdk.py URL WORKSPACE`.

It runs in the SDK's own environment, and fails if the SDK has a method that it did not call.
"""

import asyncio
import functools
import inspect
import sys
from datetime import UTC, datetime

import honcho
from honcho import api_types as types
from pydantic import BaseModel

NEWER = hasattr(honcho, "Scope")
MODULES = ("client", "peer", "session", "scope", "conclusions", "aio", "mixins", "pagination")
MODULES += ("session_context", "types")
BEES = "I keep bees on the roof."
# Every class that uses these mixins overrides these two.
OVERRIDDEN = {
    f"{mixin}MetadataConfigMixin.{verb}_configuration"
    for mixin in ("", "Async")
    for verb in ("get", "set")
}


class Hobby(BaseModel):
    hobby: str


def watch_public_methods():
    """Returns the names of the methods not called so far, and keeps it up to date."""
    uncalled = set()

    def watched(name, method):
        @functools.wraps(method)
        def call(*args, **kwargs):
            uncalled.discard(name)
            return method(*args, **kwargs)

        uncalled.add(name)
        return call

    for module in filter(None, (sys.modules.get(f"honcho.{name}") for name in MODULES)):
        for kind in {c for c in vars(module).values() if inspect.isclass(c)}:
            for name, member in list(vars(kind).items()):
                own = kind.__module__ == module.__name__ and inspect.isfunction(member)
                if own and not name.startswith(("_", "model_")):
                    setattr(kind, name, watched(f"{kind.__name__}.{name}", member))
    return uncalled


class Either:
    """Lets one script await both the sync methods of an object and those of its `.aio`."""

    aio = False

    def __init__(self, target):
        self._target = getattr(target, "aio", target) if self.aio else target

    def __getattr__(self, name):
        async def call(*args, **kwargs):
            result = getattr(self._target, name)(*args, **kwargs)
            return await result if inspect.isawaitable(result) else result

        return call


async def every(items):
    return [item async for item in items] if Either.aio else list(items)


async def ids(page):
    return [item.id for item in await every(page)]


async def raises(error, call):
    try:
        await call
    except error:
        return
    raise AssertionError(f"{error.__name__} was not raised")


async def settle(client):
    while True:
        status = await Either(client).queue_status()
        if status.completed_work_units == status.total_work_units:
            return
        await asyncio.sleep(0.05)


async def settings(client):
    workspace = types.WorkspaceConfiguration(reasoning={"custom_instructions": "Be brief."})
    for target, configuration in (
        (client, workspace),
        (await Either(client).peer("quiet"), types.PeerConfig(observe_me=False)),
        (
            await Either(client).session("idle"),
            types.SessionConfiguration(dream={"enabled": False}),
        ),
    ):
        await Either(target).set_metadata({"big": 2**62, "tags": ["é"]})
        await Either(target).set_configuration(configuration)
        await Either(target).refresh()
        assert await Either(target).get_metadata() == {"big": 2**62, "tags": ["é"]}
        assert (await Either(target).get_configuration()).model_dump() == configuration.model_dump()
    assert await ids(await Either(client).peers({"metadata": {"tags": ["é"]}})) == ["quiet"]
    assert await ids(await Either(client).sessions({"is_active": True})) == ["idle"]
    listed = await Either(client).workspaces({"id": client.workspace_id})
    assert await every(listed) == [client.workspace_id]


async def members(ada, bot, session):
    observing = types.SessionPeerConfig(observe_others=True)
    await Either(session).add_peers([ada, "guest"])
    await Either(session).remove_peers("guest")
    assert [peer.id for peer in await Either(session).peers()] == ["ada"]
    await Either(session).set_peers([ada, bot])
    await Either(session).set_peer_configuration(bot, observing)
    assert await Either(session).get_peer_configuration(bot) == observing
    assert await ids(await Either(ada).sessions()) == [session.id]


async def messages(client, ada, bot, session):
    then = datetime(2024, 5, 1, 12, tzinfo=UTC)
    filler = [bot.message(f"Step {number} of the hive inspection is done.") for number in range(9)]
    first, *_ = await Either(session).add_messages([ada.message(BEES, created_at=then), *filler])
    assert (first.content, first.created_at) == (BEES, then)
    await Either(session).update_message(first, {"topic": "hobby"})
    assert (await Either(session).get_message(first.id)).metadata == {"topic": "hobby"}
    tagged = await Either(session).messages(filters={"metadata": {"topic": "hobby"}})
    assert await ids(tagged) == [first.id]
    page = await Either(session).messages(size=4)
    assert (page.total, page.pages, page.has_next_page()) == (10, 3, True)
    assert (await Either(page).get_next_page()).page == 2
    assert len(await ids(page)) == 10
    for searcher in (client, ada, session):
        assert (await Either(searcher).search("bees on the roof"))[0].id == first.id
    clone = await Either(session).clone(message_id=first.id)
    assert [m.content for m in await every(await Either(clone).messages())] == [BEES]
    note = ("note.txt", b"The queen is marked blue.", "text/plain")
    (uploaded,) = await Either(clone).upload_file(note, bot, metadata={"kind": "note"})
    assert (uploaded.content, uploaded.metadata) == ("The queen is marked blue.", {"kind": "note"})
    await Either(clone).delete()
    assert clone.id not in await ids(await Either(client).sessions())


async def recall(ada, bot, session):
    assert (await Either(session).queue_status(observer=bot)).pending_work_units == 0
    assert BEES in await Either(ada).representation(search_query="bees", max_conclusions=5)
    assert BEES in await Either(session).representation(bot, target=ada)
    assert BEES in (await Either(bot).context(target=ada)).representation
    assert (await Either(session).summaries()).short_summary.content
    context = await Either(session).context(tokens=4000, peer_target="ada", peer_perspective="bot")
    assert BEES in context.peer_representation
    assert context.to_openai(assistant=bot)[-1]["role"] == "assistant"
    assert context.to_anthropic(assistant=bot)[-1]["role"] == "assistant"
    assert await Either(bot).set_card(["Name: Ada"], target=ada) == ["Name: Ada"]
    assert (await Either(bot).get_card(ada))[0] == (await Either(bot).card(ada))[0] == "Name: Ada"


async def chat(asker):
    assert "bees" in await Either(asker).chat("What does Ada keep?", reasoning_level="minimal")
    stream = await Either(asker).chat_stream("What does Ada keep?")
    assert "bees" in "".join(await every(stream))
    assert "bees" in stream.get_final_response()["content"]
    if NEWER:
        assert await Either(asker).chat("Bees?", response_format=Hobby) == Hobby(hobby="bees")
        evidence = (await Either(asker).chat("Who keeps bees?", include_evidence=True)).evidence
        assert BEES in [conclusion.content for conclusion in evidence.conclusions]
        stream = await Either(asker).chat_stream("Who keeps bees?", include_evidence=True)
        await every(stream)
        assert stream.evidence.conclusions


async def conclusions(client, ada, bot, session):
    view = Either(bot.conclusions_of(ada))
    (made,) = await view.create([{"content": "Ada plays the oboe.", "session_id": session.id}])
    assert (await ids(await view.list(session=session)))[0] == made.id
    assert (await view.query("oboe", top_k=1))[0].id == made.id
    assert "oboe" in await view.representation()
    if NEWER:
        for source in (view, Either(client.conclusions)):
            assert (await source.get(made.id)).content == made.content
            assert [found.id for found in await source.get_many([made.id, "other"])] == [made.id]
            assert made.id in await ids(await source.list())
        assert await ids(await view.derived(made.id)) == []
    await view.delete(made.id)
    assert made.id not in await ids(await view.list())
    await raises(honcho.NotFoundError, view.delete(made.id))


async def scopes(client, ada, session):
    await Either(client).scope("home", metadata={"private": True})
    scope = await Either(client).get_scope("home")
    assert (scope.metadata, await ids(await Either(client).scopes())) == (
        {"private": True},
        ["home"],
    )
    await Either(scope).add_sessions([session])
    assert await ids(await Either(scope).sessions()) == [session.id]
    assert (await Either(scope).status())[session.id].state == "completed"
    assert BEES in await Either(ada).representation(scope=scope)
    await Either(scope).remove_session(session)
    assert await Either(ada).representation(scope=scope) == ""
    await raises(honcho.NotFoundError, Either(client).get_scope("elsewhere"))


async def drive(url, workspace):
    client = honcho.Honcho(base_url=url, workspace_id=workspace, api_key="local", max_retries=0)
    await settings(client)
    ada, bot = await Either(client).peer("ada"), await Either(client).peer("bot")
    configuration = types.SessionConfiguration(summary={"messages_per_short_summary": 10})
    session = await Either(client).session("talk", configuration=configuration)
    await members(ada, bot, session)
    await messages(client, ada, bot, session)
    await settle(client)
    await recall(ada, bot, session)
    await chat(ada)
    await conclusions(client, ada, bot, session)
    if NEWER:
        await chat(client)
        await scopes(client, ada, session)
    await Either(client).schedule_dream(bot, observed=ada)
    await raises(honcho.ConflictError, Either(client).delete_workspace(workspace))
    for listed in await every(await Either(client).sessions()):
        await Either(listed).delete()
    await Either(client).delete_workspace(workspace)
    assert await every(await Either(client).workspaces({"id": workspace})) == []


if __name__ == "__main__":
    uncalled = watch_public_methods()
    count = len(uncalled - OVERRIDDEN)
    for Either.aio in (False, True):
        asyncio.run(drive(sys.argv[1], f"{sys.argv[2]}-{Either.aio}"))
    assert not uncalled - OVERRIDDEN, f"not called: {sorted(uncalled - OVERRIDDEN)}"
    print(f"called all {count} methods")
