"""Keeps requests inside a model's window, and notices a server that cut one without saying so."""

import json

from peerage_models.chat.model import Json
from peerage_models.tokens import count_tokens

# Most tokenizers count somewhat more than o200k_base, and a chat template adds to each message.
_MARGIN = 1.15
_TOKENS_PER_MESSAGE = 8
# A server that reports less than this share of our count has not read the whole prompt.
_LEAST_SHARE = 0.7
# A prompt that is just as long as a usual window was cut to fit it.
_USUAL_WINDOWS = {2**power for power in range(11, 21)}
# So was one whose count is a multiple of one of these, if we counted more.
_ROUND_STEPS = (256, 500)


def estimated_tokens(body: Json) -> int:
    tools = count_tokens(json.dumps(body["tools"])) if "tools" in body else 0
    framing = _TOKENS_PER_MESSAGE * len(body["messages"])
    return int((_text_tokens(body) + tools) * _MARGIN) + framing


def reply_room(body: Json, wanted: int, window: int) -> int:
    """How long the reply may be. It is 0 if the prompt leaves too little of the window."""
    left = window - estimated_tokens(body)
    return min(wanted, left) if left >= min(wanted, window // 4) else 0


def window_that_cut(body: Json, reported_tokens: int, longest_read: int, known: int) -> int:
    """About how large the window is, if the server's count shows a cut. Otherwise 0.

    `longest_read` is the most tokens that the server has reported for any prompt, and `known` is
    the window so far, or 0.
    """
    if not reported_tokens:
        return 0
    sent = _text_tokens(body)
    is_round = any(reported_tokens % step == 0 for step in _ROUND_STEPS)
    is_usual = reported_tokens in _USUAL_WINDOWS and not known
    is_a_window = is_usual or (is_round and reported_tokens < sent)
    if is_a_window and reported_tokens >= longest_read:
        return reported_tokens
    if reported_tokens < sent * _LEAST_SHARE:
        # It dropped whole messages, or half of the window, so the size has to be found in steps.
        return estimated_tokens(body) * 3 // 4
    return 0


def _text_tokens(body: Json) -> int:
    return sum(count_tokens(str(message.get("content") or "")) for message in body["messages"])
