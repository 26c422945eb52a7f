from peerage_deriver.extraction.extractor import REFUSAL_SECONDS, Extractor
from peerage_deriver.extraction.window import window_of
from peerage_domain.configuration import effective
from peerage_domain.memory import Turn
from peerage_models.chat import PromptTooLong, Reply
from tests.memory.scripts import on


class RefusesOnce:
    calls = 0

    async def complete(self, prompt):
        self.calls += 1
        if self.calls == 1:
            raise PromptTooLong("too long")
        return Reply('{"stated": []}', "scripted")


async def test_one_refusal_splits_windows_only_for_a_while():
    turn = Turn(1, "m", 1, 1, 1, "ada", "I keep bees. I play the tuba.", 9, on(1), (1,), (1,), "{}")
    model, now, totals = RefusesOnce(), [0], []
    extractor = Extractor(model, lambda: now[0])

    for now[0] in (0, 1, REFUSAL_SECONDS):
        await extractor.extract(window_of([turn], None), effective("{}"))
        totals.append(model.calls)

    assert totals == [3, 5, 6]
