"""Writes a conclusion as one line of text for a prompt or a card."""

from peerage_domain.text.words import one_line


def conclusion_text(content: str, quoted_peer: str, event_date: str) -> str:
    """An excerpt is quoted with its author's name, or a model would take its "I" for the user."""
    text = one_line(content)
    if quoted_peer:
        text = f'{quoted_peer} said: "{text}"'
    if event_date and event_date not in text:
        text += f" (on {event_date})"
    return text
