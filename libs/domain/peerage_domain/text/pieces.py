"""Cuts a long text into pieces that each fit a message."""

_MARKS = (("\n\n",), ("\n",), (". ", "? ", "! ", "。"), (" ",))


def cut(text: str, most: int) -> list[str]:
    """Cuts at the best break before `most` characters. The pieces join back into the text."""
    pieces, start = [], 0
    while len(text) - start > most:
        end = _last_break(text, start + most // 2, start + most)
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]]


def _last_break(text: str, earliest: int, latest: int) -> int:
    for marks in _MARKS:
        found = [(text.rfind(mark, earliest, latest), mark) for mark in marks]
        if ends := [at + len(mark) for at, mark in found if at >= 0]:
            return max(ends)
    return latest
