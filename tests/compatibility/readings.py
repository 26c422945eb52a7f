"""Reads that are recorded with a fixture, and that later versions must answer alike."""

from datetime import UTC, datetime, timedelta

from google.protobuf.json_format import MessageToDict

ALL = {"size": 1000}


async def record(api):
    """Leaves out what the server drops with age, such as deliveries."""
    exported, only_dumped = await _exported_reads(api), await _other_reads(api)
    return [
        {
            "rpc": rpc,
            "request": request,
            "in_export": (rpc, request) in exported,
            "reply": await reply_to(api, rpc, request),
        }
        for rpc, request in exported + only_dumped
    ]


async def reply_to(api, rpc, request):
    reply = await getattr(api, rpc)(**request)
    return _steady(MessageToDict(reply, preserving_proto_field_name=True))


def cut_to(recorded, given):
    """`given` less the fields that were added after the recording."""
    if isinstance(recorded, dict) and isinstance(given, dict):
        return {name: cut_to(value, given.get(name)) for name, value in recorded.items()}
    if isinstance(recorded, list) and isinstance(given, list) and len(recorded) == len(given):
        return list(map(cut_to, recorded, given))
    return given


async def _exported_reads(api):
    sessions = [session.id for session in (await api.ListSessions()).sessions]
    beliefs = {"include_history": True, "include_sources": True, "page": ALL}
    return [
        ("ListPeers", {}),
        ("ListSessions", {}),
        ("ListScopes", {}),
        ("ListScopeSessions", {"scope_id": "home"}),
        ("GetMember", {"session_id": "s", "peer_id": "bob"}),
        ("ListMessages", {"session_id": "s", "witness_id": "bob"}),
        *(("ListMessages", {"session_id": session}) for session in sessions),
        *(("ListConclusions", {"observer_id": peer, **beliefs}) for peer in ("ada", "bob")),
        ("GetSummaries", {"session_id": "s"}),
    ]


async def _other_reads(api):
    log = (await api.ListAuditLog(action="forget")).entries
    held = (await api.ListConclusions(observer_id="ada")).conclusions
    today = datetime.now(UTC).date()
    days = {"first_day": str(today - timedelta(days=1)), "last_day": str(today)}
    return [
        ("GetWorkspace", {}),
        ("GetCard", {"observer_id": "ada"}),
        *(("Explain", {"conclusion_id": c.id}) for c in held if "climate" in c.content),
        ("ListAuditLog", {}),
        ("GetErasure", {"erasure_id": log[0].ids[0]}),
        ("ListStandingQuestions", {}),
        ("ListStandingAnswers", {"question_id": "yearly"}),
        ("ListKeys", {"include_ended": True}),
        ("ListWebhooks", {}),
        ("GetUsage", days),
    ]


def _steady(value):
    """An export may be opened under any name. Today's tokens differ from day to day."""
    if isinstance(value, dict):
        unsteady = ("workspace_id", "tokens_today")
        return {k: _steady(v) for k, v in value.items() if k not in unsteady}
    return list(map(_steady, value)) if isinstance(value, list) else value
