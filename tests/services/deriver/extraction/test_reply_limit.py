from peerage_deriver.extraction.extractor import Extractor
from peerage_deriver.reply_limit import LEAST_REPLY_TOKENS, REFUSAL_SECONDS, ReplyLimiter
from peerage_domain.configuration import effective
from peerage_models.chat.model import PromptTooLong, Reply
from peerage_models.tokens import count_tokens
from tests.harness.windows import window_from


class Limited:
    def __init__(self, window):
        self.window, self.rooms = window, []

    async def complete(self, prompt):
        self.rooms.append(prompt.max_tokens)
        size = sum(count_tokens(message["content"]) for message in prompt.messages)
        if size + prompt.max_tokens > self.window:
            raise PromptTooLong("too long")
        return Reply('{"notes": []}', "scripted")


async def extract(extractor, talk="ada: I keep bees."):
    return await extractor.extract(window_from(talk), [], effective("{}"))


async def test_a_small_window_is_asked_for_less_and_only_for_a_while():
    model, now = Limited(3000), [0]
    extractor = Extractor(ReplyLimiter(model, lambda: now[0]))
    await extract(extractor)
    generous, *_, fitted = model.rooms

    for now[0], expected in ((1, fitted), (REFUSAL_SECONDS, generous)):
        model.rooms.clear()
        await extract(extractor)
        assert model.rooms[0] == expected
    assert LEAST_REPLY_TOKENS <= fitted < generous


async def test_a_window_that_cannot_fit_is_read_in_parts():
    talk = "\n".join(f"ada: I keep hive number {n} behind the old barn." for n in range(200))

    parts = await extract(Extractor(ReplyLimiter(Limited(4096))), talk)

    assert len(parts) > 1
    assert sum(len(part.handled) for part in parts) == 200
