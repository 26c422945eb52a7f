"""Knows what a briefing has said, so that it says nothing twice."""

from peerage_context.briefing.lines import Line
from peerage_domain.text.words import content_words


class Repeats:
    """Only plain repeats are found. Merging paraphrases takes a model, and is the deriver's job."""

    def __init__(self) -> None:
        self._said: set[str] = set()
        # For the public id of each belief that fills a slot, the words of the slot's line.
        self._slots: dict[str, set[str]] = {}

    def __contains__(self, line: Line) -> bool:
        gist = _gist(line)
        if line.row and (slot := self._slots.get(line.row["public_id"])):
            # Only the opening verb may be left unsaid: "lives in Oslo" beside "city: Oslo".
            return content_words(gist.partition(" ")[2]) <= slot or gist in self._said
        return gist in self._said

    def add(self, line: Line) -> None:
        self._said.add(_gist(line))
        if line.slot:
            self._slots.update(dict.fromkeys(line.slot.conclusion_ids, content_words(line.text)))


def _gist(line: Line) -> str:
    """The text, less its case, its full stop and the name that opens it."""
    if line.row is None:
        return line.text.casefold().rstrip(". ")
    text = line.row["content"].casefold().removeprefix(f"{line.row['observed_name'].casefold()} ")
    return f"{text.rstrip('. ')} {line.row['project']}".rstrip()
