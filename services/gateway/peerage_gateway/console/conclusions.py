"""Why a conclusion is held, and the ways to change it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from starlette.responses import Response

from peerage.v1 import conclusions_pb2 as pb
from peerage.v1 import control_pb2 as control
from peerage.v1.messages_pb2 import GetMessageRequest
from peerage.v1.paging_pb2 import PageRequest
from peerage_domain.errors import InvalidArgument, PeerageError
from peerage_gateway.console.visit import Visit

# Further sources show their own words, without the rest of the message.
MESSAGES_OPENED = 40


async def explained(visit: Visit, problem: str = "") -> Response:
    reply = await visit.api.control.Explain(
        control.ExplainRequest(workspace_id=visit.workspace, conclusion_id=visit.text("id"))
    )
    return await visit.show(
        "conclusion",
        400 if problem else 200,
        root=reply.explanation,
        texts=await _message_texts(visit, reply.explanation),
        problem=problem,
    )


async def correct(visit: Visit) -> Response:
    request = control.CorrectConclusionRequest(
        workspace_id=visit.workspace,
        conclusion_id=visit.text("id"),
        content=visit.text("content").strip(),
        every_observer=bool(visit.text("every_observer")),
    )
    try:
        reply = await visit.api.control.CorrectConclusion(request)
    except InvalidArgument as error:
        # The form comes back with what was typed.
        return await explained(visit, str(error))
    return visit.go("conclusion", id=reply.conclusion.id, done="corrected")


async def pin(visit: Visit) -> Response:
    unpin = bool(visit.text("unpin"))
    reply = await visit.api.control.PinConclusion(
        control.PinConclusionRequest(
            workspace_id=visit.workspace,
            conclusion_id=visit.text("id"),
            unpin=unpin,
            in_every_context=bool(visit.text("in_every_context")),
        )
    )
    return visit.go("conclusion", id=reply.conclusion.id, done="unpinned" if unpin else "pinned")


async def preview_retraction(visit: Visit) -> Response:
    found = await visit.api.conclusions.GetConclusion(
        pb.GetConclusionRequest(workspace_id=visit.workspace, conclusion_id=visit.text("id"))
    )
    inferred = await visit.api.conclusions.ListConclusions(
        pb.ListConclusionsRequest(
            workspace_id=visit.workspace,
            observer_id=found.conclusion.observer_id,
            filter_json=json.dumps({"source_ids": {"contains": found.conclusion.id}}),
            page=PageRequest(size=100),
        )
    )
    return await visit.show("retract", conclusion=found.conclusion, inferred=inferred.conclusions)


async def retract(visit: Visit) -> Response:
    reply = await visit.api.conclusions.RetractConclusion(
        pb.RetractConclusionRequest(workspace_id=visit.workspace, conclusion_id=visit.text("id"))
    )
    return visit.go("conclusion", id=reply.conclusion.id, done="retracted")


async def restore(visit: Visit) -> Response:
    reply = await visit.api.control.RestoreConclusion(
        control.RestoreConclusionRequest(
            workspace_id=visit.workspace, conclusion_id=visit.text("id")
        )
    )
    return visit.go("conclusion", id=reply.conclusion.id, done="restored")


async def _message_texts(visit: Visit, root: control.Explanation) -> dict[str, str]:
    sessions = {source.message_id: source.session_id for source in _sources(root)}
    texts = {}
    for message_id, session_id in islice(sessions.items(), MESSAGES_OPENED):
        request = GetMessageRequest(
            workspace_id=visit.workspace, session_id=session_id, message_id=message_id
        )
        with suppress(PeerageError):  # The quoted words can stand alone.
            texts[message_id] = (await visit.api.messages.GetMessage(request)).message.content
    return texts


def _sources(explanation: control.Explanation) -> Iterator[pb.Source]:
    for reason in explanation.reasons:
        yield from reason.sources
        yield from reason.context
        for premise in reason.premises:
            yield from _sources(premise)
