"""Filling a workspace from the console: with the sample, and from a file."""

import html

import pytest

from tests.libs.importer.sources import chatgpt_conversation, zipped
from tests.services.gateway.console.story import MARKUP
from tests.services.gateway.console.visitors import hidden_fields, visitor

TABLE = f"""peer,content,created_at,mood
Zoë,I keep bees.,01/02/2024 09:30,fine
assistant,"{MARKUP.replace('"', '""')}",01/02/2024 09:31,
""".encode("windows-1252")


@pytest.fixture
async def web(stack):
    async with visitor(stack) as client:
        yield client


async def upload(web, api, name, data):
    fields = {"workspace": api.workspace}
    return await web.post("/console/upload", data=fields, files={"file": (name, data)})


async def confirm(web, preview):
    form = hidden_fields(preview.text, "/console/import") | {"learn": "on"}
    return await web.post("/console/import", data=form)


async def test_one_step_fills_an_empty_workspace_and_a_second_click_adds_nothing(web, api):
    await api.EnsureWorkspace()
    empty = await web.get("/console/workspace", params={"workspace": api.workspace})

    for _ in range(2):
        filled = await web.post(
            "/console/sample", data=hidden_fields(empty.text, "/console/sample")
        )

    assert "The sample was added" in filled.text
    assert "/console/sample" not in filled.text
    assert any("peanuts" in belief for belief in await api.believed("ada"))
    assert not await api.believed("assistant")
    assert len((await api.ListMessages(session_id="sample-1")).messages) == 4


async def test_a_file_is_previewed_with_other_options_and_imported_once(web, api):
    refused = await upload(web, api, "C:\\chats\\talk.csv", TABLE)
    options = dict(refused.url.params, encoding="windows-1252")
    unclear = await web.get("/console/upload", params=options)
    options |= {"date_order": "dmy", "time_zone": "Europe/Oslo"}
    preview = await web.get("/console/upload", params=options)

    assert (refused.status_code, unclear.status_code) == (400, 400)
    assert '"alert">talk.csv: the text is not valid in its encoding' in refused.text
    assert "01/02/2024" in unclear.text
    for shown in ("Zoë", "2024-02-01 09:30+01:00", ">assistant<", "not read: mood", "&lt;img"):
        assert shown in preview.text
    assert api.workspace not in [w.id for w in (await api.ListWorkspaces()).workspaces]

    assert "2 added" in (await confirm(web, preview)).text
    assert "0 added, 2 already there" in (await confirm(web, preview)).text
    await api.settle()
    first, _ = (await api.ListMessages(session_id="talk")).messages
    assert (first.peer_id, first.created_at.ToJsonString()) == ("Zoë", "2024-02-01T08:30:00Z")
    assert await api.believed("Zoë") == ["I keep bees."]


async def test_an_archive_with_facts_is_imported(web, api, tmp_path):
    talk = chatgpt_conversation("c1", ("user", ["I live in Oslo."]), ("assistant", ["Nice."]))
    files = {"conversations.json": [talk], "memories.json": [{"memory": "Keeps bees"}]}
    archive = zipped(tmp_path / "export.zip", files)

    done = await confirm(web, await upload(web, api, "export.zip", archive.read_bytes()))

    assert "3 added" in done.text
    assert "Keeps bees" in await api.believed("user")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("..", b"x", "its type is unknown"),
        ("a.jsonl", b'{"peerage_export": {"version": 1}}', "`peerage import`"),
        pytest.param(
            "a.txt", b"ada: hi\nbo: yo\n" * 25_001, "over 50,000 records", marks=pytest.mark.slow
        ),
        ("a.txt", bytes(21 << 20), "over 16 MiB"),
        ("", b"", "Choose a file"),
    ],
    ids=["no name", "an export", "too many records", "too large", "no file"],
)
async def test_a_file_that_cannot_be_taken_gets_a_page_with_the_cause(web, api, name, data, cause):
    reply = await upload(web, api, name, data)

    assert (reply.status_code, reply.request.method) == (400, "GET")
    assert cause in html.unescape(reply.text)
