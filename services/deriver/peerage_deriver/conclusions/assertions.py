"""Validates and stores assertions, which are the conclusions that users state themselves."""

from collections.abc import Sequence
from datetime import UTC, datetime

from peerage.v1 import conclusions_pb2 as pb
from peerage_deriver.memory.drafts import ConclusionDraft, ConclusionStatement
from peerage_deriver.memory.importance import importance_of, kind_of
from peerage_deriver.memory.writer import remember
from peerage_deriver.repeats.variants import link_variants
from peerage_domain import validation
from peerage_domain.errors import InvalidArgument, LimitExceeded
from peerage_domain.memory import Importance, Kind, Level, Origin
from peerage_domain.text.secrets import mask_secrets
from peerage_domain.text.words import one_line, without_subject
from peerage_models.tokens import count_tokens
from peerage_runtime.offload import offload_each
from peerage_store.reads.catalog import ResolvedNames, Workspace
from peerage_store.statements import Connection, Row, Statements

SQL = Statements(__package__, "servicer")

MAX_CHARS = 65_535
MAX_TOKENS = 8192
MAX_LABELS = 20
MAX_LABEL_CHARS = 200

_IMPORTANCES = {
    pb.IMPORTANCE_ORDINARY: Importance.ORDINARY,
    pb.IMPORTANCE_PROFILE: Importance.PROFILE,
    pb.IMPORTANCE_VITAL: Importance.VITAL,
}


async def drafts_from(
    given: list[pb.NewConclusion], resolved: ResolvedNames
) -> list[ConclusionDraft]:
    size = sum(new.ByteSize() for new in given)
    return await offload_each(size, (_draft_from(new, resolved) for new in given))


async def store_assertions(
    tx: Connection, workspace: Workspace, drafts: list[ConclusionDraft]
) -> list[Row]:
    """Returns the belief for each assertion. Call it under `lock_memory`."""
    stored = await remember(tx, workspace, drafts)
    await link_variants(tx, [conclusion for _, conclusion in stored])
    return await SQL.beliefs_made.rows(
        tx,
        conclusions=[conclusion for _, conclusion in stored],
        observers=[draft.audience[0] for draft, _ in stored],
    )


def _draft_from(new: pb.NewConclusion, resolved: ResolvedNames) -> ConclusionDraft:
    masking = resolved.configuration(new.session_id).mask_secrets
    content = _checked_content(new.content, masking=masking)
    if new.importance not in pb.Importance.values():
        raise InvalidArgument(f"importance {new.importance} is not an Importance.")
    if new.kind not in pb.Kind.values():
        raise InvalidArgument(f"kind {new.kind} is not a Kind.")
    # The peer's name is removed, since the scorer could mistake it for a meaningful word.
    told = without_subject(content, new.observed_id)
    kind = Kind[pb.Kind.Name(new.kind).removeprefix("KIND_")] if new.kind else kind_of(told)
    statement = ConclusionStatement(
        content=content,
        level=Level.EXPLICIT,
        kind=kind,
        importance=_IMPORTANCES.get(new.importance, importance_of(kind, told)),
        confidence=1,
        origin=Origin.USER,
        expires_at=validation.optional_moment(new, "expires_at"),
        attribute="".join(_labels("attribute", [new.attribute], masking)).lower(),
        entities=_labels("entities", new.entities, masking),
        project="".join(_labels("project", [new.project], masking)),
        cues=_labels("cues", new.cues, masking),
    )
    return ConclusionDraft(
        observed=resolved.peer(new.observed_id),
        statement=statement,
        audience=(resolved.peer(new.observer_id or new.observed_id),),
        said_at=validation.optional_moment(new, "valid_from") or datetime.now(UTC),
        sessions=(resolved.session(new.session_id),) if new.session_id else (),
    )


def _labels(field: str, given: Sequence[str], masking: bool) -> tuple[str, ...]:
    """Cleans the labels: each is on one line, and blanks and duplicates are dropped."""
    validation.check_size(field, given, MAX_LABELS)
    for label in given:
        validation.check_size(field, label, MAX_LABEL_CHARS)
    labels = (one_line(validation.clean_text(label)) for label in given)
    return tuple(dict.fromkeys(mask_secrets(x) if masking else x for x in labels if x))


def _checked_content(given: str, *, masking: bool) -> str:
    content = validation.clean_text(given)
    validation.check_size("content", content, MAX_CHARS, least=1)
    if not content.strip():
        raise InvalidArgument("content is blank; send a statement.")
    if (tokens := count_tokens(content)) > MAX_TOKENS:
        raise LimitExceeded(f"content has {tokens:,} tokens; send at most {MAX_TOKENS:,}.")
    return mask_secrets(content) if masking else content
