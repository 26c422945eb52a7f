"""What each source is read as. `--print` and `--dry-run` need no server."""

import json
from pathlib import Path

import pytest

from tests.libs.importer.sources import MARCH, as_lines, chatgpt_conversation, hermes_home, zipped

SAMPLES = Path(__file__).parent / "samples"
TABLE = (SAMPLES / "talk.csv").read_text("utf-8")


def test_a_chatgpt_export_gives_the_visible_thread_and_its_memories(read, skipped, tmp_path):
    talk = chatgpt_conversation(
        "bees",
        ("system", [""]),
        ("user", [{"content_type": "image_asset_pointer"}, "I keep bees."]),
        ("assistant", ["Keeps bees."], {"recipient": "bio"}),
        ("assistant", [{"content_type": "audio_transcription", "text": "How many?"}]),
    )
    talk["mapping"]["draft"] = talk["mapping"]["n1"] | {"parent": "n0"}
    private = chatgpt_conversation("secret", ("user", ["Hush."]), is_do_not_remember=True)
    circle = chatgpt_conversation("circle", ("user", ["Round."]))
    circle["mapping"]["root"]["parent"] = "n0"
    shards = {"x/conversations-000.json": [talk], "x/user.json": {"email": "a@example.com"}}
    shards["x/conversations-001.json"] = {"conversations": [private, circle]}
    export = zipped(tmp_path / "export.zip", shards)

    assert read(export, "--user", "ada", show=("session", "peer", "content", "at")) == [
        ("chatgpt:bees", "ada", "I keep bees.", "2024-03-01T09:30:01+00:00"),
        ("chatgpt:bees", "chatgpt", "How many?", "2024-03-01T09:30:03+00:00"),
        ("chatgpt:circle", "ada", "Round.", "2024-03-01T09:30:00+00:00"),
    ]
    assert read(export, kind="fact", show=["content"]) == [("Keeps bees.",)]
    assert skipped(export) == {
        "system or tool message": 1,
        "on an edited or regenerated branch": 1,
        "in a conversation marked not to be remembered": 1,
        "other file beside an export (name it to import it)": 1,
    }


def test_a_note_that_chatgpt_was_later_asked_to_forget_is_left_out(read, skipped, tmp_path):
    def noting(name, day, *texts, **fields):
        sent = {"recipient": "bio", "create_time": MARCH + day * 86_400}
        notes = (("assistant", [text], sent) for text in texts)
        return chatgpt_conversation(name, ("user", ["Hello."]), *notes, **fields)

    requests = "Forget that the user lives in Oslo.", "Forget the user's dog.", "Forget Zanzibar."
    shards = {
        "conversations-000.json": [
            noting("newest", 4, "Has a dog again."),
            noting("asking", 3, *requests, is_do_not_remember=True),
        ],
        "conversations-001.json": [
            noting("old", 2, "Is living in Oslo.", "Has a dog named Rex.", "Lives with a sister."),
            noting("reset", 1, "Forget everything about the user."),
            noting("oldest", 0, "Plays chess."),
        ],
    }
    export = zipped(tmp_path / "export.zip", shards)

    kept = read(export, kind="fact", show=["content"])

    assert kept == [("Has a dog again.",), ("Lives with a sister.",)]
    assert skipped(export)["note that ChatGPT was later asked to forget"] == 3
    assert skipped(export)["request that ChatGPT forget something, matching no note"] == 1


def test_every_file_of_a_folder_is_read_or_counted(read, skipped, tmp_path):
    as_lines(tmp_path / "conversations.json", [chatgpt_conversation("c", ("user", ["Hello."]))])
    mine = as_lines(tmp_path / "mine.jsonl", {"peer": "ada", "content": "Mine."})
    for name in ("photo.png", "s/subagents/a.jsonl", ".DS_Store"):
        as_lines(tmp_path / name, "")

    assert skipped(tmp_path) == {
        "other file beside an export (name it to import it)": 1,
        "file of another type": 1,
        "subagent's or tool's file": 1,
    }
    assert read(tmp_path, mine) == [("user", "Hello."), ("ada", "Mine.")]


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
@pytest.mark.parametrize("key", ["data", "results", "memories"])
@pytest.mark.parametrize("order", [list, reversed])
def test_messages_and_an_array_beside_them_are_both_read(read, tmp_path, name, key, order):
    fields = [("messages", [{"role": "user", "content": "Hi."}]), (key, [{"memory": "Rows."}])]
    file = as_lines(tmp_path / name, dict(order(fields), id="talk"))

    assert read(file, show=("session", "content")) == [("talk", "Hi.")]
    assert read(file, kind="fact", show=["content"]) == [("Rows.",)]


@pytest.mark.parametrize(
    ("written", "order", "day"),
    [
        ("31.03.2024", None, "2024-03-31"),
        ("3/14/24", None, "2024-03-14"),
        ("05.05.2024", None, "2024-05-05"),
        ("01.03.2024", "mdy", "2024-01-03"),
        ("24-03-01", "dmy", "2001-03-24"),
        ("24-03-01", "ymd", "2024-03-01"),
        ("24-Mar-01", "ymd", "2024-03-01"),
        ("2024/03/01", "dmy", "2024-03-01"),
    ],
)
def test_a_date_is_read_in_its_only_order_or_the_given_one(read, tmp_path, written, order, day):
    file = as_lines(tmp_path / "t.jsonl", {"peer": "a", "text": "Hi.", "date": written})

    ((at,),) = read(file, *(["--date-order", order] if order else []), show=["at"])

    assert at.startswith(day)


def test_a_claude_export_gives_the_newest_branch_without_thinking(read, tmp_path):
    def said(name, parent, sender, minute, **fields):
        links = {"uuid": name, "parent_message_uuid": parent, "sender": sender}
        return links | {"created_at": f"2024-03-01T09:{minute}:00.000000Z"} | fields

    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Second try."}]
    messages = [
        said("a", "0", "human", 10, text="I row."),
        said("c", "a", "assistant", 12, text="This block is not supported", content=blocks),
        said("b", "a", "assistant", 11, text="First try."),
    ]
    files = {
        "conversations.json": [{"uuid": "c1", "chat_messages": messages}],
        "memories.json": [{"conversations_memory": "**Work**\n\nRows daily.\n- Likes tea"}],
        "memories/me.json": {"memory_files": [{"content": "---\nname: pets\n---\n- Has a cat"}]},
    }
    export = zipped(tmp_path / "claude.zip", files)

    assert read(export) == [("user", "I row."), ("claude", "Second try.")]
    facts = read(export, kind="fact", show=["content"])
    assert sorted(facts) == [("Has a cat",), ("Likes tea",), ("Rows daily.",)]


def test_a_claude_code_transcript_gives_only_what_the_two_said(read, skipped, tmp_path):
    def line(uuid, kind, content, reply=None, **fields):
        envelope = {"type": kind, "uuid": uuid, "parentUuid": None, "sessionId": "s"}
        return envelope | {"message": {"id": reply, "content": content}} | fields

    first = line("1", "user", "Use tabs.<system-reminder>Injected.</system-reminder>")
    folder = tmp_path / "projects" / "-app"
    as_lines(folder / "s" / "subagents" / "agent.jsonl", line("9", "user", "Search."))
    as_lines(
        folder / "s.jsonl",
        {"type": "summary", "summary": "Tabs", "leafUuid": "1"},
        first,
        line("2", "assistant", [{"type": "text", "text": "Looking."}], "r"),
        line("3", "user", [{"type": "tool_result", "content": "ls"}]),
        line("4", "assistant", [{"type": "text", "text": "Done."}], "r"),
        line("5", "user", "<command-name>/clear</command-name>"),
        line("6", "user", "Summary of all.", isCompactSummary=True),
        line("7", "attachment", None, attachment={"type": "queued_command", "prompt": "And lint."}),
        line("8", "user", "<ide_opened_file>a.py</ide_opened_file>"),
        line("10", "user", "<ide_selection>x = 1</ide_selection>Why?"),
        first,
        '{"type": "user", "mess',
    )

    assert read(tmp_path) == [
        ("user", "Use tabs."),
        ("claude-code", "Looking.\n\nDone."),
        ("user", "And lint."),
        ("user", "Why?"),
    ]
    assert read(tmp_path, kind="thread", show=["metadata"])[0][0]["title"] == "Tabs"
    assert skipped(tmp_path)["line that is not JSON"] == 1


def test_a_hermes_home_gives_each_turn_once_and_its_memory_files(read, tmp_path):
    pictured = "\0json:" + json.dumps([{"type": "text", "text": "My cat."}, {"type": "image_url"}])
    home = hermes_home(
        tmp_path / "hermes",
        [("a", "telegram", "7", None, "compression", 1), ("b", "telegram", "7", "a", None, 2)],
        [
            ("a", "user", "I ski.<memory-context>Recalled.</memory-context>", MARCH, 0, 1),
            ("a", "user", "Oops.", MARCH + 1, 0, 0),
            ("a", "assistant", "Nice.", MARCH + 2, 1, 0),
            ("b", "assistant", "Nice.", MARCH + 2, 1, 0),
            ("b", "user", "Review the conversation above and save.", MARCH + 3, 1, 0),
            ("b", "assistant", "Saved.", MARCH + 4, 1, 0),
            ("b", "user", pictured, MARCH + 5, 1, 0),
        ],
    )
    (home / "memories" / "USER.md").write_bytes("Cites § 5\r\n§\r\nSkis".encode("utf-8-sig"))

    assert read(home, show=("session", "peer", "content")) == [
        ("hermes:a", "telegram:7", "I ski."),
        ("hermes:a", "hermes", "Nice."),
        ("hermes:a", "telegram:7", "My cat."),
    ]
    for given in (home, home / "memories"):
        assert read(given, kind="fact", show=["content"]) == [("Cites § 5",), ("Skis",)]


def test_what_a_hermes_branch_copied_from_its_parent_is_read_once(read, tmp_path):
    shared = [("user", "I ski."), ("assistant", "Nice.")]
    talk = {"a": shared, "b": [*shared, ("user", "I ski."), ("assistant", "Again?")]}
    home = hermes_home(
        tmp_path / "hermes",
        [("a", "cli", None, None, "branched", 1), ("b", "cli", None, "a", None, 2)],
        [(s, *said, MARCH + ord(s) * 9 + n, 1, 0) for s in talk for n, said in enumerate(talk[s])],
    )

    assert [text for _, text in read(home)] == ["I ski.", "Nice.", "I ski.", "Again?"]


def test_a_hermes_home_names_its_peers_as_its_provider_does(read, peerage, tmp_path):
    people = [("cli", None), ("telegram", "7"), ("telegram", "8")]
    home = hermes_home(
        tmp_path / "hermes",
        [(str(n), *person, None, None, n) for n, person in enumerate(people)],
        [(str(n), "user", "Hi.", MARCH, 1, 0) for n in range(3)],
    )
    as_lines(home / "memories" / "USER.md", "Skis")
    as_lines(home / "memories" / "MEMORY.md", "Uses zsh")
    names = {"user": "ada", "assistant": "iris", "aliases": {"telegram:7": "ada"}}
    as_lines(home / "peerage.json", names | {"workspace": "home"})

    assert read(home, show=["peer"]) == [("ada",), ("ada",), ("telegram:8",)]
    assert read(home, kind="fact", show=["observed"]) == [("ada",), ("iris",)]
    assert read(home / "state.db", "--user", "bo", show=["peer"])[:2] == [("bo",), ("ada",)]
    assert "workspace home" in peerage("import", "--dry-run", home).stderr
    as_lines(home / "peerage.json", "{oops")
    assert "peerage.json" in peerage("import", "--dry-run", home).stderr


def test_mem0_memories_are_facts_about_their_user_or_agent(read):
    assert read(SAMPLES / "mem0.json", kind="fact", show=("observed", "content", "at")) == [
        ("ada", "Likes crème brûlée", "2024-07-20T10:00:00-07:00"),
        ("robot", "Deploys on Tuesdays", "2024-07-21T10:00:00+00:00"),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        TABLE.encode(),
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace(",", "\t").replace("ø\t", "ø,").encode("utf-16"),
        ("Chat log;;;\n\n" + TABLE.replace(",", ";").replace("ø;", "ø,") + ";;;\n").encode(),
        TABLE.replace("session,peer,created_at", " Session ID, Speaker, Created At").encode(),
        TABLE.replace("2024-04-25 18:05:00", "4/25/2024 6:05 PM").encode(),
        TABLE.replace("2024-03-01 09:30:00", "1 March 2024 9:30").encode(),
        TABLE.replace("2024-03-01 09:30:00", "45352.3958333333").encode(),
        TABLE.replace("2024-03-01 09:30:00", f"{MARCH}000").encode(),
    ],
    ids=range(9),
)
def test_a_table_reads_the_same_however_it_was_saved(read, tmp_path, saved):
    (tmp_path / "t.csv").write_bytes(saved)
    show = "session", "peer", "content", "at"

    assert read(tmp_path / "t.csv", show=show) == read(SAMPLES / "talk.jsonl", show=show)


@pytest.mark.parametrize(
    ("name", "saved", "cause"),
    [
        ("t.csv", TABLE.replace("2024-03-01", "1/3/2024").encode(), "line 2: '1/3/2024' may be"),
        ("t.csv", TABLE.replace("2024-03-01", "01.03.2024").encode(), "2024-01-03 (mdy); say"),
        ("t.csv", TABLE.replace("2024-03-01", "24-03-01").encode(), "2024-03-01 (ymd); say"),
        ("t.csv", TABLE.encode("cp1252"), "--encoding"),
        ("t.csv", b"peer,content\nada,One, two\n", "line 2 has more cells"),
        ("t.csv", b'peer,content\nada,"One\nbob,Two\n', "quotation marks"),
        ("t.csv", b"who,what\nada,One\n", "no header row"),
        ("t.json", b'[{"peer": "ada", "content": "One"}, {"pe', "record 2 is not valid JSON"),
        ("t.json", b"[" * 100_000, "nested over 100"),
        ("t.json", b'[{"colour": "red"}]', "nothing to import"),
        ("t.json", b"", "empty file"),
        ("t.json", b'[\n{"peerage_export": {"version": 1}}]', "by itself, unchanged"),
        ("t.json", b'{"uuid": "c", "chat_messages": [{"sender": "x", "text": "Hi"}]}', "sender"),
        ("t.zip", b"PK, but cut", "not a zip"),
        ("t.db", b"no database at all", "not a Hermes state.db"),
        ("t.gz", b"not gzip", "gzip"),
    ],
    ids=range(16),
)
def test_a_file_that_would_need_a_guess_is_refused_with_the_cause(
    peerage, tmp_path, name, saved, cause
):
    (tmp_path / name).write_bytes(saved)

    result = peerage("import", "--dry-run", tmp_path / name)

    assert result.exit_code == 1
    assert cause in result.stderr


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
def test_half_an_emoji_costs_no_other_text(read, tmp_path, name):
    halves = ({"peer": "ada", "content": f"a{half} \\ud83d 😀"} for half in ("\ud83d", "\ude00"))

    assert read(as_lines(tmp_path / name, *halves)) == [("ada", "a\ufffd \\ud83d 😀")] * 2


def test_a_long_message_is_cut_into_pieces_that_hold_all_of_it(read, tmp_path):
    text = " ".join(f"word{n}" for n in range(9000))

    pieces = read(as_lines(tmp_path / "t.jsonl", {"peer": "a", "text": text}), show=["content"])

    assert "".join(piece for (piece,) in pieces) == text
    assert max(len(piece) for (piece,) in pieces) <= 25_000


def test_a_table_keeps_its_meaning_with_capital_roles_and_a_memory_column(read, tmp_path):
    (tmp_path / "chat.csv").write_text(
        "Role,Content,memory\nSystem,Be kind.,\nUser,I keep bees.,x\n"
    )
    notes = [{"conversations_memory": "**Home**\n* Lives in **Oslo**"}]
    (tmp_path / "memories.json").write_text(json.dumps(notes))

    assert read(tmp_path, "--user", "ada") == [("ada", "I keep bees.")]
    assert read(tmp_path, kind="fact", show=("content",)) == [("Lives in **Oslo**",)]
