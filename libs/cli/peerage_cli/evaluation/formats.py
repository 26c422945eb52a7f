"""Reads LoCoMo, LongMemEval and BEAM as they are published, and Peerage's own two formats."""

import gzip
import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain, count, takewhile
from pathlib import Path
from typing import IO, Any

import ijson
from pydantic import ValidationError

from peerage_cli.evaluation.corpus import BadData, Corpus
from peerage_cli.evaluation.lives import Life

Json = dict[str, Any]

_OPENING_CHARS = 1000
_LOCOMO_KINDS = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
_LOCOMO_TURN = re.compile(r"D:?(\d+):0*(\d+)")
_NOT_MENTIONED = "The conversation does not say."
_BEAM_ANSWERS = "answer", "ideal_answer", "ideal_response", "ideal_summary", "expected_compliance"
# Where a chat ran over its size, the questions were written for the shortened one (so spelled).
_BEAM_CHATS = "chat_trunecated.json", "chat.json"
_BEAM_QUESTIONS = Path("probing_questions", "probing_questions.json")
# The generator's note of where a turn came from, which is no part of what was said.
_BEAM_MARK = re.compile(r" ?->-> ?[\w/, ]{1,20}$")


def read_corpora(path: Path) -> Iterator[Corpus | Life]:
    """One at a time: LongMemEval's largest file does not fit in memory."""
    if path.is_dir():
        return _beam_folders(path)
    if path.name in _BEAM_CHATS:
        return _beam_folders(path.parent)
    return _lines(path) if ".jsonl" in path.name.lower() else _document(path)


def _lines(path: Path) -> Iterator[Corpus | Life]:
    with _reading(str(path)), _opened(path) as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                with _reading(f"{path}, line {number}"):
                    corpus = _corpus_from(json.loads(line))
                yield corpus


class _Utf8:
    """Text as the bytes that ijson reads."""

    def __init__(self, file: IO[str]) -> None:
        self.read: Callable[[int], bytes] = lambda size: file.read(size).encode()


def _document(path: Path) -> Iterator[Corpus | Life]:
    with _reading(str(path)), _opened(path) as file:
        # Either an array of corpora, or corpora one after another.
        prefix = "item" if file.read(_OPENING_CHARS).lstrip().startswith("[") else ""
        file.seek(0)
        items = ijson.items(_Utf8(file), prefix, use_float=True, multiple_values=True)
        for number, item in enumerate(items, 1):
            with _reading(f"{path}, item {number}"):
                corpus = _corpus_from(item)
            yield corpus


def _corpus_from(item: Json) -> Corpus | Life:
    if "facts" in item:
        return Life.model_validate(item)
    if "qa" in item:
        return Corpus.model_validate(_locomo(item))
    return Corpus.model_validate(_longmemeval(item) if "haystack_sessions" in item else item)


def _locomo(item: Json) -> Json:
    talk = item["conversation"]
    sessions = takewhile(talk.__contains__, (f"session_{number}" for number in count(1)))
    messages = [
        {
            "id": turn["dia_id"],
            "session": session,
            "peer": turn["speaker"],
            "time": _time(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y"),
            "text": turn["text"]
            + (f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""),
        }
        for session in sessions
        for turn in talk[session]
    ]
    ids = {message["id"] for message in messages}
    questions = [_locomo_question(qa, ids) for qa in item["qa"]]
    return {"id": item["sample_id"], "messages": messages, "questions": questions}


def _locomo_question(qa: Json, ids: set[str]) -> Json:
    """The published labels run together in places, and a few name turns that do not exist."""
    kind = _LOCOMO_KINDS[int(qa["category"])]
    cited = (f"D{s}:{n}" for s, n in _LOCOMO_TURN.findall(" ".join(qa["evidence"])))
    return {
        "text": qa["question"],
        "kind": kind,
        "answer": qa.get("answer", _NOT_MENTIONED),
        "evidence": [] if kind == "adversarial" else [key for key in cited if key in ids],
    }


def _longmemeval(item: Json) -> Json:
    form = "%Y/%m/%d (%a) %H:%M"
    sessions = zip(item["haystack_dates"], item["haystack_sessions"], strict=True)
    messages = [
        {
            "id": f"{number}:{place}",
            "session": f"s{number}",
            "peer": turn["role"],
            "time": _time(day, form),
            "text": turn["content"],
            "has_answer": turn.get("has_answer"),
        }
        for number, (day, turns) in enumerate(sessions)
        for place, turn in enumerate(turns)
    ]
    abstains = item["question_id"].endswith("_abs")
    question = {
        "text": item["question"],
        "kind": "abstention" if abstains else item["question_type"],
        "answer": item["answer"],
        "evidence": [m["id"] for m in messages if m["has_answer"] and not abstains],
        "asked_at": _time(item["question_date"], form),
    }
    return {"id": item["question_id"], "messages": messages, "questions": [question]}


def _beam_folders(root: Path) -> Iterator[Corpus]:
    folders = [probes.parent.parent for probes in root.rglob(str(_BEAM_QUESTIONS))]
    if not folders:
        raise BadData(f"{root} has no BEAM folder: one with chat.json and {_BEAM_QUESTIONS}.")
    for folder in sorted(folders, key=lambda path: (len(str(path)), path)):
        shortened, whole = (folder / name for name in _BEAM_CHATS)
        files = shortened if shortened.exists() else whole, folder / _BEAM_QUESTIONS
        with _reading(str(folder)):
            chat, probes = (json.loads(file.read_bytes()) for file in files)
            corpus = Corpus.model_validate(_beam(folder.resolve().name, chat, probes))
        yield corpus


def _beam(name: str, chat: list[Json], probes: Json) -> Json:
    """Some chats number their turns again from 0. A label that names two turns is dropped."""
    turns = list(_beam_turns(chat))
    uses = Counter(turn["label"] for turn in turns)
    ids = {turn["label"]: turn["id"] for turn in turns if uses[turn["label"]] == 1}
    questions = [
        {
            "text": probe["question"],
            "kind": kind,
            "answer": next((probe[key] for key in _BEAM_ANSWERS if key in probe), ""),
            "evidence": [ids[key] for key in _flat(probe.get("source_chat_ids")) if key in ids],
        }
        for kind, of_kind in probes.items()
        for probe in of_kind
    ]
    return {"id": name, "messages": turns, "questions": questions}


def _beam_turns(chat: list[Json]) -> Iterator[Json]:
    # The 10M chats group their batches by plan: [{"plan-1": [batch, ...]}, ...].
    plans = ([[part]] if "turns" in part else filter(None, part.values()) for part in chat)
    batches = chain.from_iterable(chain.from_iterable(plans))
    ids, time = count(), datetime(2024, 1, 1, tzinfo=UTC)
    for number, batch in enumerate(batches):
        for turn in chain.from_iterable(batch["turns"]):
            if anchor := turn.get("time_anchor"):
                time = _time(anchor, "%B-%d-%Y")
            yield {
                "id": next(ids),
                "label": turn["id"],
                "session": f"s{number}",
                "peer": turn["role"],
                "time": time,
                "text": _BEAM_MARK.sub("", turn["content"]),
            }


def _flat(nested: Any) -> list[Any]:
    if isinstance(nested, dict):
        nested = list(nested.values())
    return (
        [leaf for part in nested for leaf in _flat(part)] if isinstance(nested, list) else [nested]
    )


def _time(text: str, form: str) -> datetime:
    return datetime.strptime(text, form).replace(tzinfo=UTC)


def _opened(path: Path) -> IO[str]:
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding="utf-8-sig")
    return path.open(encoding="utf-8-sig")


@contextmanager
def _reading(place: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as problems:
        first = problems.errors()[0]
        field = ".".join(map(str, first["loc"])) or "the corpus"
        raise BadData(f"{place}: {field}: {first['msg'].removeprefix('Value error, ')}.") from None
    except KeyError as missing:
        raise BadData(f"{place}: {missing} is missing or unknown.") from None
    except UnicodeError:
        raise BadData(f"{place} is not UTF-8 text; save it as UTF-8.") from None
    except (json.JSONDecodeError, ijson.JSONError, RecursionError) as problem:
        raise BadData(f"{place} is not valid JSON: {str(problem).splitlines()[0]}") from None
    except (OSError, EOFError, zlib.error, ValueError, TypeError, AttributeError) as problem:
        raise BadData(f"{place} cannot be read: {problem}.") from None
