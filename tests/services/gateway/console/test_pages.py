"""The console over plain HTTP. test_browser.py drives it in Chromium."""

import html
import re

from tests.harness.api import eventually
from tests.harness.deriver_scripts import gather
from tests.harness.scripted_model import refusal, stating
from tests.harness.stack import run_cli
from tests.services.gateway.console.story import INFERRED, MARKUP, tell_the_story
from tests.services.gateway.console.visitors import visitor

SECRET = "a-console-test-secret-that-is-long-enough"


async def crawl(web, start):
    """Every page that links lead to within a workspace, by address. Each must load."""
    pages, waiting = {}, {start}
    while waiting:
        address = waiting.pop()
        reply = await web.get(address)
        assert reply.status_code == 200, (address, reply.text)
        pages[address] = reply.text
        links = re.findall(r'href="(/console/[^"#?]+\?[^"#]+)', reply.text)
        waiting |= set(map(html.unescape, links)) - set(pages)
    return pages


async def test_every_link_works_and_markup_stays_text(model_stack, model_api, console):
    name = '<i a="b">&?#%'
    await model_api.say("a b+é", name, f"I like {MARKUP} a lot.")
    await model_api.settle()

    async with visitor(model_stack) as web:
        pages = await crawl(web, f"/console/workspace?workspace={model_api.workspace}")
    replies = [
        await console("GET", "search", q=MARKUP),
        await console("POST", "ask", q=MARKUP, peer=name),
        await console("GET", "context", session="a b+é", peer=name),
        await console("GET", "briefing", q=MARKUP, project=MARKUP, peer=name),
    ]

    seen = {address.partition("?")[0].removeprefix("/console/") for address in pages}
    assert "briefing" in seen
    assert seen >= {"peer", "timeline", "session", "conclusion", "forget", "usage"}
    for page in [*pages.values(), *(reply.text for reply in replies)]:
        assert not re.search("<script|<img src=x|<i a=", page)
    for reply in replies:
        assert "I like &lt;img" in reply.text
        assert "default-src 'none'" in reply.headers["content-security-policy"]


async def test_a_retraction_shows_what_rests_on_it_and_can_be_undone(model_api, model, console):
    premise = "ada is allergic to peanuts"
    ids = await tell_the_story(model_api, model)

    tree = await console("GET", "conclusion", id=ids[INFERRED])
    assert "dinner? <mark>I&#39;m allergic to peanuts.</mark> Nothing" in tree.text
    assert INFERRED in (await console("GET", "retract", id=ids[premise])).text
    assert premise in await model_api.believed("ada")

    await console("POST", "retract", id=ids[premise])
    assert not {premise, INFERRED} & set(await model_api.believed("ada"))
    await console("POST", "restore", id=ids[premise])
    await console("POST", "pin", id=ids[premise])
    assert [b.content for b in await model_api.beliefs("ada") if b.pinned] == [premise]


async def test_a_correction_and_a_pin_are_previewed_and_change_nothing_yet(
    model_api, model, console
):
    premise = (await tell_the_story(model_api, model))["ada is allergic to peanuts"]
    before = await model_api.beliefs("ada")

    correction = await console("POST", "correction", id=premise, content=MARKUP, every_observer="1")
    pin = await console("GET", "pin", id=premise, in_every_context="on")

    assert INFERRED in correction.text
    assert "&lt;img" in correction.text
    assert "<img src=x" not in correction.text
    assert "into every context" in pin.text
    assert 'name="in_every_context"' in pin.text
    assert await model_api.beliefs("ada") == before


async def test_a_corrections_preview_names_each_observer_that_it_reaches(model_api, console):
    await gather(model_api, "ada", "bo")
    await model_api.say("s", "ada", "I keep bees.")
    await model_api.settle()
    form = {"id": (await model_api.beliefs("ada"))[0].id, "content": "Ada keeps wasps."}

    assert "memory of ada." in (await console("POST", "correction", **form)).text
    everyone = await console("POST", "correction", every_observer="on", **form)
    assert "memory of ada, bo." in everyone.text


async def test_a_notice_says_who_still_gets_it_and_offers_the_undo(model_api, console):
    await gather(model_api, "ada", "bo")
    await model_api.say("s", "ada", "I keep bees.")
    await model_api.settle()
    (bees,) = await model_api.beliefs("ada")

    for _ in range(2):  # A double click.
        await console("POST", "correct", id=bees.id, content="Ada keeps wasps.")
    (wasps,) = await model_api.beliefs("ada")
    history = (await model_api.Explain(conclusion_id=wasps.id)).explanation.history
    (edit,) = (change.edit_id for change in history if change.edit_id)

    notice = (await console("GET", "conclusion", id=wasps.id, edit=edit)).text
    assert "Corrected for ada." in notice and "ask as bo still get the old wording" in notice
    assert "Undo this change?" in (await console("GET", "undo", id=wasps.id, edit=edit)).text
    await console("POST", "undo", id=wasps.id, edit=edit)
    assert await model_api.beliefs("ada") == [bees]


async def test_a_peers_page_shows_only_what_the_chosen_observer_holds(model_api, console):
    await model_api.say("alone", "ada", "I grow quillfern.")
    await gather(model_api, "ada", "bo")
    await model_api.say("s", "ada", "I keep bees.")
    await model_api.settle()

    own = (await console("GET", "peer", peer="ada")).text
    seen = (await console("GET", "peer", peer="ada", observer="bo")).text

    assert "quillfern" in own
    assert "observer=bo" in own
    assert "I keep bees." in seen
    assert "quillfern" not in seen


async def test_a_message_and_a_session_are_forgotten(model_api, console):
    written = await model_api.say("s", "ada", "I keep bees.", "I live in Oslo.")
    await model_api.say("other", "ada", "I grow quillfern.")
    await model_api.settle()

    for kind, target in [("message", written.messages[0].id), ("session", "other")]:
        assert "Receipt" in (await console("POST", "forget", kind=kind, id=target)).text
    assert await model_api.believed("ada") == ["I live in Oslo."]


async def test_a_failure_is_listed_and_retried(model_api, model, console):
    model.on("deriver", "extract", lambda call: refusal(400, "no such model"))
    await model_api.say("s", "ada", "I live in Oslo.")

    async def failing():
        return (await model_api.GetQueueStatus(hurry=True)).failures

    (failure,) = await eventually(failing)
    assert failure.cause in html.unescape((await console("GET", "queue")).text)
    model.on("deriver", "extract", stating({"Oslo": "ada lives in Oslo"}))
    assert "being tried again" in (await console("POST", "retry")).text
    await model_api.settle()
    assert "Nothing is failing" in (await console("GET", "queue")).text


async def test_a_long_session_is_paged_and_opens_at_a_source(model_api, console):
    written = await model_api.say("s", "ada", *(f"turn {n}?" for n in range(80)))

    first = (await console("GET", "session", session="s")).text
    later = (await console("GET", "session", session="s", message=written.messages[20].id)).text

    assert "31–80 of 80" in first
    assert "turn 29?" not in first
    assert "turn 20?" in later.partition('id="sought"')[2].partition("</li>")[0]


async def test_bad_input_gets_a_page_that_names_the_cause(model_api, console):
    await model_api.say("s", "ada", "I keep bees.")
    await model_api.settle()
    (belief,) = await model_api.beliefs("ada")

    for method, page, fields, status, cause in [
        ("GET", "nowhere", {}, 404, "No page"),
        ("GET", "peer", {"peer": "nobody\x00"}, 404, "No peer"),
        ("GET", "peers", {"skip": "9" * 5000}, 400, "skip must be"),
        ("GET", "usage", {"days": "0"}, 400, "days must be"),
        ("GET", "forget", {}, 400, "kind must be"),
        ("POST", "forget", {"kind": "workspace", "confirm": "x"}, 400, "nothing was erased"),
        ("POST", "forget", {"kind": "peer"}, 400, "peer_id"),
        ("POST", "correct", {"id": belief.id, "content": " "}, 400, "content"),
        ("POST", "correction", {"id": belief.id, "content": belief.content}, 400, "true instead"),
        ("POST", "ask", {"q": "Who?", "peer": "nobody"}, 200, "No peer"),
    ]:
        reply = await console(method, page, **fields)
        assert (reply.status_code, cause in reply.text) == (status, True), reply.text
    assert await model_api.believed("ada") == ["I keep bees."]


async def test_a_key_signs_in_and_reaches_only_its_own(start_stack):
    stack = await start_stack(auth_secret=SECRET)
    admin = (await run_cli("keys", "admin", auth_secret=SECRET))[1].strip()
    api = stack.api(key=admin)
    await api.say("s", "ada", "I keep bees.")
    await api.say("private", "bo", "I grow quillfern.")
    await api.settle()

    async with visitor(stack) as web:
        assert (await web.get("/")).status_code == 401
        assert (await web.post("/console/sign-in", data={"key": "wröng"})).status_code == 401
        for reach in ({"session_id": "s"}, {"peer_id": "ada"}):
            issued = await api.CreateKey(**reach)
            form = {"key": f" {issued.token}\n", "back": "//elsewhere.invalid"}
            door = await web.post("/console/sign-in", data=form, follow_redirects=False)
            assert door.headers["location"] == "/"
            assert re.search("HttpOnly.*SameSite=lax", door.headers["set-cookie"])
            shown = "".join((await crawl(web, "/")).values())
            assert "I keep bees." in shown
            assert "quillfern" not in shown
            assert (await web.get("/console/session?session=private")).status_code == 403
        assert "I keep bees." in (await web.post("/console/ask", data={"q": "Any pets?"})).text
        assert (await web.post("/v3/workspaces", json={"id": api.workspace})).status_code == 401

        await api.RevokeKey(key_id=issued.key.id)
        assert (await web.get("/")).status_code == 401
        assert api.workspace in (await web.post("/console/sign-in", data={"key": admin})).text
        erase = {"workspace": api.workspace, "kind": "peer", "id": "bo"}
        foreign = {"sec-fetch-site": "cross-site"}
        assert (await web.post("/console/forget", data=erase, headers=foreign)).status_code == 403
        assert (await web.post("/console/sign-out")).status_code == 401

        await web.post("/console/sign-in", data={"key": (await api.CreateKey()).token})
        whole = {"kind": "workspace", "confirm": api.workspace}
        assert "Receipt" in (await web.post("/console/forget", data=whole)).text
        assert not (await api.ListWorkspaces()).workspaces


async def test_roles_names_and_tool_messages_are_shown(console, model_api):
    await model_api.EnsurePeer(peer_id="bot", display_name="<i>Hal</i>")
    await model_api.say("s", "bot", "", tool={"result": {"call_id": "1", "is_error": True}})

    for page, fields in (("peers", {}), ("peer", {"peer": "bot"}), ("session", {"session": "s"})):
        shown = (await console("GET", page, **fields)).text
        assert "&lt;i&gt;Hal" in shown and ">assistant<" in shown
    assert ">tool error<" in shown
