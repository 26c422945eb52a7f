"""A model's thinking is left out of its answer, and words about the tags are not."""

import json

import pytest

from peerage_models.chat.think_tags import StreamFilter, final_answer, thinks_unannounced

ABOUT_TAGS = json.dumps({"text": "ada strips <think> and </think> from replies"})


@pytest.mark.parametrize(
    "answer", [ABOUT_TAGS, f"```json\n{ABOUT_TAGS}\n```", "ada strips `<think>` and `</think>`."]
)
def test_a_thinking_tag_that_is_talked_about_stays_in_the_answer(answer):
    for thinking in ("", '<think>maybe {"a": 1}</think>', "call `f`</think>"):
        assert final_answer(thinking + answer) == answer
    assert not thinks_unannounced(answer)


def test_a_quoted_tag_is_streamed_whole():
    answer, shown = "ada strips `<think>` and `</think>` first.", StreamFilter(wary=False)
    assert "".join(map(shown.feed, f"<think>hm</think>{answer}")) + shown.finish() == answer
