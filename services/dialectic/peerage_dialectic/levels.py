"""The time, evidence and tokens that each reasoning level may use."""

from dataclasses import dataclass

from peerage.v1 import dialectic_pb2 as pb
from peerage_domain.errors import InvalidArgument
from peerage_runtime.settings import Task


@dataclass(frozen=True, slots=True)
class ReasoningLevel:
    number: pb.ReasoningLevel.ValueType
    task: Task
    seconds: int
    hits: int
    item_tokens: int
    # For the first retrieval. What is left of the prompt is for what tools find.
    evidence_tokens: int
    prompt_tokens: int
    reply_tokens: int
    recent_turns: int = 0
    tool_rounds: int = 0


MINIMAL = ReasoningLevel(
    pb.REASONING_LEVEL_MINIMAL,
    Task.MINIMAL,
    seconds=45,
    hits=16,
    item_tokens=120,
    evidence_tokens=850,
    # Leaves room under 1,200 for a model whose tokenizer counts more than o200k_base.
    prompt_tokens=1_000,
    reply_tokens=400,
)
LOW = ReasoningLevel(
    pb.REASONING_LEVEL_LOW,
    Task.LOW,
    seconds=55,
    hits=24,
    item_tokens=250,
    evidence_tokens=2_500,
    prompt_tokens=3_000,
    reply_tokens=1_000,
    recent_turns=8,
)
MEDIUM = ReasoningLevel(
    pb.REASONING_LEVEL_MEDIUM,
    Task.MEDIUM,
    seconds=90,
    hits=24,
    item_tokens=300,
    evidence_tokens=3_000,
    prompt_tokens=8_000,
    reply_tokens=1_500,
    recent_turns=10,
    tool_rounds=3,
)
HIGH = ReasoningLevel(
    pb.REASONING_LEVEL_HIGH,
    Task.HIGH,
    seconds=180,
    hits=40,
    item_tokens=400,
    evidence_tokens=5_000,
    prompt_tokens=16_000,
    reply_tokens=2_000,
    recent_turns=16,
    tool_rounds=6,
)
MAX = ReasoningLevel(
    pb.REASONING_LEVEL_MAX,
    Task.MAX,
    seconds=300,
    hits=40,
    item_tokens=400,
    evidence_tokens=5_000,
    prompt_tokens=24_000,
    reply_tokens=3_000,
    recent_turns=16,
    tool_rounds=6,
)

_BY_NUMBER = {level.number: level for level in (MINIMAL, LOW, MEDIUM, HIGH, MAX)}
_BY_NAME = {level.task.value: level for level in _BY_NUMBER.values()}


def level_for(asked: pb.ReasoningLevel.ValueType, max_level: str) -> ReasoningLevel:
    if asked and asked not in _BY_NUMBER:
        raise InvalidArgument(f"reasoning_level is {asked}; use one of {', '.join(_BY_NAME)}.")
    return _BY_NUMBER[min(asked or LOW.number, _BY_NAME.get(max_level, MAX).number)]
