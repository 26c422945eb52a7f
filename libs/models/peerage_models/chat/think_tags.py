"""Keeps a reasoning model's thinking out of memory and out of streams."""

import json
import re

# A tag between backticks is being talked about.
# The pattern starts with a plain character, which makes the search of a long reply far quicker.
_UNQUOTED = r"<(?:(?<!`<){0}|{0}(?!`(?!`)))"
_OPEN = re.compile(_UNQUOTED.format("(?:think|thinking|thought)>"))
_CLOSE = re.compile(_UNQUOTED.format("/(?:think|thinking|thought)>"))
_TAG = re.compile(_UNQUOTED.format("/?(?:think|thinking|thought)>"))
# An ending that the next piece may turn into a tag, or into a quoted one.
_UNSETTLED = re.compile(r"(?:`</?[a-z]{0,8}>`{0,2}|`?</?[a-z]{0,8}|`)\Z")
_LONGEST_UNSETTLED = len("`</thinking>``")


def final_answer(reply: str) -> str:
    """What follows the last closing tag, up to any tag that opens and never closes."""
    return (_closing_json(reply) or _OPEN.split(_CLOSE.split(reply)[-1])[0]).strip()


def has_thinking(reply: str) -> bool:
    return bool(_TAG.search(reply.removesuffix(_closing_json(reply))))


def thinks_unannounced(reply: str) -> bool:
    """Whether thinking began with no opening tag, as when a chat template supplies it."""
    close = _CLOSE.search(reply.removesuffix(_closing_json(reply)))
    return close is not None and not _OPEN.search(reply, 0, close.start())


def _closing_json(reply: str) -> str:
    """The JSON that ends the reply, if it contains a tag. Such a tag is quoted user text."""
    first_close = _CLOSE.search(reply)
    for rest in (reply, reply[first_close.end() :] if first_close else ""):
        if _TAG.search(rest) and is_json(rest.strip().removeprefix("```json").strip("`")):
            return rest
    return ""


def is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False


class StreamFilter:
    """Removes thinking from a streamed reply, and passes on the answer as it arrives.

    Thinking that has no opening tag looks like an answer until its closing tag. So when `wary`,
    nothing is passed on before that tag or the end of the reply.
    """

    def __init__(self, *, wary: bool) -> None:
        self._pieces: list[str] = []
        self._thinking = wary
        self._unsettled = ""
        self._spaces: list[str] = []
        # What has been passed on since the last closing tag.
        self._sent: list[str] = []

    def feed(self, piece: str) -> str:
        """Reads only the new piece, so that a long stream takes linear time."""
        self._pieces.append(piece)
        text = self._unsettled + piece
        ending = _UNSETTLED.search(text, max(0, len(text) - _LONGEST_UNSETTLED))
        end = ending.start() if ending else len(text)
        self._unsettled = text[end:]
        at, fresh = 0, ""
        for tag in _TAG.finditer(text, 0, end):
            if tag[0].startswith("</"):
                self._thinking, self._sent, self._spaces, fresh = False, [], [], ""
            else:
                fresh += self._release(text[at : tag.start()])
                self._thinking = True
            at = tag.end()
        return fresh + self._release(text[at:end])

    def finish(self) -> str:
        answer, sent = final_answer("".join(self._pieces)), "".join(self._sent)
        return answer[len(sent) :] if answer.startswith(sent) else ""

    def _release(self, text: str) -> str:
        """Holds back white space, which is dropped at either end of the answer."""
        if self._thinking:
            return ""
        if not (words := text.rstrip()):
            self._spaces.append(text)
            return ""
        fresh = "".join([*self._spaces, words]) if self._sent else words.lstrip()
        self._spaces = [text[len(words) :]]
        self._sent.append(fresh)
        return fresh
