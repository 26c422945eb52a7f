"""The results so far, one JSON line a question, so that a run can be stopped and resumed."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ValidationError

from peerage_cli.evaluation.corpus import BadData


class GradedAnswer(BaseModel):
    text: str
    model: str
    tokens: int
    # Both None without a reference answer, and the second also without a judge.
    f1: float | None = None
    correct: bool | None = None


class Result(BaseModel):
    # The corpus's digest, the question's number and the run's options.
    key: str
    kind: str
    question: str
    embedder: str
    reranker: str
    # Both None for a question with no evidence.
    recall: float | None = None
    session_hit: bool | None = None
    recall_without: dict[str, float] = {}
    answer: GradedAnswer | None = None


class ResultsFile:
    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._results = {result.key: result for result in _read(path)} if path else {}

    def get(self, key: str) -> Result | None:
        return self._results.get(key)

    def add(self, result: Result) -> None:
        self._results[result.key] = result
        if self._path:
            with self._path.open("a", encoding="utf-8") as file:
                # The line break leads, so that a line cut short by a crash stays on its own.
                file.write("\n" + result.model_dump_json())


def _read(path: Path) -> Iterator[Result]:
    path.touch()
    for line in path.read_bytes().splitlines():
        try:
            yield Result.model_validate_json(line)
        except ValidationError:
            if not b'{"key":'.startswith(line[:7]):
                raise BadData(
                    f"{path} holds something other than results; name a new file."
                ) from None
