"""Stores a document as a session whose messages are the pieces of its latest upload."""

import json
from collections import defaultdict, deque
from dataclasses import dataclass, field

from peerage.internal.v1 import documents_pb2 as internal
from peerage.v1.documents_pb2 import UploadDocumentRequest, UploadDocumentResponse
from peerage_domain.errors import FailedPrecondition, InvalidArgument
from peerage_domain.text.secrets import mask_secrets
from peerage_domain.validation import check_id, check_size, clean_text
from peerage_domain.write_tokens import WriteToken
from peerage_ingest.document_pieces import passages_of, pieces_of, without_passages
from peerage_ingest.messages.batch import ValidMessage, prepare_masked
from peerage_ingest.messages.revisions import Revision, RevisionRunner
from peerage_ingest.workspaces import optional_metadata
from peerage_runtime.offload import offload, offload_each
from peerage_store.statements import Row, Statements

SQL = Statements(__package__, "documents")

SESSION_PREFIX = "document:"
MAX_ID_CHARS = 500


class Documents:
    def __init__(self, revisions: RevisionRunner) -> None:
        self._revisions = revisions

    async def SetDocumentText(
        self, request: internal.SetDocumentTextRequest
    ) -> internal.SetDocumentTextResponse:
        upload = _Upload(request.upload, clean_text(request.text))
        return internal.SetDocumentTextResponse(changes=await self._revisions.run(upload.store))


@dataclass(slots=True)
class _Difference:
    """How an upload differs from what is stored. Pieces are numbered from 1; messages use keys."""

    kept: dict[int, int] = field(default_factory=dict)
    new: dict[int, str] = field(default_factory=dict)
    retired: list[int] = field(default_factory=list)
    # How many pieces lost some or all of their text because it had been forgotten.
    forgotten: int = 0


class _Upload:
    def __init__(self, request: UploadDocumentRequest, text: str) -> None:
        check_size("document_id", request.document_id, MAX_ID_CHARS)
        self._session = SESSION_PREFIX + check_id("document_id", request.document_id)
        self._workspace = request.workspace_id
        self._peer = check_id("peer_id", request.peer_id)
        self._metadata = optional_metadata(request)
        if not text or text.isspace():
            raise InvalidArgument(
                "The file holds no text. To remove a document, delete its session."
            )
        self._text = text
        # The pieces with and without masking, cached for retries.
        self._cuts: dict[bool, list[str]] = {}

    async def store(self, revision: Revision) -> UploadDocumentResponse:
        tx, size = revision.tx, len(self._text)
        state = await revision.lock(self._workspace, self._session, [self._peer])
        stored = await SQL.pieces.rows(tx, session=state.session)
        if any(row["peer_id"] != state.members[self._peer].peer for row in stored):
            raise FailedPrecondition(
                "Another peer has a document with this id; choose another id, or delete that one."
            )
        pieces = await self._pieces(state.configuration().mask_secrets)
        change = await offload(size, _compare, pieces, stored, set[str]())
        passages = await offload(size, _passages, change)
        if forgotten := await revision.erased_texts([state.session], passages):
            change = await offload(size, _compare, pieces, stored, forgotten)
        revision.will_retire(state, change.retired)
        fresh = [self._message(*piece) for piece in change.new.items()]
        prepared = await offload_each(size, prepare_masked(fresh, state))
        await SQL.renumber.run(tx, messages=list(change.kept), numbers=list(change.kept.values()))
        last = await SQL.update_session.value(tx, session=state.session, metadata=self._metadata)
        return UploadDocumentResponse(
            session_id=self._session,
            added_count=len(prepared),
            kept_count=len(change.kept),
            retired_count=len(change.retired),
            forgotten_count=change.forgotten,
            write_token=WriteToken(state.session, last + len(prepared)).encode(),
            erasure_id=await revision.apply(state, prepared, change.retired),
        )

    async def _pieces(self, masking: bool) -> list[str]:
        """Masks the text before cutting it, as a cut could separate a secret from its label."""
        if masking not in self._cuts:
            size = len(self._text)
            text = await offload(size, mask_secrets, self._text) if masking else self._text
            self._cuts[masking] = await offload_each(size, pieces_of(text))
        return self._cuts[masking]

    def _message(self, number: int, piece: str) -> ValidMessage:
        return ValidMessage(self._peer, piece, json.dumps({"piece": number}), from_document=True)


def _passages(change: _Difference) -> list[str]:
    return list({passage for piece in change.new.values() for passage in passages_of(piece)})


def _compare(pieces: list[str], stored: list[Row], forgotten: set[str]) -> _Difference:
    unclaimed: defaultdict[str, deque[int]] = defaultdict(deque)
    for row in stored:
        unclaimed[row["content"]].append(row["id"])
    change = _Difference()
    for number, piece in enumerate(pieces, start=1):
        text = (
            without_passages(piece, forgotten) if forgotten and not unclaimed.get(piece) else piece
        )
        change.forgotten += text != piece
        if same := unclaimed.get(text):
            change.kept[same.popleft()] = number
        elif text:
            change.new[number] = text
    change.retired = [key for keys in unclaimed.values() for key in keys]
    return change
