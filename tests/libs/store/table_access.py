"""Finds the tables that a package's SQL reads and writes, through views and functions too."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import sqlglot
from sqlglot import exp

from peerage_store.statements import Statements

TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
VIEWS = "SELECT viewname, definition FROM pg_views WHERE schemaname = 'public'"
FUNCTIONS = "SELECT proname, prosrc FROM pg_proc WHERE pronamespace = 'public'::regnamespace"
WRITING = exp.Insert, exp.Update, exp.Delete, exp.Merge
# These name no table. A cursor's query is a statement of its own.
COMMANDS = "SAVEPOINT", "ROLLBACK", "SET ", "DROP INDEX", "DECLARE ", "FETCH ", "CLOSE "


@dataclass
class Access:
    reads: set = field(default_factory=set)
    writes: set = field(default_factory=set)

    def add(self, other):
        self.reads |= other.reads
        self.writes |= other.writes


class Schema:
    def __init__(self, tables, views, functions):
        self.tables = tables
        self._behind = defaultdict(Access)
        for name, definition in views:
            self._behind[name].add(named_in(definition))
        for name, body in functions:
            self._behind[name].add(_named_in_function(body))

    @classmethod
    async def of(cls, sql):
        return cls({name for (name,) in await sql(TABLES)}, await sql(VIEWS), await sql(FUNCTIONS))

    def access_of(self, statements):
        found, expanded = Access(), set()
        for statement in statements:
            found.add(named_in(statement))
        while waiting := (found.reads & self._behind.keys()) - expanded:
            expanded |= waiting
            for name in waiting:
                found.add(self._behind[name])
        return Access(found.reads & self.tables, found.writes & self.tables)


def statements_of(package):
    paths = (path.relative_to(package.parent) for path in package.rglob("*.sql"))
    files = (
        Statements(".".join(path.parent.parts), path.stem)
        for path in paths
        if path.parent.name != "migrations"
    )
    every = (statement.sql for file in files for statement in vars(file).values())
    return [sql for sql in every if not sql.startswith(COMMANDS)]


def named_in(statement):
    """Tables, views and functions. It may be a piece of a statement, with slots and parameters."""
    sql = re.sub(r"\(/\*\w+\*/\)", "((SELECT 1))", statement.strip())
    sql = re.sub(r"/\*\w+\*/|\$\w+", "given", sql)
    if not re.match(r"\(?(SELECT|WITH|INSERT|UPDATE|DELETE|MERGE)\b", sql):
        is_order = re.search(r" DESC( NULLS LAST)?, \w+ DESC$", sql)
        sql = f"SELECT 1 ORDER BY {sql}" if is_order else f"SELECT {sql}"
    found = Access()
    for tree in sqlglot.parse(sql, read="postgres"):
        found.reads |= {table.name for table in tree.find_all(exp.Table) if not _is_cte(table)}
        found.reads |= {call.name for call in tree.find_all(exp.Anonymous)}
        found.writes |= {change.this.find(exp.Table).name for change in tree.find_all(*WRITING)}
    return found


def _is_cte(table):
    """Inside its own definition, a name still means the table."""
    own = table.find_ancestor(exp.CTE)
    return any(cte.alias == table.name and cte is not own for cte in table.root().find_all(exp.CTE))


def _named_in_function(body):
    """By pattern, since the parser does not read PL/pgSQL."""
    reads = re.findall(r"\b(?:FROM|JOIN|USING) (\w+)", body) + re.findall(r"(\w+)\(", body)
    writes = re.findall(r"\b(?:INSERT INTO|UPDATE|DELETE FROM) (\w+)", body)
    return Access(set(reads), set(writes))
