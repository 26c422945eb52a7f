"""A progress bar, on a terminal only."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from rich.progress import MofNCompleteColumn, Progress

from peerage_cli.terminal import console

_T = TypeVar("_T")


@contextmanager
def progress(
    label: str, total: int | None, *, shown: bool = True
) -> Iterator[Callable[[int], None]]:
    out = console(stderr=True)
    if not (shown and out.is_terminal):
        yield lambda _: None
        return
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=out, transient=True, redirect_stdout=False) as bar:
        yield partial(bar.advance, bar.add_task(label, total=total))


def counting(label: str, items: Iterable[_T]) -> Iterator[_T]:
    with progress(label, None) as advance:
        for item in items:
            yield item
            advance(1)
