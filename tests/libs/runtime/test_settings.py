"""Small slips in settings, ids and providers' replies, none of which may pass unnoticed."""

import asyncio
import json
import os
import signal
from pathlib import Path

import pytest

from peerage_context.embedders.remote import RemoteEmbedder
from peerage_domain.errors import InvalidArgument, StartupError
from peerage_domain.validation import check_id
from peerage_models.chat.model import Prompt, Reply, read_json
from peerage_models.chat.openai_model import OpenAIChat
from peerage_models.chat.think_tags import StreamFilter, final_answer, thinks_unannounced
from peerage_models.endpoint import Endpoint
from peerage_runtime.settings import load_settings
from tests.harness.scripted_model import refusal
from tests.harness.stack import Stack

ABOUT_TAGS = json.dumps({"text": "ada strips <think> and </think> from replies"})


@pytest.mark.parametrize(
    "answer", [ABOUT_TAGS, f"```json\n{ABOUT_TAGS}\n```", "ada strips `<think>` and `</think>`."]
)
def test_a_thinking_tag_that_is_talked_about_stays_in_the_answer(answer):
    for thinking in ("", '<think>maybe {"a": 1}</think>', "call `f`</think>"):
        assert final_answer(thinking + answer) == answer
    assert not thinks_unannounced(answer)


def test_a_quoted_tag_is_streamed_whole():
    answer, shown = "ada strips `<think>` and `</think>` first.", StreamFilter(wary=False)
    assert "".join(map(shown.feed, f"<think>hm</think>{answer}")) + shown.finish() == answer


def test_a_models_json_escapes_cannot_spell_what_postgres_refuses():
    reply = Reply(r'{"notes": [{"text": "ada\u0000 likes \ud83d"}]}', "m")
    assert read_json(reply, dict) == {"notes": [{"text": "ada likes \ufffd"}]}


async def test_one_long_text_does_not_shrink_later_batches(own_model):
    own_model.intercept_embedding = lambda body: (
        refusal(413, "an input is too long") if max(map(len, body["input"])) > 400 else None
    )
    embedder, short = RemoteEmbedder(Endpoint(own_model.url, "m")), ["note"] * 9
    assert len(await embedder.embed([*short, "word " * 120, *short])) == 19
    own_model.embedding_calls.clear()
    await embedder.embed(short * 4)
    await embedder.close()

    assert [len(call["input"]) for call in own_model.embedding_calls] == [36]


async def test_a_providers_limit_on_inputs_is_remembered(own_model):
    own_model.intercept_embedding = lambda body: (
        refusal(400, "at most 8 inputs") if len(body["input"]) > 8 else None
    )
    embedder, texts = RemoteEmbedder(Endpoint(own_model.url, "m")), [f"n{n}" for n in range(37)]
    await embedder.embed(texts)
    own_model.embedding_calls.clear()
    await embedder.embed(texts)
    await embedder.close()

    assert [text for call in own_model.embedding_calls for text in call["input"]] == texts


async def test_a_key_that_ends_in_a_line_break_works(own_model):
    model = OpenAIChat(Endpoint(own_model.url, "m", "key\r\n"))
    await model.complete(Prompt.of("system", "user", 10))
    await model.close()

    assert own_model.calls[0].headers["Authorization"] == "Bearer key"


def test_a_path_in_the_file_may_start_at_home(tmp_path):
    (config := tmp_path / "peerage.toml").write_text("data_dir = '~/memory'")
    assert load_settings(config).data_dir == Path.home() / "memory"


@pytest.mark.parametrize(
    ("line", "saying"),
    [
        ("base_url = '127.0.0.1:1/v1'", "must start with http"),
        ("fallback_base_url = 'http://127.0.0.1:1/v1'", "needs a fallback_model"),
    ],
)
def test_a_tasks_unusable_endpoint_is_named(tmp_path, line, saying):
    (config := tmp_path / "peerage.toml").write_text(f"[models.dream]\nmodel = 'm'\n{line}")
    with pytest.raises(StartupError, match=f"models.dream.*{saying}"):
        load_settings(config)


@pytest.mark.parametrize("name", [".", ".."])
def test_an_id_that_a_url_would_resolve_is_refused(name):
    with pytest.raises(InvalidArgument, match="URL"):
        check_id("session_id", name)


async def test_peerage_stops_with_one_line_when_its_own_postgres_does(tmp_path):
    stack = await Stack(tmp_path).start()
    try:
        pid = (stack.data_dir / "postgres" / "postmaster.pid").read_text().splitlines()[0]
        os.kill(int(pid), signal.SIGQUIT)
        assert await asyncio.wait_for(stack.process.wait(), 60) == 1
    finally:
        await stack.stop()

    assert stack.log.read_text().splitlines()[-1].startswith("peerage: PostgreSQL stopped")
