import re

from tests.harness.programs import ROOT

WRITES_WORK = re.compile(r"\b(INSERT INTO|UPDATE|DELETE FROM|MERGE INTO|TRUNCATE)\s+work\b")
ASKS_FOR_WORK = re.compile(r"\brequest_work\(")


def writers(suffix, pattern):
    return {
        path.relative_to(ROOT).parts[:2]
        for folder in ("libs", "services", "integrations")
        for path in (ROOT / folder).rglob(f"*.{suffix}")
        if "migrations" not in path.parts and pattern.search(path.read_text())
    }


def test_only_the_queue_writes_the_work_table():
    assert writers("sql", WRITES_WORK) == writers("sql", ASKS_FOR_WORK) == {("libs", "queue")}
    assert not writers("py", WRITES_WORK)
