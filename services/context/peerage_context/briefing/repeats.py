"""Detects a line that repeats one which is already in the briefing."""

from peerage_context.briefing.lines import Line
from peerage_domain.text.words import content_words


class Repeats:
    """Only plain repeats are found. Merging paraphrases takes a model, and is the deriver's job."""

    def __init__(self) -> None:
        self._said: set[str] = set()
        # For the public id of each belief that fills a slot, the words of the slot's line.
        self._slots: dict[str, set[str]] = {}

    def __contains__(self, line: Line) -> bool:
        wording = _normalized(line)
        if line.row and (slot := self._slots.get(line.row["public_id"])):
            # Only the opening verb may be left unsaid: "lives in Oslo" beside "city: Oslo".
            return content_words(wording.partition(" ")[2]) <= slot or wording in self._said
        return wording in self._said

    def add(self, line: Line) -> None:
        self._said.add(_normalized(line))
        if line.slot:
            self._slots.update(dict.fromkeys(line.slot.conclusion_ids, content_words(line.text)))


def _normalized(line: Line) -> str:
    """Returns the text without its case, its full stop and the peer's name at its start."""
    if line.row is None:
        return line.text.casefold().rstrip(". ")
    text = line.row["content"].casefold().removeprefix(f"{line.row['observed_name'].casefold()} ")
    return f"{text.rstrip('. ')} {line.row['project']}".rstrip()
