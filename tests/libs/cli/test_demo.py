import os
import re

import pytest

from peerage_cli.demo.transcript import read_transcript
from peerage_domain.errors import StartupError
from peerage_importer.sample_story import parse_transcript
from tests.harness.programs import ROOT
from tests.harness.scripted_model import stating
from tests.harness.stack import run_cli

WIDE = {"COLUMNS": 100}


def sections(printed):
    _, *parts = re.split(r"^(\w.*?)  [^\n]*─$", printed, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def said_learned_and_answer(printed):
    return map(sections(printed).get, ("What was said", "What was learned", "A question"))


def rows_of(briefing):
    """Each line's words and reason, however it was wrapped. Dates depend on today, and are cut."""
    rows = []
    for block in re.split(r"\n\s*\n|\n(?= *- )", briefing.strip()):
        first, *rest = block.strip().splitlines()
        words, _, reason = first.partition("  ")
        words = " ".join([words, *map(str.strip, rest)])
        rows.append((re.sub(r"^- [^:]*\d: ", "- ", words), reason.strip()))
    return rows


@pytest.mark.slow
async def test_the_demo_briefs_for_a_new_request_and_leaves_the_users_own_stores_alone(
    tmp_path, nobody
):
    (scratch := tmp_path / "tmp").mkdir()
    own = {
        "data_dir": tmp_path / "mine",
        "database_url": f"postgresql://{nobody}/mine",
        "nats_url": f"nats://{nobody}",
        "qdrant_url": f"http://{nobody}",
        "url": nobody,
        "auth_secret": "s" * 40,
    }
    code, printed, errors = await run_cli("demo", TMPDIR=scratch, **WIDE, **own)

    assert code == 0, errors
    briefing = sections(printed)["The briefing"]
    assert re.search(r"allergic to peanuts.*vital", briefing)
    assert all(needed in briefing for needed in ("Lisbon", "vegetarian", "25 euros", "short"))
    assert "ThinkPad" not in briefing
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    request, shown = re.search(
        r'In the demo.*?"(.+?)".*?```text(.+?)```', readme, re.DOTALL
    ).groups()
    assert request in sections(printed)["Today"]
    assert rows_of(briefing) == rows_of(shown)
    assert not (tmp_path / "mine").exists()
    assert not list(scratch.glob("peerage*"))


@pytest.mark.slow
async def test_the_demo_takes_a_transcript_a_question_and_a_model(tmp_path, own_model):
    own_model.on("deriver", "extract", stating({"cello": "Bo plays the cello"}))
    own_model.otherwise = lambda call: "The cello [1]."
    (chat := tmp_path / "chat.txt").write_text("Bo: I play the cello.\nAI: [bold]\x1b[2JNice.")
    model = {"llm_base_url": own_model.url, "llm_model": "scripted"}
    code, printed, errors = await run_cli("demo", chat, "-q", "Which instrument?", **WIDE, **model)

    assert code == 0, errors
    said, learned, answer = said_learned_and_answer(printed)
    assert r"[bold]\x1b[2JNice." in said
    assert re.search(r"Bo plays the cello\s+└ “I play the cello.”", learned)
    assert re.search(r"The cello \[1\].*\[1\] “I play the cello.”", answer, re.DOTALL)


@pytest.mark.real_model
@pytest.mark.timeout(3600)
async def test_a_real_model_gives_distilled_grounded_conclusions_and_a_written_answer():
    model = os.environ["PEERAGE_TEST_LLM_MODEL"]
    code, printed, errors = await run_cli(
        *("demo", "-q", "What is ada allergic to?"),
        llm_base_url=os.environ["PEERAGE_TEST_LLM_BASE_URL"],
        llm_model=model,
        llm_timeout_seconds=900,
        **WIDE,
    )
    print(printed)

    assert code == 0, errors
    said, learned, answer = (" ".join(part.split()) for part in said_learned_and_answer(printed))
    quotes = re.findall(r"└ “(.+?)”", learned)  # Only a model's conclusions have these lines.
    assert quotes
    assert all(quote in said for quote in quotes)
    assert "peanut" in answer.partition("Written by")[0].lower()
    assert "Written by" in answer


def turns(sessions):
    return [
        (story_session.title, turn.peer, turn.content)
        for story_session in sessions
        for turn in story_session.turns
    ]


@pytest.mark.parametrize(
    "saved",
    [
        "Bo: One.\nMore.\n---\nBo: Two.",
        "\ufeffBo: One.\r\nMore.\r\n\r\n---\r\n\r\nbo:Two.\r\n",
        "\x1b[1;32mBo\x1b[0m: One.\nMore.\n---\nBo: Two.",
        "[10:32] Bo : One.  \nMore.\n-----\n  **Bo:** Two.",
    ],
)
def test_a_transcript_reads_the_same_however_it_is_typed(tmp_path, saved):
    (tmp_path / "t").write_bytes(saved.encode())
    assert turns(read_transcript(tmp_path / "t")) == [
        ("session 1", "Bo", "One.\nMore."),
        ("session 2", "Bo", "Two."),
    ]


def test_a_name_may_be_in_any_script():
    told = turns(parse_transcript("प्रिया: a\nZoe\u0308: b\nzoë: c\n李明：d".encode(), "t"))
    assert [speaker for _, speaker, _ in told] == ["प्रिया", "Zoë", "Zoë", "李明"]


def test_links_and_code_name_no_speaker():
    words = "See\nhttps://example.org\n```\n# note\nkey: value\n```"
    assert turns(parse_transcript(f"# a/b\nBo: {words}".encode(), "t")) == [("a-b", "Bo", words)]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"", "has no turns"),
        (b'\n{"role": "user"}', "line 2 names no speaker"),
        ("Bo: Café".encode("cp1252"), "not UTF-8"),
        (b"Bo: " + b"x" * 2**20, "over 1 MiB"),
    ],
    ids=["empty", "json", "cp1252", "huge"],
)
def test_an_unreadable_transcript_is_refused_with_the_cause(tmp_path, saved, cause):
    (tmp_path / "t").write_bytes(saved)
    with pytest.raises(StartupError, match=cause):
        read_transcript(tmp_path / "t")
