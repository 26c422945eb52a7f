"""How often, how soon and how much: every number by which work is scheduled."""

from datetime import timedelta

from peerage_queue.kinds import WorkKind

# No workspace has more notices of a kind queued, so none can starve another.
SHARE = 4
# A notice that nobody has acted on by then is taken for lost.
OVERDUE = timedelta(seconds=5)

# One pass of the dispatcher looks at so many workspaces for each kind, and wakes so many rows.
WORKSPACES_PER_PASS = 50
WAKES_PER_PASS = 1000

MAX_BACKOFF = timedelta(minutes=5)
MAX_RETRY_AFTER = timedelta(days=1)
# So many stale runs in a row start again at once. Later ones back off, and show as failures.
FREE_STALE_RUNS = 2

# Unless the error blames the input, a failing item is looked for only after so many failures.
FAILURES_BEFORE_BISECTION = 4
# By then any batch is down to one item.
MAX_HALVINGS = 9
# The failure may have passed, so a batch that was halved is doubled again every so many runs.
RUNS_TO_DOUBLE = 16

CALL_A_MODEL = frozenset({WorkKind.DISTILL, WorkKind.SUMMARIZE, WorkKind.RECONCILE, WorkKind.DREAM})
_INDEXING = frozenset(
    {
        WorkKind.INDEX_MESSAGES,
        WorkKind.EMBED_MESSAGES,
        WorkKind.INDEX_CONCLUSIONS,
        WorkKind.EMBED_CONCLUSIONS,
    }
)
# These read their items through `Job.screen`, and can pass one. A purge must never be among them.
CAN_SKIP_ITEMS = CALL_A_MODEL | _INDEXING | {WorkKind.VERBATIM}

# These count against a workspace's share while they run too, and have more workers than a share.
# So one workspace cannot take every worker, and another's new message starts at once.
SHARED_WHILE_RUNNING = _INDEXING | {WorkKind.VERBATIM}

# Verbatim memory is due within a second, but these can be put off to make larger batches: a read
# indexes its own tail, and a model's work is slow anyway.
_CAN_WAIT = CALL_A_MODEL | _INDEXING


def longest_rest(kind: WorkKind) -> timedelta:
    """The pause between two runs under a steady stream of requests."""
    return timedelta(seconds=4 if kind in _CAN_WAIT else 0.6)


def backoff(kind: WorkKind, failures: int, at_least: timedelta = timedelta(0)) -> timedelta:
    """The pause after so many failures in a row."""
    repeats = min(failures - 1, 10)
    if kind is WorkKind.DREAM:  # Nobody waits on one, so it ends up being tried once a day.
        own = timedelta(minutes=4**repeats)
    else:
        own = min(timedelta(seconds=2**repeats), MAX_BACKOFF)
    return min(max(own, at_least), MAX_RETRY_AFTER)


def stale_pause(kind: WorkKind, stale_runs: int) -> timedelta:
    """Work that pays for each run slows down further than work that does not."""
    if stale_runs <= FREE_STALE_RUNS:
        return timedelta(0)
    paid = kind in CALL_A_MODEL or kind is WorkKind.ANSWER
    return timedelta(seconds=min(2 ** min(stale_runs - FREE_STALE_RUNS - 1, 6), 60 if paid else 1))
