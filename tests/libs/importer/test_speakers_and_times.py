"""Who is taken to have said what, and when. The preview shows it before anything is sent."""

import json

import pytest

from tests.libs.importer.sources import as_lines

TALK = [("assistant", "Welcome back."), ("user", "I keep bees."), ("assistant", "I am an AI.")]


def saved(folder, name, text):
    (folder / name).write_text(text, "utf-8", newline="")
    return folder / name


@pytest.mark.parametrize("column", ["user", "name", "sender"])
def test_an_assistants_rows_are_its_own_whoever_they_name(read, tmp_path, column):
    lines = as_lines(
        tmp_path / "t.jsonl", *({"role": r, column: "ada", "text": t} for r, t in TALK)
    )
    rows = "".join(f"{role},ada,{text}\n" for role, text in TALK)
    table = saved(tmp_path, "t.csv", f"role,{column},content\n{rows}")

    for file in lines, table:
        assert read(file, show=("peer", "by_assistant")) == [
            ("assistant", True),
            ("ada", False),
            ("assistant", True),
        ]


def test_an_assistant_keeps_a_name_of_its_own(read, tmp_path):
    file = saved(tmp_path, "t.csv", "role,name,text\nuser,ada,Hi.\nbot,Iris,Hello.\n")

    assert read(file, show=("peer", "by_assistant")) == [("ada", False), ("Iris", True)]


@pytest.mark.parametrize("whole_account", [False, True])
def test_telegram_keeps_styled_words_and_links(read, tmp_path, whole_account):
    link = {"type": "text_link", "text": "here", "href": "https://example.org"}
    text = ["I am ", {"type": "bold", "text": "allergic"}, " to nuts, see ", link, "."]
    message = {"from": "Ada", "date": "2024-03-21T10:30:00", "date_unixtime": "1711013400"}
    chat = {"name": "Ada", "id": 7, "messages": [message | {"text": text}]}
    file = as_lines(
        tmp_path / "result.json", {"chats": {"list": [chat]}} if whole_account else chat
    )

    assert read(file, show=("session", "content", "at")) == [
        ("7", "I am allergic to nuts, see here (https://example.org).", "2024-03-21T09:30:00+00:00")
    ]


@pytest.mark.parametrize(
    ("key", "written", "meant"),
    [
        ("ts", "1711013400.000000", "03-21T09:30:00+00:00"),
        ("created", "202403210930", "03-21T09:30:00+00:00"),
        ("date", "20240321093015", "03-21T09:30:15+00:00"),
        ("date", "21 Sept 2024 09:30", "09-21T09:30:00+00:00"),
        ("date", "March 21, 2024 9am", "03-21T09:00:00+00:00"),
        ("date", "March 21st, 2024 at 12:05 AM", "03-21T00:05:00+00:00"),
        ("date", "3/21/2024 12:05:09 pm", "03-21T12:05:09+00:00"),
        ("date", "Thu Mar 21 09:30:00 2024", "03-21T09:30:00+00:00"),
        ("date", "2024-03-05 23:30:00.5 +0000 UTC", "03-05T23:30:00.500000+00:00"),
        ("date", "2024-03-05 09:30:00 +0530 IST", "03-05T09:30:00+05:30"),
        ("date", "21.03.2024 09:30 -05:00", "03-21T09:30:00-05:00"),
        ("date", "2024年3月21日 9:30", "03-21T09:30:00+00:00"),
        ("date", "2024. 3. 5. 오후 9:30", "03-05T21:30:00+00:00"),
        ("date", "21 Mar 2024 9am -05:00", "03-21T09:00:00-05:00"),
        ("date", "21 Jul 2024 09:30 ET", "07-21T09:30:00-04:00"),
        ("date", "5. März 2024 18:00", "03-05T18:00:00+00:00"),
    ],
)
def test_a_time_is_read_however_it_is_spelled(read, tmp_path, key, written, meant):
    file = as_lines(tmp_path / "t.jsonl", {"peer": "ada", "text": "Hi.", key: written})

    assert read(file, show=["at"]) == [(f"2024-{meant}",)]


def test_a_zone_name_that_several_zones_have_needs_the_zone(read, peerage, tmp_path):
    file = saved(tmp_path, "t.csv", "peer,text,date\nada,Hi.,21 March 2024 09:30 IST\n")

    assert "several zones are called IST" in peerage("import", "--dry-run", file).stderr
    assert read(file, "--time-zone", "Asia/Kolkata", show=["at"]) == [
        ("2024-03-21T09:30:00+05:30",)
    ]


def test_the_preview_shows_speakers_and_names_a_column_that_is_not_read(peerage, tmp_path):
    file = saved(tmp_path, "t.csv", "role,text,Posted\nuser,I row.,2024-03-01\nassistant,Good.,\n")

    shown = peerage("import", "--dry-run", file, "--user", "ada").stdout
    found = json.loads(peerage("import", "--dry-run", "--json", file).stdout)

    assert ["ada", "person", "1", "I", "row."] in map(str.split, shown.splitlines())
    assert "not read: Posted" in shown and "name it `created_at`" in shown
    assert [speaker["role"] for speaker in found["speakers"]] == ["person", "assistant"]


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        ('ada\t"Hello" she said\nbo\tBye\n', ['"Hello" she said', "Bye"]),
        ('ada\t"my code:\n\tindented()"\nbo\tSo\n', ["my code:\n\tindented()", "So"]),
        ('ada\t"Hello\nbo\tSo\nada\tBye"\n', ['"Hello', "So", 'Bye"']),
        ('ada\t"Two\nlines, ""quoted"""\nbo\tA 5" nail\n', ['Two\nlines, "quoted"', 'A 5" nail']),
    ],
)
def test_every_row_of_a_tsv_file_is_read_whether_or_not_it_quotes(read, tmp_path, rows, texts):
    file = saved(tmp_path, "t.tsv", f"peer\ttext\n{rows}")

    assert [text for _, text in read(file)] == texts


def test_a_typed_transcript_gives_each_line_to_its_speaker(read, tmp_path):
    recipe = "Try this.\nFor example: soup.\nIngredients:\n- leeks"
    typed = f"AI: Hi.\nAda (she/her): I am pregnant.\nDr. Mary Ann Lee: {recipe}\n# Later\nada: Ok."

    assert read(saved(tmp_path, "t.txt", typed), show=("session", "peer", "content")) == [
        ("t", "AI", "Hi."),
        ("t", "Ada", "I am pregnant."),
        ("t", "Dr. Mary Ann Lee", recipe),
        ("t: Later", "Ada", "Ok."),
    ]


@pytest.mark.parametrize(
    ("stamp", "notice"),
    [
        ("21/03/2024, 21:30 - ", "Messages are end-to-end encrypted."),
        ("[3/21/24, 9:30:00\u202fPM] ", "Ada Lee: \u200eimage omitted"),
        ("21/3/2024, 9:30 p. m. - ", 'Ada Lee changed the group name to "Plan: Oslo"'),
        ("21.03.2024, 9:30 nachm. - ", "Ada Lee: This message was deleted"),
        ("21.03.2024, 21.30 - ", "Ada Lee: <Media omitted>"),
    ],
)
def test_a_whatsapp_chat_has_its_speakers_and_times(read, skipped, tmp_path, stamp, notice):
    said = notice, "Ada Lee: To buy\nNote: milk\n---", "+44 7700 900123: Sure: at six."
    file = saved(tmp_path, "chat.txt", "".join(f"{stamp}{line}\r\n" for line in said))

    assert read(file, show=("peer", "content", "at")) == [
        ("Ada Lee", "To buy\nNote: milk\n---", "2024-03-21T21:30:00+00:00"),
        ("+44 7700 900123", "Sure: at six.", "2024-03-21T21:30:00+00:00"),
    ]
    assert skipped(file) == {"written by the program": 1}


def test_talk_is_not_lost_to_a_pasted_table_an_open_fence_or_a_lower_case_name(
    read, skipped, tmp_path
):
    typed = (
        "Ada: Look\nname,text\nFor example: ```\nAda: Well?\nSupport agent: No.\nvan der Berg: Yes."
    )
    file = saved(tmp_path, "t.txt", typed)

    assert [peer for peer, _ in read(file)] == ["Ada", "Ada", "Support agent", "van der Berg"]
    assert list(skipped(file).values()) == [1]


def test_numbers_with_spaces_between_them_are_as_ambiguous_as_any(peerage, tmp_path):
    file = saved(tmp_path, "t.csv", "peer,text,date\nada,Hi.,03 04 2024\n")

    assert "--date-order" in peerage("import", "--dry-run", file).stderr
