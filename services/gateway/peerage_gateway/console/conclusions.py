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
# Keeps the filter of a preview within the limit on its size.
OBSERVERS_FOLLOWED = 20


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


async def preview_correction(visit: Visit) -> Response:
    """It is posted, so that the new wording stays out of addresses and logs."""
    wrong, content = await _named(visit), visit.text("content").strip()
    if not content or content == wrong.content:
        return await explained(
            visit, "Write what is true instead. To only take it out, retract it."
        )
    holders = [wrong]
    if visit.text("every_observer"):
        alike = await _matching(visit, observed_id=wrong.observed_id, content=wrong.content)
        holders += [held for held in alike if held.observer_id != wrong.observer_id]
    return await visit.show(
        "correct",
        conclusion=wrong,
        content=content,
        holders=holders,
        inferred=await _inferred_from(visit, holders),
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


async def preview_pin(visit: Visit) -> Response:
    return await visit.show("pin", conclusion=await _named(visit))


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
    conclusion = await _named(visit)
    inferred = await _inferred_from(visit, [conclusion])
    return await visit.show("retract", conclusion=conclusion, inferred=inferred)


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


async def _named(visit: Visit) -> pb.Conclusion:
    request = pb.GetConclusionRequest(workspace_id=visit.workspace, conclusion_id=visit.text("id"))
    found: pb.Conclusion = (await visit.api.conclusions.GetConclusion(request)).conclusion
    return found


async def _inferred_from(visit: Visit, premises: list[pb.Conclusion]) -> list[pb.Conclusion]:
    each = [{"observer_id": p.observer_id, "source_ids": {"contains": p.id}} for p in premises]
    return await _matching(visit, OR=each[:OBSERVERS_FOLLOWED])


async def _matching(visit: Visit, **conditions: object) -> list[pb.Conclusion]:
    request = pb.ListConclusionsRequest(
        workspace_id=visit.workspace, filter_json=json.dumps(conditions), page=PageRequest(size=100)
    )
    return list((await visit.api.conclusions.ListConclusions(request)).conclusions)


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
