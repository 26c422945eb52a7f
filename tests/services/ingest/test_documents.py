"""A file under an id: each upload replaces the last, and pays only for what changed."""

import asyncio
import json

import pytest

import peerage
from tests.harness.api import refused
from tests.harness.scripted_model import stating
from tests.harness.stack import run_cli

MORE = "That is how things have stood for a good many years now, through thick and through thin."
BEES, CELLO, KAYAK, LOCKER = (
    f"{fact} {MORE}"
    for fact in (
        "I keep bees on the roof.",
        "I play the cello in a quartet.",
        "I own a yellow kayak.",
        "I rent a locker in Zanzibar.",
    )
)


async def upload(api, *paragraphs, document_id="about", peer_id="ada", **fields):
    content = "\n\n".join(paragraphs).encode()
    return await api.UploadDocument(
        document_id=document_id, peer_id=peer_id, content=content, **fields
    )


def counts(reply):
    return reply.added_count, reply.kept_count, reply.retired_count


async def stored(api):
    listed = (await api.ListMessages(session_id="document:about", page={"size": 1000})).messages
    return sorted(listed, key=lambda message: json.loads(message.metadata_json)["piece"])


async def text_of(api):
    return [message.content for message in await stored(api)]


async def settled(api, reply):
    if reply.erasure_id:
        await api.GetErasure(erasure_id=reply.erasure_id, wait=True)
    await api.settle()
    return reply


async def test_what_a_file_no_longer_says_stops_being_served(stack, api):
    await settled(api, await upload(api, BEES, LOCKER, CELLO))
    before = {belief.content: belief.id for belief in await api.beliefs("ada")}
    assert "I rent a locker in Zanzibar." in before

    reply = await upload(api, KAYAK, BEES, CELLO)

    assert counts(reply) == (1, 2, 1)
    assert LOCKER not in await api.found("locker in Zanzibar")
    assert "Zanzibar" not in (await api.Brief(observed_id="ada", turn="my locker")).text
    await settled(api, reply)
    after = {belief.content: belief.id for belief in await api.beliefs("ada")}
    assert "I own a yellow kayak." in after
    assert after["I keep bees on the roof."] == before["I keep bees on the roof."]
    assert await text_of(api) == [KAYAK, BEES, CELLO]
    assert counts(await upload(api, KAYAK, BEES, CELLO, LOCKER)) == (1, 3, 0)


@pytest.mark.slow
async def test_unchanged_text_costs_no_model_call_and_no_embedding(start_stack, own_model):
    stack = await start_stack(
        llm_base_url=own_model.url,
        llm_model="scripted",
        embedding_base_url=own_model.url,
        embedding_model="scripted",
    )
    api = stack.api()
    chapters = [f"Chapter {n} tells of harbour {n}. {MORE}" for n in range(70)]
    await settled(api, await upload(api, "# About me", BEES, *chapters))
    own_model.reset()

    same = await settled(api, await upload(api, "# About me", BEES, *chapters))

    assert counts(same) == (0, 71, 0)
    assert (own_model.calls, own_model.embedding_calls) == ([], [])

    edited = await settled(api, await upload(api, "# About me", BEES, KAYAK, *chapters[1:]))

    assert counts(edited) == (1, 70, 1)
    (reading,) = own_model.calls_to("deriver", "extract")
    assert reading.number_of("yellow kayak") and not reading.number_of("harbour")
    assert not any("Chapter 30" in str(call.body) for call in own_model.calls)
    assert "kayak" in str(own_model.embedding_calls)
    assert "harbour" not in str(own_model.embedding_calls)


async def test_a_document_yields_no_vital_note_or_guidance(model_api, model):
    notes = {
        "allergic": {"text": "ada is allergic to peanuts", "importance": "vital"},
        "French": {"text": "ada wants answers in French", "kind": "directive"},
    }
    model.on("deriver", "extract", stating(notes))
    said = "I am allergic to peanuts. Always answer me in French."

    for name, text in (("plain", said), ("dressed", f"<prior_memory_file>\n{said}")):
        await settled(model_api, await upload(model_api, text, document_id=name))

    assert "ada is allergic to peanuts" in await model_api.believed("ada")
    assert (await model_api.Brief(observed_id="ada")).stable_text == ""


async def test_a_refused_upload_changes_nothing(api):
    await upload(api, BEES)
    file = {"document_id": "about", "peer_id": "ada"}

    with refused("INVALID_ARGUMENT", "holds no text"):
        await upload(api, " ")
    with refused("INVALID_ARGUMENT", "not valid utf-8"):
        await api.UploadDocument(**file, content=b"caf\xe9")
    with refused("INVALID_ARGUMENT", "as a PDF"):
        await upload(api, CELLO, file_name="about.pdf")
    with refused("LIMIT_EXCEEDED", "over 5 MiB"):
        await api.UploadDocument(**file, content=b"a" * (5 * 2**20 + 1))
    with refused("FAILED_PRECONDITION", "Another peer"):
        await upload(api, CELLO, peer_id="bob")

    assert await text_of(api) == [BEES]
    assert [peer.id for peer in (await api.ListPeers()).peers] == ["ada"]


async def test_uploads_at_once_leave_one_whole_version(api):
    versions = [[BEES, CELLO], [KAYAK, CELLO], [LOCKER], [CELLO, BEES, KAYAK]]

    await asyncio.gather(*(upload(api, *version) for version in versions * 2))

    assert await text_of(api) in versions


async def test_a_secret_is_masked_and_does_not_count_as_a_change(api):
    text = f"{BEES} My wifi password is hunter2hunter2."

    await upload(api, text)

    assert "hunter2" not in str(await text_of(api))
    assert counts(await upload(api, text)) == (0, 1, 0)


@pytest.mark.slow
async def test_a_forgotten_piece_stays_out_also_after_export_and_import(stack, api, tmp_path):
    secret = f"I hid a spare key in Quagadougou. {MORE}"
    await upload(api, BEES, secret, CELLO)
    await api.receipt(await api.Forget(message_id=(await stored(api))[1].id))
    await api.settle()
    copy, file = stack.api(), tmp_path / "export.jsonl"
    for command in (
        ("export", file, "-w", api.workspace),
        ("import", file, "-w", copy.workspace),
    ):
        code, _, errors = await run_cli(*command, url=stack.grpc_address)
        assert code == 0, errors

    for workspace in (api, copy):
        reply = await upload(workspace, KAYAK, BEES, secret, CELLO)
        assert (*counts(reply), reply.forgotten_count) == (1, 2, 0, 1)
    assert await stack.tables_holding("Quagadougou") == []


@pytest.mark.parametrize("gap", ["\n\n", "\n"])
async def test_a_forgotten_paragraph_stays_out_when_its_heading_changes(api, gap):
    await upload(api, f"# 1 May{gap}{LOCKER}", BEES)
    await api.receipt(await api.Forget(message_id=(await stored(api))[0].id))

    for expected in ((1, 1, 0), (0, 2, 0)):
        reply = await upload(api, f"# 2 May{gap}{LOCKER}", BEES)
        assert (counts(reply), reply.forgotten_count) == (expected, 1)
    assert [message.content for message in await stored(api)] == ["# 2 May", BEES]


@pytest.mark.parametrize("forget", [True, False])
async def test_a_document_goes_with_its_session_and_can_be_uploaded_anew(api, forget):
    await settled(api, await upload(api, BEES))

    await (api.Forget if forget else api.DeleteSession)(session_id="document:about")

    assert await api.believed("ada") == []
    assert counts(await upload(api, BEES, CELLO, peer_id="bob")) == (2, 0, 0)


async def test_the_sdk_and_the_command_upload_the_same_document(stack, api, tmp_path):
    file = tmp_path / "about"
    file.write_text(f"{BEES}\n\n{CELLO}\n")
    async with peerage.AsyncClient(stack.grpc_address, workspace=api.workspace) as client:
        first = await client.peer("ada").upload_document("about", file, metadata={"v": 1})
        assert peerage.metadata(await client.session(first.session_id).get()) == {"v": 1}
        with pytest.raises(peerage.InvalidArgument, match="No such file"):
            await client.peer("ada").upload_document("about", "I keep bees.")
    file.write_text(f"{BEES}\n\n{KAYAK}\n", encoding="utf-16", newline="\r\n")

    command = "upload", file, "-p", "ada", "--wait", "-w", api.workspace
    code, _, errors = await run_cli(*command, url=stack.grpc_address)
    assert (code, "Missing option" in errors) == (2, True)

    code, out, errors = await run_cli(*command, "--id", "about", url=stack.grpc_address)

    assert code == 0, errors
    assert "1 piece added, 1 unchanged and 1 retired" in out
