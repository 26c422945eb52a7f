"""A damaged file is read as far as it makes sense, or refused by name."""

import gzip
import io
import json
import zipfile
from datetime import UTC

import pytest
from hypothesis import strategies as st

from peerage_cli.imports import export_file
from peerage_importer import sources
from peerage_importer.limits import fitted
from peerage_importer.records import Fact, ImportOptions, Turn, UnreadableSource
from peerage_importer.times import moment
from tests.harness.programs import ROOT
from tests.libs.importer.sources import MARCH, chatgpt_conversation
from tests.system.fuzz.strategies import TIMES, damaged, fuzz, mutated, scalars, spliced

pytestmark = pytest.mark.slow

SAMPLES = ROOT / "tests" / "libs" / "importer" / "samples"
OPTIONS = ImportOptions(zone=UTC)
AT = "2024-03-01T09:30:00Z"
BLOCKS = [{"type": "text", "text": "I row."}]
RECORDS = {
    "chatgpt": chatgpt_conversation(
        "bees", ("user", ["I keep bees."]), ("assistant", ["Noted."], {"recipient": "bio"})
    ),
    "claude": {
        "uuid": "c",
        "name": "Rowing",
        "chat_messages": [
            {"uuid": "a", "parent_message_uuid": "0", "sender": "human", "content": BLOCKS},
            {"uuid": "b", "parent_message_uuid": "a", "sender": "assistant", "created_at": AT},
        ],
    },
    "claude memories": {"conversations_memory": "Rows.", "project_memories": {"p": "Sings."}},
    "claude code": {
        "type": "user",
        "uuid": "a",
        "parentUuid": None,
        "sessionId": "s",
        "timestamp": AT,
        "cwd": "/w",
        "message": {"role": "user", "content": BLOCKS},
    },
    "hermes": {
        "id": "s",
        "source": "cli",
        "user_id": "ada",
        "started_at": MARCH,
        "messages": [{"role": "user", "content": "I row.", "timestamp": MARCH}],
    },
    "mem0": json.loads((SAMPLES / "mem0.json").read_text("utf-8")),
    "nested": {"id": "s", "messages": [{"role": "user", "content": BLOCKS, "created_at": AT}]},
    "plain": {"session": "s", "peer": "ada", "content": "Hi.", "created_at": AT, "metadata": {}},
}
EXPORT = b"""{"peerage_export": {"version": 1}}
{"peer": {"id": "ada", "created_at": "2024-03-01T09:30:00Z"}}
{"end": {"entry_count": 1}}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def zipped(name):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as writer:
        entry = zipfile.ZipInfo(name)
        writer.writestr(entry, (SAMPLES / name).read_bytes(), zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def assert_read_or_refused(path, data):
    path.write_bytes(data)
    try:
        records = list(fitted(sources.read(path, OPTIONS)))
    except UnreadableSource as refusal:
        assert str(refusal)
        return
    for record in records:
        if isinstance(record, Turn | Fact):
            assert isinstance(record.content, str)
            assert record.at is None or record.at.astimezone(UTC)


@pytest.mark.parametrize("source", RECORDS)
def test_a_record_of_the_wrong_shape_is_read_or_refused(folder, source):
    @fuzz(mutated(RECORDS[source]), st.sampled_from(["talk.jsonl", "talk.json"]), cost=2)
    def check(record, name):
        assert_read_or_refused(folder / name, json.dumps(record).encode() + b"\n")

    check()


@pytest.mark.parametrize("name", ["talk.csv", "talk.jsonl", "mem0.json", "talk.zip"])
def test_a_damaged_file_is_read_or_refused(folder, name):
    whole = zipped("talk.csv") if name.endswith(".zip") else (SAMPLES / name).read_bytes()

    @fuzz(damaged(whole), cost=2)
    def check(data):
        assert_read_or_refused(folder / name, data)

    check()


@fuzz(scalars | spliced([*TIMES, "/", ".", "-", ":", "T", "Z", "+", "PM", "March", "13", "0"], 5))
def test_a_time_is_placed_or_refused(value):
    try:
        read = moment(value, OPTIONS)
    except UnreadableSource:
        return
    assert read is None or read.astimezone(UTC)


@pytest.mark.parametrize("name", ["export.jsonl", "export.jsonl.gz"])
def test_a_damaged_export_is_refused_or_has_all_of_its_entries(folder, name):
    def entries(data):
        (folder / name).write_bytes(data)
        return list(export_file.read(folder / name))

    whole = gzip.compress(EXPORT, mtime=0) if name.endswith(".gz") else EXPORT
    assert len(entries(whole)) == 1

    @fuzz(damaged(whole))
    def check(data):
        try:
            assert len(entries(data)) == 1
        except UnreadableSource as refusal:
            assert name in str(refusal)

    check()
