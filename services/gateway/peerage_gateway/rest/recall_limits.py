"""Scopes and session allowlists, as limits on what a read may recall."""

from typing import Annotated, Any

from google.protobuf.timestamp_pb2 import Timestamp
from pydantic import BaseModel, Field

from peerage.v1.limits_pb2 import RecallLimits, SessionList
from peerage_domain.errors import InvalidArgument, InvalidFilter
from peerage_gateway.rest.fields import JsonObject, ScopeId, Target
from peerage_gateway.rest.times import Moment

Scopes = ScopeId | Annotated[list[ScopeId], Field(min_length=1, max_length=100)]


class AsOfField(BaseModel):
    as_of: Moment | None = Field(
        default=None, description="Recall only what had been said by then."
    )


class RecallLimitFields(AsOfField):
    session_id: str | None = None
    scope: Scopes | None = None

    def allowlist(self) -> list[str] | None:
        return None

    def limits(self, as_of: Timestamp | None) -> RecallLimits:
        allowed = self.allowlist()
        if self.scope and (self.session_id or allowed is not None):
            raise InvalidArgument("scope cannot be combined with session_id or filters.")
        if self.session_id and allowed is not None and self.session_id not in allowed:
            raise InvalidArgument("The sessions in filters must include session_id.")
        return limits_of(allowed, self.scope, as_of)


class PeerRecallLimitFields(RecallLimitFields):
    target: Target = None
    filters: JsonObject | None = Field(default=None, description="Only session_id: an allowlist.")

    def allowlist(self) -> list[str] | None:
        if not self.filters:
            return None
        if set(self.filters) != {"session_id"}:
            raise InvalidFilter("Only session_id can be filtered on here.")
        return _session_ids(self.filters["session_id"])

    def observer(self, peer: str) -> str:
        """One scope hears all that its sessions' peers say, as each of them hears itself."""
        return self.target if self.target and isinstance(self.scope, str) else peer


def limits_of(
    sessions: list[str] | None, scope: str | list[str] | None, as_of: Timestamp | None
) -> RecallLimits:
    return RecallLimits(
        sessions=None if sessions is None else SessionList(session_ids=sessions),
        scope_ids=[scope] if isinstance(scope, str) else scope,
        as_of=as_of,
    )


def _session_ids(condition: Any) -> list[str]:
    if isinstance(condition, dict) and set(condition) == {"in"}:
        condition = condition["in"]
    ids = [condition] if isinstance(condition, str) else condition
    if not isinstance(ids, list) or not all(isinstance(i, str) and i not in ("", "*") for i in ids):
        raise InvalidFilter('filters.session_id must be an id, a list of ids or {"in": [ids]}.')
    return ids
