"""Serves Explain: the tree of a belief's reasons and premises, down to the quoted messages."""

from collections import deque

from peerage.v1 import control_pb2 as pb
from peerage_deriver.conclusions.history import history_of
from peerage_deriver.conclusions.servicer import find_belief
from peerage_domain.validation import bounded
from peerage_store.reads.beliefs import BeliefView, conclusion_from, source_from
from peerage_store.reads.catalog import locate, read_bounds
from peerage_store.statements import Executor, Pool, Row, Statements

SQL = Statements(__package__, "explanations")

MAX_REASONS = 20
MAX_OPENED = 100


class Explainer:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def Explain(self, request: pb.ExplainRequest) -> pb.ExplainResponse:
        max_depth = bounded("max_depth", request.max_depth, default=8, most=16)
        resolved = await locate(self._pool, request.workspace_id)
        view = BeliefView(await read_bounds(self._pool, resolved.workspace, request.limits))
        belief = await find_belief(self._pool, view.bounds, request.conclusion_id)
        response = pb.ExplainResponse()
        response.explanation.conclusion.CopyFrom(conclusion_from(belief))
        await _build_tree(self._pool, view, response.explanation, belief, max_depth)
        return response


async def _build_tree(
    db: Executor, view: BeliefView, root: pb.Explanation, belief: Row, max_depth: int
) -> None:
    """Breadth first, so that a limit cuts the deepest branches. Each belief is opened once."""
    waiting, opened = deque([(root, belief, 0)]), set[int]()
    while waiting:
        node, belief, depth = waiting.popleft()
        if depth > max_depth or belief["id"] in opened or len(opened) == MAX_OPENED:
            node.truncated = True
            continue
        opened.add(belief["id"])
        node.history.extend(await history_of(db, view, belief))
        premises = await _add_reasons(db, view, node, belief)
        waiting.extend((branch, premise, depth + 1) for branch, premise in premises)


async def _add_reasons(
    db: Executor, view: BeliefView, node: pb.Explanation, belief: Row
) -> list[tuple[pb.Explanation, Row]]:
    """Adds a belief's reasons to its node. Returns each premise with its new node."""
    rows = await SQL.reasons.rows(
        db,
        belief=belief["id"],
        sessions=view.bounds.sessions,
        as_of=view.bounds.as_of,
        limit=MAX_REASONS + 1,
    )
    node.truncated = len(rows) > MAX_REASONS
    reasons = {
        row["id"]: node.reasons.add(
            said_at=row["said_at"],
            asserted=row["asserted"],
            merged_conclusion_id=row["merged_id"],
            merged_content=row["merged_content"],
        )
        for row in reversed(rows[:MAX_REASONS])
    }
    supports = await SQL.supports.rows(
        db, derivations=list(reasons), observer=belief["observer_id"]
    )
    cited = [support["premise_id"] for support in supports if support["premise_id"]]
    visible = {row["public_id"]: row for row in await view.by_public_ids(db, cited)}
    premises = []
    for support in supports:
        reason = reasons[support["derivation_id"]]
        if support["message_id"]:
            (reason.context if support["borrowed"] else reason.sources).append(source_from(support))
        elif premise := visible.get(support["premise_id"]):
            premises.append((reason.premises.add(conclusion=conclusion_from(premise)), premise))
    _merge_duplicate_reasons(node)
    return premises


def _merge_duplicate_reasons(node: pb.Explanation) -> None:
    """Shows an excerpt and the note that rewords it as one reason."""
    own = [reason for reason in node.reasons if not reason.merged_conclusion_id]
    for position, duplicate in reversed(list(enumerate(node.reasons))):
        if not duplicate.merged_conclusion_id or not duplicate.sources or duplicate.premises:
            continue
        if first := next((r for r in own if all(s in r.sources for s in duplicate.sources)), None):
            first.covered_conclusion_ids.insert(0, duplicate.merged_conclusion_id)
            del node.reasons[position]
