"""Keeps what was posted, so that the page which answers it can be fetched again, as by Back.

The browser is told to store no page, and typed text must stay out of addresses. So it is kept here,
where erasure reaches it, and any replica can read it.
"""

import json
from dataclasses import dataclass
from datetime import timedelta

from peerage_domain.errors import PeerageError
from peerage_domain.validation import new_id
from peerage_store.statements import Pool, Statements

SQL = Statements(__package__, "drafts")

KEEP_FOR = timedelta(hours=1)
FORMS_A_KEY = 100
FILES_A_KEY = 5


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
            others=(FORMS_A_KEY if draft.file is None else FILES_A_KEY) - 1,
        )
        return draft_id

    async def get(self, key_id: str, draft_id: str) -> Draft:
        row = await SQL.get.row(self._pool, id=draft_id, key=key_id, age=KEEP_FOR)
        if row is None:
            raise DraftGone
        return Draft(json.loads(row["fields"]), row["file"])

    async def drop_old(self) -> None:
        await SQL.drop_old.run(self._pool, age=KEEP_FOR)
