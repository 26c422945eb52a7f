"""Knows what a briefing has said, so that it says nothing twice."""

from peerage_context.brief.lines import Line
from peerage_domain.words import content_words, repeat_key, without_subject


class Repeats:
    """Only plain repeats are found. Merging paraphrases takes a model, and is the deriver's job."""

    def __init__(self) -> None:
        self._said: set[bytes] = set()
        # For the public id of each belief that fills a slot, the words of the slot's line.
        self._slots: dict[str, set[str]] = {}

    def __contains__(self, line: Line) -> bool:
        if line.row and (slot := self._slots.get(line.row["public_id"])):
            # One more word is the verb: "lives in Oslo" beside "city: Oslo".
            return len(content_words(_text(line)) - slot) <= 1 or _key(line) in self._said
        return _key(line) in self._said

    def add(self, line: Line) -> None:
        self._said.add(_key(line))
        if line.slot:
            self._slots.update(dict.fromkeys(line.slot.conclusion_ids, content_words(line.text)))


def _text(line: Line) -> str:
    return (
        without_subject(line.row["content"], line.row["observed_name"]) if line.row else line.text
    )


def _key(line: Line) -> bytes:
    return repeat_key(f"{_text(line)} {line.row['project']}" if line.row else line.text)
