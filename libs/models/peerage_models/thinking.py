"""Keeps a reasoning model's thinking out of memory and out of streams."""

import json
import re

# A tag between backticks is being talked about.
_UNQUOTED = r"(?<!`){0}|{0}(?!`(?!`))"
_OPEN = re.compile(_UNQUOTED.format("<think(?:ing)?>"))
_CLOSE = re.compile(_UNQUOTED.format("</think(?:ing)?>"))
_LONGEST_TAG = "</thinking>"


def final_answer(reply: str) -> str:
    """What follows the last closing tag, up to any tag that opens and never closes."""
    return (_closing_json(reply) or _OPEN.split(_CLOSE.split(reply)[-1])[0]).strip()


def thinks_unannounced(reply: str) -> bool:
    """Whether thinking began with no opening tag, as when a chat template supplies it."""
    close = _CLOSE.search(reply.removesuffix(_closing_json(reply)))
    return close is not None and not _OPEN.search(reply, 0, close.start())


def _closing_json(reply: str) -> str:
    """The JSON that is the whole reply or follows its thinking. A tag inside it is a user's."""
    first_close = _CLOSE.search(reply)
    for rest in (reply, reply[first_close.end() :] if first_close else ""):
        if "think" in rest and _is_json(rest.strip().removeprefix("```json").strip("`")):
            return rest
    return ""


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False


class StreamFilter:
    """Passes on the final answer as it arrives.

    Unannounced thinking looks like an answer until its closing tag. So when `wary`, nothing is
    passed on before that tag or the end of the reply.
    """

    def __init__(self, *, wary: bool) -> None:
        self.reply = ""
        self._wary = wary
        self._sent = ""

    def feed(self, piece: str) -> str:
        self.reply += piece
        if self._wary and not _CLOSE.search(self.reply):
            return ""
        partial_tag = self.reply.rfind("<", -len(_LONGEST_TAG))
        unsettled = partial_tag >= 0 and ">" not in self.reply[partial_tag:]
        return self._release(self.reply[:partial_tag] if unsettled else self.reply)

    def finish(self) -> str:
        return self._release(self.reply)

    def _release(self, settled: str) -> str:
        answer = final_answer(settled)
        if not answer:
            return ""
        fresh = answer.removeprefix(self._sent)
        self._sent = answer
        return fresh
