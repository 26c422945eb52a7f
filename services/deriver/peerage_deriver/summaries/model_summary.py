"""Has a model update a summary with new material."""

from dataclasses import dataclass, replace

from peerage.v1.configuration_pb2 import Configuration
from peerage_deriver.summaries import extractive, outlines
from peerage_deriver.summaries.checks import covers, loops
from peerage_deriver.summaries.material import SummaryMaterial
from peerage_deriver.summaries.store import Summary
from peerage_deriver.system_prompt import system_prompt
from peerage_models.chat.model import ChatModel, Prompt, PromptTooLong, Reply, UnreadableReply
from peerage_models.tokens import clip_to_tokens, count_tokens
from peerage_runtime.offload import in_own_thread

LEAST_TOKENS = 200


async def summarize_with_model(
    model: ChatModel, configuration: Configuration, material: SummaryMaterial
) -> Summary:
    lines, previous = await in_own_thread(material.lines), material.previous
    if not lines:
        return replace(await material.extractive_summary(), model=previous.model)
    form = "structured" if material.structured else "long" if material.shorts else "short"
    system = system_prompt(f"summarize_{form}", configuration, "summary")
    translated = bool(configuration.language)
    writer = _Writer(model, system, material.structured, translated, material.max_tokens)
    return material.summary(*await writer.fold(previous.content, lines))


@dataclass(slots=True)
class _Writer:
    model: ChatModel
    system: str
    structured: bool
    translated: bool
    max_tokens: int
    # The model's window has no room for a summary of the full length.
    cramped: bool = False

    async def fold(self, so_far: str, lines: list[str]) -> tuple[str, str]:
        """The summary, and the model that wrote it."""
        prompt = self._prompt(so_far, lines)
        try:
            reply = await self.model.complete(prompt)
        except PromptTooLong:
            # Shrink whichever takes more of the window: the new lines, or the summary.
            can_shrink = prompt.max_tokens >= 2 * LEAST_TOKENS
            if len(lines) > 1 and (not can_shrink or _tokens(lines) > prompt.max_tokens):
                so_far, _ = await self.fold(so_far, lines[: len(lines) // 2])
                return await self.fold(so_far, lines[len(lines) // 2 :])
            if not can_shrink:
                raise
            self.max_tokens, self.cramped = prompt.max_tokens // 2, True
            return await self.fold(self._shortened(so_far), lines)
        return self._accepted(reply, so_far, lines), reply.model

    def _prompt(self, so_far: str, lines: list[str]) -> Prompt:
        user = "\n".join(["Summary so far:", so_far or "(none)", "", "New:", *lines])
        # Twice the input is room enough, and lets a model with a small window take part.
        room = min(self.max_tokens, max(extractive.SHORT_TOKENS, 2 * count_tokens(user)))
        brevity = f"\n\nRoom is short: write at most {room // 2} words." if self.cramped else ""
        return Prompt.of(self.system + brevity, user, room)

    def _shortened(self, summary: str) -> str:
        if outlines.is_outline(summary):
            return outlines.render(outlines.parse(summary), self.max_tokens)
        return extractive.fold(summary, [], self.max_tokens)

    def _accepted(self, reply: Reply, so_far: str, lines: list[str]) -> str:
        text = reply.text.strip()
        if reply.truncated or not text or loops(text):
            raise UnreadableReply(
                f"Model {reply.model} wrote a summary that is empty, loops or is cut off."
            )
        if not self.structured:
            if not covers(text, so_far, lines, translated=self.translated):
                raise UnreadableReply(f"Model {reply.model} wrote something other than a summary.")
            return clip_to_tokens(text, self.max_tokens)
        if not (content := outlines.render(outlines.parse(text), self.max_tokens)):
            raise UnreadableReply(f"Model {reply.model} wrote a summary without the headings.")
        return content


def _tokens(lines: list[str]) -> int:
    return sum(map(count_tokens, lines))
