"""The numbers that schedule work: fair shares, retries and backoff, and pauses between runs."""

from datetime import timedelta

from peerage_queue.kinds import INDEX_KINDS, WorkKind

# A workspace may have this many notices of one kind on the bus, so that it cannot starve others.
SHARE = 4
# A notice that no worker has acted on after this long is sent again.
OVERDUE = timedelta(seconds=5)

# One pass of the dispatcher visits this many workspaces for each kind, and wakes this many rows.
WORKSPACES_PER_PASS = 50
WAKES_PER_PASS = 1000

MAX_BACKOFF = timedelta(minutes=5)
MAX_RETRY_AFTER = timedelta(days=1)
# This many stale runs in a row start again at once. Later ones back off, and show as failures.
FREE_STALE_RUNS = 2

# Unless the error blames the input, bisection starts only after this many failures.
FAILURES_BEFORE_BISECTION = 4
# After this many halvings, any batch is down to one item.
MAX_HALVINGS = 9
# A halved batch is doubled again after this many runs, since the failure may have been temporary.
RUNS_TO_DOUBLE = 16

CALL_A_MODEL = frozenset({WorkKind.DISTILL, WorkKind.SUMMARIZE, WorkKind.RECONCILE, WorkKind.DREAM})
# These read their items through `Job.item_filter`, and can skip one. A purge must never do so.
CAN_SKIP_ITEMS = CALL_A_MODEL | INDEX_KINDS | {WorkKind.VERBATIM}

# Running jobs of these kinds also count towards `SHARE`, and each kind has more workers than that.
# So one workspace cannot take every worker, and another's new message starts at once.
SHARED_WHILE_RUNNING = INDEX_KINDS | {WorkKind.VERBATIM}

# Excerpts are due within a second, but these kinds can wait for a larger batch: a read indexes the
# newest items itself, and a model's work is slow anyway.
_CAN_WAIT = CALL_A_MODEL | INDEX_KINDS


def longest_rest(kind: WorkKind) -> timedelta:
    """The pause between two runs under a steady stream of requests."""
    return timedelta(seconds=4 if kind in _CAN_WAIT else 0.6)


def backoff(kind: WorkKind, failures: int, at_least: timedelta = timedelta(0)) -> timedelta:
    """How long failed work waits before it is retried, after this many failures in a row."""
    repeats = min(failures - 1, 10)
    if kind is WorkKind.DREAM:  # Nobody waits on one, so it ends up being tried once a day.
        own = timedelta(minutes=4**repeats)
    else:
        own = min(timedelta(seconds=2**repeats), MAX_BACKOFF)
    return min(max(own, at_least), MAX_RETRY_AFTER)


def stale_pause(kind: WorkKind, stale_runs: int) -> timedelta:
    """The pause after this many stale runs. It is longer for work that pays for model calls."""
    if stale_runs <= FREE_STALE_RUNS:
        return timedelta(0)
    paid = kind in CALL_A_MODEL or kind is WorkKind.ANSWER
    return timedelta(seconds=min(2 ** min(stale_runs - FREE_STALE_RUNS - 1, 6), 60 if paid else 1))
