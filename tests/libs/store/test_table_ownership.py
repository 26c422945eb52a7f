"""docs/architecture.md says who may use which table. These tests hold the SQL to it."""

import re

import pytest

from tests.harness.programs import ROOT
from tests.libs.store.table_access import Access, Schema, statements_of

PACKAGES = {
    folder.name: folder
    for place in ("libs", "services")
    for folder in (ROOT / place).glob("*/peerage_*")
    if any(folder.rglob("*.sql"))
}
ADVICE = "Use the owner's code, or give the reason in docs/architecture.md."


def documented():
    """For each package: the tables that it owns, also reads and also writes."""
    section = (ROOT / "docs/architecture.md").read_text().split("## Who may use which table")[1]
    rows = re.findall(r"^\| `(\w+)` \|(.*)\|$", section.split("\n## ")[0], re.MULTILINE)
    return {
        package: [set(re.findall(r"`(\w+)`", cell)) for cell in cells.split("|")]
        for package, cells in rows
    }


@pytest.fixture(scope="module")
async def schema(stack):
    return await Schema.of(stack.sql)


def test_each_table_has_one_owner(schema):
    rows = documented()

    assert rows.keys() == PACKAGES.keys()
    assert sorted(table for owned, _, _ in rows.values() for table in owned) == sorted(
        schema.tables
    )


@pytest.mark.parametrize("package", sorted(PACKAGES))
def test_a_package_uses_the_tables_of_others_just_as_documented(schema, package):
    owned, reads, writes = documented()[package]

    used = schema.access_of(statements_of(PACKAGES[package]))

    assert used.writes - owned == writes, ADVICE
    assert used.reads - owned - writes == reads, ADVICE


def test_no_query_is_written_in_python():
    query = re.compile(r"\bSELECT\b.*\bFROM\b|\b(?:INSERT INTO|DELETE FROM) \w|\bUPDATE \w+ SET\b")
    modules = (path for package in PACKAGES.values() for path in package.rglob("*.py"))

    assert [path.name for path in modules if query.search(path.read_text())] == []


@pytest.mark.parametrize(
    ("sql", "reads", "writes"),
    [
        ("SELECT FROM live_messages", "messages peers sessions", ""),
        ("WITH gone AS (DELETE FROM cards USING peers) SELECT 1", "cards peers", "cards"),
        ("WITH peers AS (SELECT FROM keys) SELECT FROM peers, work", "keys work", ""),
        ("INSERT INTO events (body) SELECT $body FROM (/*listing*/) m", "events", "events"),
        ("known_within(b.id, $sessions, $as_of)", "beliefs derivations", ""),
    ],
)
def test_tables_are_found_however_they_are_reached(schema, sql, reads, writes):
    assert schema.access_of([sql]) == Access(set(reads.split()), set(writes.split()))
