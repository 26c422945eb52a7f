"""Recognizes the text that chat UIs send in a user's name, but that the user did not type.

The wordings of Open WebUI are those of its version 0.12.4.
"""

import re

# Only the ends of a long text are searched. A pasted page may say anything in between.
ENDS_CHARS = 400

_OWN_REQUEST = re.compile(
    r"""\#\#\#\ Task:\n
    | Available\ Tools:\ \[.*Your\ task\ is\ to\ choose\ and\ return
    | Your\ task\ is\ to\ reflect\ the\ speaker's\ likely\ facial\ expression
    | You\ have\ been\ provided\ with\ a\ set\ of\ responses\ from\ various\ models""",
    re.S | re.X,
)
_TITLE_REQUEST = re.compile(
    r"""\b(?:generate|create|write|provide|give|suggest)\b [^.\n]{0,60} \btitle\b [^.\n]{0,80}
    \b(?:this|the|our)\ (?:following\ |above\ )?(?:conversation|chat)\b""",
    re.I | re.X,
)
_SOURCES_OPENING = "### Task:\nRespond to the user query using the provided context"
_SOURCES_ENDING = "</context>"
_INTERPRETER = "\n#### Code Interpreter\n"
_TOOL_IMAGES = "Here are the images from the tool results above."
_SUMMARY = "[CONVERSATION SUMMARY]\n"
_THINKING = re.compile(r"\s*<(think|thinking|details)\b.*?</\1>", re.S)


def typed_words(text: str) -> str:
    """Removes the retrieved sources before the user's words, and the instructions after them."""
    if text.startswith(_SOURCES_OPENING) and _SOURCES_ENDING in text:
        text = text.rpartition(_SOURCES_ENDING)[2]
    return text.partition(_INTERPRETER)[0].strip()


def without_thinking(reply: str) -> str:
    """Some clients send a reply's thinking back, and some do not."""
    thinking = _THINKING.match(reply)
    return reply[thinking.end() :] if thinking else reply


def is_aside(instructions: str, said: str) -> bool:
    """Whether the UI is asking for a title, tags, follow-ups or the like."""
    if _OWN_REQUEST.match(said) or _OWN_REQUEST.match(instructions):
        return True
    ends = instructions[:ENDS_CHARS], said[:ENDS_CHARS], said[-ENDS_CHARS:]
    return any(map(_TITLE_REQUEST.search, ends))


def is_tool_output(text: str) -> bool:
    """A tool's result cannot hold an image, so it comes in a user's message."""
    return text.startswith(_TOOL_IMAGES)


def has_summary(instructions: str) -> bool:
    return _SUMMARY in instructions
