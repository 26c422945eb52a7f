"""Named SQL statements, kept in .sql files.

A statement starts at `-- name: x`. It takes parameters as `$name`, and may have slots such as
`/*where*/` that a `Clause` fills. Values only ever travel as parameters.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any, TypeAlias

import asyncpg

Row: TypeAlias = asyncpg.Record
if TYPE_CHECKING:
    Pool: TypeAlias = asyncpg.Pool[Row]
    Connection: TypeAlias = asyncpg.pool.PoolConnectionProxy[Row] | asyncpg.Connection[Row]
else:
    Pool, Connection = asyncpg.Pool, asyncpg.Connection
Executor: TypeAlias = Pool | Connection

_HEADER = re.compile(r"^-- name: (\w+)\n", re.MULTILINE)
_COMMENT = re.compile(r"^\s*--.*\n?", re.MULTILINE)
_PARAMETER = re.compile(r"\$([a-z_]\w*)")


@dataclass(frozen=True, slots=True)
class Clause:
    """A piece of SQL written by Peerage, with the values of its parameters."""

    sql: str = "true"
    values: dict[str, Any] = field(default_factory=dict)

    def __and__(self, other: "Clause") -> "Clause":
        return Clause(f"({self.sql}) AND ({other.sql})", self.values | other.values)


class Statement:
    def __init__(self, sql: str) -> None:
        self.sql = sql

    def clause(self, **values: Any) -> Clause:
        """This statement as a piece of another."""
        sql, values = self._filled(values)
        return Clause(sql, values)

    async def rows(self, db: Executor, /, **values: Any) -> list[Row]:
        return await db.fetch(*self._bound(values))

    async def row(self, db: Executor, /, **values: Any) -> Row | None:
        return await db.fetchrow(*self._bound(values))

    async def one(self, db: Executor, /, **values: Any) -> Row:
        (row,) = await self.rows(db, **values)
        return row

    async def value(self, db: Executor, /, **values: Any) -> Any:
        return await db.fetchval(*self._bound(values))

    async def column(self, db: Executor, /, **values: Any) -> list[Any]:
        return [row[0] for row in await self.rows(db, **values)]

    async def run(self, db: Executor, /, **values: Any) -> None:
        await db.execute(*self._bound(values))

    def _filled(self, values: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        sql, plain = self.sql, {}
        for name, value in values.items():
            if isinstance(value, Clause):
                sql = sql.replace(f"/*{name}*/", value.sql)
                plain.update(value.values)
            else:
                plain[name] = value
        return sql, plain

    def _bound(self, values: dict[str, Any]) -> tuple[str, *tuple[Any, ...]]:
        sql, values = self._filled(values)
        numbered, names = _number_parameters(sql)
        return (numbered, *(values[name] for name in names))


class Statements:
    """The statements of `<name>.sql` in a package, as attributes."""

    def __init__(self, package: str, name: str) -> None:
        text = (files(package) / f"{name}.sql").read_text(encoding="utf-8")
        _, *parts = _HEADER.split(text)
        for title, body in zip(parts[::2], parts[1::2], strict=True):
            setattr(self, title, Statement(_COMMENT.sub("", body).strip().removesuffix(";")))

    def __getattr__(self, name: str) -> Statement:
        raise AttributeError(f"no SQL statement is named {name}")


def array_text(keys: Iterable[int]) -> str:
    """For a list of arrays of different lengths, since an array of arrays must be rectangular."""
    return f"{{{','.join(map(str, keys))}}}"


@lru_cache(maxsize=1024)
def _number_parameters(sql: str) -> tuple[str, tuple[str, ...]]:
    names = tuple(dict.fromkeys(_PARAMETER.findall(sql)))
    return _PARAMETER.sub(lambda found: f"${names.index(found[1]) + 1}", sql), names
