"""Writes a prompt that fits the level's budget and the model's window."""

import json
import time
from dataclasses import dataclass

from peerage_dialectic.evidence.evidence_set import EvidenceEntry, EvidenceSet
from peerage_dialectic.evidence.first_search import is_broad
from peerage_dialectic.levels import MINIMAL
from peerage_dialectic.question import Question
from peerage_domain.configuration import instructions_for
from peerage_domain.text.words import one_line
from peerage_models.chat.model import Json, Prompt
from peerage_models.prompts import load_prompt, with_guidance
from peerage_models.tokens import clip_to_tokens, count_tokens

_FRAMING_TOKENS = 20
_SAMPLE_TOKENS = 600
_LIMIT_SECONDS = 3600


class PromptLimit:
    """The prompt size that a model accepted after it refused a longer prompt.

    It is forgotten after an hour, since the provider may have refused for a temporary reason.
    """

    def __init__(self) -> None:
        self._tokens = 0
        self._until = 0.0

    def narrow(self, tokens: int) -> None:
        self._tokens, self._until = tokens, time.monotonic() + _LIMIT_SECONDS

    def bound(self, tokens: int) -> int:
        return min(tokens, self._tokens) if time.monotonic() < self._until else tokens


@dataclass(frozen=True, slots=True)
class ReasoningStep:
    """One thing to ask of the model. `prompt` names its file."""

    prompt: str
    draft: str = ""
    schema: Json | None = None
    correction: str = ""
    # If set, it is shown only a few of the entries that have these numbers.
    sample: frozenset[int] = frozenset()


@dataclass(frozen=True, slots=True)
class FittedPrompt:
    prompt: Prompt
    shown: list[EvidenceEntry]
    tokens: int


def write_prompt(
    step: ReasoningStep, question: Question, evidence: EvidenceSet, limit: int
) -> FittedPrompt:
    instructions = instructions_for(question.configuration, "dialectic")
    system = with_guidance(
        load_prompt("peerage_dialectic", step.prompt),
        instructions=clip_to_tokens(instructions, limit // 4),
    )
    closing = list(filter(None, [evidence.caveat, setting_of(question)]))
    if step.draft:
        closing.append(f"Draft: {clip_to_tokens(one_line(step.draft), limit // 4)}")
    if step.correction:
        closing.append(f"Your last reply did not fit the schema. {one_line(step.correction)}")
    closing.append(f"Question: {_both_ends(question.text, limit // 3)}")
    if step.prompt == "answer":
        closing.append(_reminder(question))
    fixed = count_tokens("\n".join([system, *closing])) + _FRAMING_TOKENS
    if step.schema:
        # A large schema is the caller's choice, and must not leave the evidence no room.
        fixed += min(count_tokens(json.dumps(step.schema)), limit // 5)
    room = min(limit - fixed, _SAMPLE_TOKENS) if step.sample else limit - fixed
    shown = evidence.within(room, step.sample)
    user = "\n".join(["Evidence:", *(entry.line for entry in shown), "", *closing])
    reply_tokens = question.level.reply_tokens * (2 if step.correction else 1)
    if limit < question.level.prompt_tokens:
        reply_tokens = min(reply_tokens, limit // 2)
    prompt = Prompt.of(system, user, reply_tokens, step.schema)
    return FittedPrompt(prompt, shown, fixed + sum(entry.tokens for entry in shown))


def setting_of(question: Question) -> str:
    """When it is asked, and about whom."""
    parts = [f"Today is {question.asked_at.astimezone(question.zone).date()}."]
    if question.since:
        parts.append(f"This was last asked on {question.since.astimezone(question.zone).date()}.")
    if question.observed_name:
        parts.append(f"Unless it names someone else, it is about {question.observed_name}.")
    return " ".join(parts)


def _reminder(question: Question) -> str:
    """Without a reminder after the question, a small model copies out a line of the evidence."""
    short = question.level is MINIMAL and not is_broad(question.text, question.observed_name)
    return load_prompt("peerage_dialectic", "remind_short" if short else "remind")


def _both_ends(text: str, tokens: int) -> str:
    """What is asked tends to stand at the start or the end of a long question."""
    if count_tokens(text) <= tokens:
        return text
    head = clip_to_tokens(text, tokens // 2)
    tail = text[-len(head) :]
    while count_tokens(tail) > tokens // 2:
        tail = tail[len(tail) // 8 + 1 :]
    return f"{head} … {tail}"
