"""`peerage eval`, and the recall floor."""

import gzip
import json
from pathlib import Path

import pytest

from peerage_cli.evaluation.corpus import BadData
from peerage_cli.evaluation.formats import read_corpora
from peerage_cli.evaluation.grader import token_f1
from tests.harness.stack import run_cli

# Model-written and model-labelled: 60 messages and 24 questions.
FRIENDS = Path(__file__).with_name("friends.json")
FLOOR = 80
# The same, for four people who type as they talk: 55 messages and 22 questions.
FLATMATES = Path(__file__).with_name("flatmates.json")
GROUP_FLOOR = 70

LOCOMO = {
    "sample_id": "talk-1",
    "conversation": {
        "speaker_a": "Ada",
        "speaker_b": "Ben",
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [
            {"speaker": "Ada", "dia_id": "D1:1", "text": "I keep bees.", "blip_caption": "a hive"},
            {"speaker": "Ben", "dia_id": "D1:2", "text": "I keep 3 hens."},
        ],
        "session_2_date_time": "9:00 am on 9 May, 2023",
    },
    "qa": [
        {"question": "How many hens?", "answer": 3, "evidence": ["D1:2; D9:9"], "category": 4},
        {"question": "Ben's bees?", "adversarial_answer": "x", "evidence": ["D1:1"], "category": 5},
    ],
}
LONGMEMEVAL = {
    "question_id": "q1",
    "question_type": "single-session-user",
    "question": "What do I keep?",
    "answer": "Bees",
    "question_date": "2023/05/30 (Tue) 23:40",
    "haystack_dates": ["2023/05/20 (Sat) 02:21"],
    "haystack_sessions": [
        [
            {"role": "user", "content": "I keep bees.", "has_answer": True},
            {"role": "assistant", "content": "Lovely."},
        ]
    ],
}


def saved(folder, name, value):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
    return path


async def evaluated(stack, *arguments):
    code, out, errors = await run_cli("eval", *arguments, "--json", url=stack.grpc_address)
    assert code == 0, errors
    return json.loads(out), errors


@pytest.mark.slow
async def test_recall_holds_its_floor_and_a_second_run_resumes(stack, tmp_path):
    results = tmp_path / "results.jsonl"
    options = FRIENDS, "--limit", 3, "--ablate", "--floor", FLOOR, "--results", results

    report, _ = await evaluated(stack, *options)
    results.write_bytes(results.read_bytes()[:-20])
    resumed, progress = await evaluated(stack, *options)

    assert report["recall"] >= FLOOR
    assert report["recall_without"]["meaning"] < report["recall"]
    assert "MiniLM" in report["embedder"]
    assert resumed == report
    assert "23 from an earlier run" in progress


async def test_recall_holds_its_floor_in_a_group_chat(stack):
    report, _ = await evaluated(stack, FLATMATES, "--limit", 3, "--no-reasoning")

    assert report["recall"] >= GROUP_FLOOR


async def test_an_answer_with_no_reference_is_not_graded(model_stack, model, tmp_path):
    data = saved(tmp_path, "longmemeval.json", [LONGMEMEVAL | {"answer": ""}])
    judge = "--judge-url", model.url, "--judge-model", "strict"

    report, _ = await evaluated(model_stack, data, "--no-reasoning", "--answer", "minimal", *judge)

    assert (report["model"], report["f1"], report["accuracy"]) == ("scripted", None, None)


def test_token_f1_gives_part_marks_in_a_script_without_spaces():
    assert token_f1("他住在北京[1]。", "北京") == pytest.approx(4 / 7)


async def test_answers_are_graded_and_the_models_are_named(model_stack, model, tmp_path):
    model.otherwise = lambda call: (
        {"correct": True} if call.uses("cli", "judge") else "The bees [1]."
    )
    data = saved(tmp_path, "longmemeval.json", [LONGMEMEVAL])
    judge = "--judge-url", model.url, "--judge-model", "strict"

    report, _ = await evaluated(model_stack, data, "--no-reasoning", "--answer", "minimal", *judge)

    assert (report["model"], report["judge"]) == ("scripted", "strict")
    assert (report["recall"], report["f1"], report["accuracy"]) == (100, 100, 100)
    assert report["tokens"] == 110


async def test_answers_are_not_graded_when_no_model_wrote_them(stack, tmp_path):
    data = saved(tmp_path, "locomo.json", [LOCOMO])

    code, _, errors = await run_cli("eval", data, "--answer", "low", url=stack.grpc_address)

    assert code == 1
    assert "No chat model answered" in errors


def test_locomo_is_read_with_its_captions_and_untidy_labels(tmp_path):
    (corpus,) = read_corpora(saved(tmp_path, "locomo10.json", [LOCOMO]))

    assert corpus.messages[0].text == "I keep bees. [photo: a hive]"
    assert corpus.messages[0].time.isoformat() == "2023-05-08T13:56:00+00:00"
    assert [question.evidence for question in corpus.questions] == [["D1:2"], []]
    assert corpus.questions[0].answer == "3"


def test_longmemeval_is_read_with_the_time_of_its_question(tmp_path):
    abstention = LONGMEMEVAL | {"question_id": "q2_abs"}

    one, other = read_corpora(saved(tmp_path, "longmemeval_s", [LONGMEMEVAL, abstention]))

    assert one.questions[0].evidence == [one.messages[0].id]
    assert one.questions[0].asked_at.isoformat() == "2023-05-30T23:40:00+00:00"
    assert other.questions[0].evidence == []


def test_beam_is_read_from_its_folders(tmp_path):
    turns = [
        {"role": "user", "id": 0, "time_anchor": "March-15-2024", "content": "I use Go. ->-> 1,1"},
        {"role": "assistant", "id": 1, "content": "Noted."},
    ]
    probe = {"question": "Which?", "ideal_answer": "Go", "source_chat_ids": {"a": [0], "b": [[1]]}}
    saved(tmp_path, "100K/7/chat.json", [{"batch_number": 1, "turns": [turns]}])
    saved(tmp_path, "100K/7/probing_questions/probing_questions.json", {"update": [probe]})

    (corpus,) = read_corpora(tmp_path)

    assert (corpus.id, corpus.messages[0].text) == ("7", "I use Go.")
    assert corpus.messages[1].time.date().isoformat() == "2024-03-15"
    assert (corpus.questions[0].answer, corpus.questions[0].evidence) == ("Go", ["0", "1"])


def beam_batch(*texts):
    return {"turns": [[{"role": "user", "id": n, "content": t} for n, t in enumerate(texts)]]}


def beam_corpus(folder, labels):
    probes = {"recall": [{"question": "Which?", "source_chat_ids": labels}]}
    saved(folder, "probing_questions/probing_questions.json", probes)
    (corpus,) = read_corpora(folder)
    texts = {turn.id: turn.text for turn in corpus.messages}
    return list(texts.values()), [texts[key] for key in corpus.questions[0].evidence]


def test_beam_is_read_from_the_shortened_chat_where_there_is_one(tmp_path):
    saved(tmp_path, "chat.json", [beam_batch("kept", "cut")])
    saved(tmp_path, "chat_trunecated.json", [beam_batch("kept")])

    assert beam_corpus(tmp_path, [0]) == (["kept"], ["kept"])


def test_a_beam_label_that_names_two_turns_is_dropped(tmp_path):
    saved(tmp_path, "chat.json", [beam_batch("a", "b"), beam_batch("c")])

    assert beam_corpus(tmp_path, [0, 1, "--"]) == (["a", "b", "c"], ["b"])


def test_beam_batches_may_be_grouped_by_plan(tmp_path):
    saved(tmp_path, "chat.json", [{"plan-1": [beam_batch("a", "b")], "plan-2": None}])

    assert beam_corpus(tmp_path, [1]) == (["a", "b"], ["b"])


def test_json_lines_are_the_same_zipped_and_as_windows_saves_them(tmp_path):
    line = json.dumps(json.loads(FRIENDS.read_bytes())[0])
    path = tmp_path / "friends.jsonl.gz"
    path.write_bytes(gzip.compress(f"\ufeff{line}\r\n\r\n".encode()))

    assert list(read_corpora(path)) == list(read_corpora(FRIENDS))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", b"\n{oops", "line 2 is not valid JSON"),
        ("a.jsonl", b'{"id": "x", "questions": []}', "line 1: messages: Field required"),
        ("a.json", b'[{"qa": []}]', "item 1: 'conversation' is missing"),
        ("a.json", "[]".encode("utf-16"), "not UTF-8"),
        ("a.json", b"[{", "not valid JSON"),
        ("a.json.gz", b"[]", "Not a gzipped file"),
        ("a.json", FRIENDS.read_bytes().replace(b"[0]", b"[99]"), "evidence 99"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_place_and_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)

    with pytest.raises(BadData, match=cause):
        list(read_corpora(tmp_path / name))
