"""A step down is a feature that a model turned out to lack, and that Peerage does without."""

from dataclasses import dataclass
from enum import StrEnum

# A step down is forgotten after this long, since the server or its model may have been changed.
REMEMBERED_SECONDS = 3600


class StepDownKind(StrEnum):
    NO_SCHEMA = "no_schema"
    NO_TOOLS = "no_tools"
    SMALLER_WINDOW = "smaller_window"
    NO_EFFORT = "no_effort"
    NO_THINKING_WITH_TOOLS = "no_thinking_with_tools"
    NO_STREAMING = "no_streaming"


@dataclass(frozen=True, slots=True)
class StepDown:
    model: str
    kind: StepDownKind
    # Whole sentences for the operator. They quote neither a prompt nor the provider.
    description: str


CONSEQUENCES = {
    StepDownKind.NO_SCHEMA: "refused a JSON schema, so the prompt describes the reply instead.",
    StepDownKind.NO_TOOLS: "refused tools, so chat answers from its first search alone.",
    StepDownKind.SMALLER_WINDOW: "has too small a window for some prompts, so they are split.",
    StepDownKind.NO_EFFORT: "refused the reasoning effort that is set, so none is sent.",
    StepDownKind.NO_THINKING_WITH_TOOLS: "refused tools while thinking, so it uses them without.",
    StepDownKind.NO_STREAMING: "refused to stream, so its answers arrive in one piece.",
}
