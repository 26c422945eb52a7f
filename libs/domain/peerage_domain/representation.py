"""Writes conclusions as the Markdown that goes into a prompt."""

from peerage_domain.text.words import one_line


def statement(content: str, quoted_peer: str, event_date: str) -> str:
    """A verbatim sentence is attributed, or its "I" would be read as the prompt's own."""
    text = one_line(content)
    if quoted_peer:
        text = f'{quoted_peer} said: "{text}"'
    if event_date and event_date not in text:
        text += f" (on {event_date})"
    return text
