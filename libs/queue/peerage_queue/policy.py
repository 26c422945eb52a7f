"""How often, how soon and how much: every number by which work is scheduled."""

from datetime import timedelta

from peerage_queue.kinds import WorkKind

# No workspace has more notices of a kind queued, so none can starve another.
SHARE = 4
# A notice that nobody has acted on by then is taken for lost.
OVERDUE = timedelta(seconds=5)

MAX_BACKOFF_SECONDS = 300
MAX_RETRY_AFTER_SECONDS = 86_400

# Verbatim memory is due within a second, but these can be put off to make larger batches: a read
# indexes its own tail, and a model's work is slow anyway.
_CAN_WAIT = frozenset(
    {
        WorkKind.INDEX_MESSAGES,
        WorkKind.EMBED_MESSAGES,
        WorkKind.INDEX_CONCLUSIONS,
        WorkKind.EMBED_CONCLUSIONS,
        WorkKind.DISTILL,
        WorkKind.SUMMARIZE,
        WorkKind.RECONCILE,
        WorkKind.DREAM,
    }
)


def longest_rest(kind: WorkKind) -> timedelta:
    """The pause between two runs under a steady stream of requests."""
    return timedelta(seconds=4 if kind in _CAN_WAIT else 0.6)


def backoff(attempts: int, retry_after: float | None = None) -> timedelta:
    doubled = min(2 ** min(attempts, 20), MAX_BACKOFF_SECONDS)
    return timedelta(seconds=max(doubled, min(retry_after or 0, MAX_RETRY_AFTER_SECONDS)))
