"""Finds rows by part of a name, as a person would type it."""

from peerage_domain.validation import check_size, clean_text
from peerage_store.statements import Clause, Statements

SQL = Statements(__package__, "name_search")

MAX_CHARS = 200


def name_contains(names: Clause, typed: str) -> Clause:
    """Each typed word must be in the text that `names` gives, whatever the case and accents."""
    check_size("name_contains", typed, MAX_CHARS)
    words = clean_text(typed).split()
    return SQL.has_words.clause(names=names, name_words=words) if words else Clause()
