"""Stores a posted form or file for an hour, so that the page answering it can be reloaded.

Browsers are told not to cache pages, and typed text must stay out of URLs. In Postgres, an erasure
reaches it and any replica can read it.
"""

import json
from dataclasses import dataclass
from datetime import timedelta

from peerage_domain.errors import PeerageError
from peerage_domain.validation import new_id
from peerage_store.statements import Pool, Statements

SQL = Statements(__package__, "drafts")

KEEP_FOR = timedelta(hours=1)
MAX_FORMS_PER_KEY = 100
MAX_FILES_PER_KEY = 5


class DraftGone(PeerageError):
    status = reason = "NOT_FOUND"

    def __init__(self) -> None:
        super().__init__(
            "What you sent is no longer here. It is kept for an hour, or until something in the "
            "workspace is forgotten. Please send it again."
        )


@dataclass(frozen=True, slots=True)
class Draft:
    fields: dict[str, str]
    file: bytes | None = None


class Drafts:
    """Only the key that made a draft can read it."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def keep(self, key_id: str, workspace: str, draft: Draft) -> str:
        await SQL.keep.run(
            self._pool,
            id=(draft_id := new_id()),
            key=key_id,
            workspace=workspace,
            fields=json.dumps(draft.fields, ensure_ascii=False),
            file=draft.file,
            others=(MAX_FORMS_PER_KEY if draft.file is None else MAX_FILES_PER_KEY) - 1,
        )
        return draft_id

    async def get(self, key_id: str, draft_id: str) -> Draft:
        row = await SQL.get.row(self._pool, id=draft_id, key=key_id, age=KEEP_FOR)
        if row is None:
            raise DraftGone
        return Draft(json.loads(row["fields"]), row["file"])

    async def drop_old(self) -> None:
        await SQL.drop_old.run(self._pool, age=KEEP_FOR)
