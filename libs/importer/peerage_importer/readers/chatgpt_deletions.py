"""Leaves out the memories that ChatGPT was later asked to forget.

A request names no memory, and may be in any conversation or shard. So memories are held until the
source ends, and are matched by their words. A doubtful one is left out, but its messages are still
imported.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import astuple

from peerage_domain.text.words import content_words
from peerage_importer.records import ChatGptMemory, Fact, MemoryDeletion, Record, Skip

_FILLER = content_words("please forget remember user information details fact memory")
_EVERYTHING = content_words("everything anything know known stored saved previous")
# Of the words of the request or of the note, whichever has fewer.
_LEAST_SHARED = 0.6


def without_deleted(records: Iterable[Record]) -> Iterator[Record]:
    memories: list[ChatGptMemory] = []
    requests: list[MemoryDeletion] = []
    for record in records:
        if isinstance(record, ChatGptMemory):
            memories.append(record)
        elif isinstance(record, MemoryDeletion):
            requests.append(record)
        else:
            yield record
    index, withdrawn = _Index(memories), set()
    for request in requests:
        meant = {n for n in index.described_by(request.words) if _came_first(memories[n], request)}
        withdrawn |= meant
        yield Skip(f"request that ChatGPT forget something{'' if meant else ', matching no note'}")
    yield Skip("note that ChatGPT was later asked to forget", len(withdrawn))
    yield from (Fact(*astuple(memory)) for n, memory in enumerate(memories) if n not in withdrawn)


class _Index:
    def __init__(self, memories: list[ChatGptMemory]) -> None:
        self._sizes: list[int] = []
        self._containing: defaultdict[str, list[int]] = defaultdict(list)
        for number, memory in enumerate(memories):
            words = content_words(memory.content) - _FILLER
            self._sizes.append(len(words))
            for word in words:
                self._containing[word].append(number)

    def described_by(self, request: str) -> Iterable[int]:
        if not (words := content_words(request) - _FILLER - _EVERYTHING):
            sweeping = {"all", "everything"} & set(request.casefold().rstrip(".!").split())
            return range(len(self._sizes) if sweeping else 0)
        shared = Counter(number for word in words for number in self._containing[word])
        return (
            number
            for number, count in shared.items()
            if count >= _LEAST_SHARED * min(len(words), self._sizes[number])
        )


def _came_first(memory: ChatGptMemory, request: MemoryDeletion) -> bool:
    return not (memory.at and request.at) or memory.at <= request.at
