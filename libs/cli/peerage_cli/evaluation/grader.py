"""Grades an answer against the reference: by shared words, and by a judge model if one is set."""

import json
import re
from collections import Counter
from typing import Any

from peerage_cli.evaluation.corpus import Question
from peerage_models.chat.model import ChatModel, Prompt, read_json
from peerage_models.prompts import load_prompt

# Room for a model that thinks first.
JUDGE_TOKENS = 2000

_CITATION = re.compile(r"\[[\d, ]+\]")
# Thai, kana and Han have no spaces, and are compared by the character.
_UNSPACED = "\u0e00-\u0e7f\u3041-\u30fa\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_ARTICLES = frozenset({"a", "an", "the"})
_VERDICT = {
    "type": "object",
    "properties": {"correct": {"type": "boolean"}},
    "required": ["correct"],
    "additionalProperties": False,
}


def token_f1(answer: str, reference: str) -> float:
    """As in SQuAD: without case, punctuation or articles. Citation marks are left out too."""
    given, wanted = _words(_CITATION.sub(" ", answer)), _words(reference)
    return 2 * (given & wanted).total() / (given.total() + wanted.total() or 1)


async def is_correct(judge: ChatModel, question: Question, answer: str) -> bool:
    case = {"question": question.text, "reference": question.answer, "answer": answer}
    system = load_prompt("peerage_cli", "judge")
    prompt = Prompt.of(system, json.dumps(case, ensure_ascii=False), JUDGE_TOKENS, _VERDICT)
    return read_json(await judge.complete(prompt), _verdict)


def _verdict(reply: Any) -> bool:
    if not isinstance(reply, dict) or not isinstance(reply.get("correct"), bool):
        raise ValueError("no verdict")
    return bool(reply["correct"])


def _words(text: str) -> Counter[str]:
    return Counter(word for word in _WORD.findall(text.casefold()) if word not in _ARTICLES)
