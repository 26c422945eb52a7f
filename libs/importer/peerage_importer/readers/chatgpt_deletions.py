"""Leaves out the notes that ChatGPT was later asked to forget.

A request names no note, and may be in any conversation or shard. So notes wait for the end of the
source, and are matched by their words. A doubtful note is left out: its messages are still there.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import astuple

from peerage_domain.text.words import content_words
from peerage_importer.records import Fact, Note, Record, Skip, Withdrawal

_FILLER = content_words("please forget remember user information details fact memory")
_EVERYTHING = content_words("everything anything know known stored saved previous")
# Of the words of the request or of the note, whichever has fewer.
_LEAST_SHARED = 0.6


def without_withdrawn(records: Iterable[Record]) -> Iterator[Record]:
    notes: list[Note] = []
    requests: list[Withdrawal] = []
    for record in records:
        if isinstance(record, Note):
            notes.append(record)
        elif isinstance(record, Withdrawal):
            requests.append(record)
        else:
            yield record
    index, withdrawn = _Index(notes), set()
    for request in requests:
        meant = {n for n in index.described_by(request.words) if _came_first(notes[n], request)}
        withdrawn |= meant
        yield Skip(f"request that ChatGPT forget something{'' if meant else ', matching no note'}")
    yield Skip("note that ChatGPT was later asked to forget", len(withdrawn))
    yield from (Fact(*astuple(note)) for n, note in enumerate(notes) if n not in withdrawn)


class _Index:
    def __init__(self, notes: list[Note]) -> None:
        self._sizes: list[int] = []
        self._holding: defaultdict[str, list[int]] = defaultdict(list)
        for number, note in enumerate(notes):
            words = content_words(note.content) - _FILLER
            self._sizes.append(len(words))
            for word in words:
                self._holding[word].append(number)

    def described_by(self, request: str) -> Iterable[int]:
        if not (words := content_words(request) - _FILLER - _EVERYTHING):
            sweeping = {"all", "everything"} & set(request.casefold().rstrip(".!").split())
            return range(len(self._sizes) if sweeping else 0)
        shared = Counter(number for word in words for number in self._holding[word])
        return (
            number
            for number, count in shared.items()
            if count >= _LEAST_SHARED * min(len(words), self._sizes[number])
        )


def _came_first(note: Note, request: Withdrawal) -> bool:
    return not (note.at and request.at) or note.at <= request.at
