"""The kinds of background work."""

from enum import StrEnum


class WorkKind(StrEnum):
    # The subject is a session. VERBATIM keeps excerpts, and DISTILL is extraction.
    VERBATIM = "verbatim"
    DISTILL = "distill"
    SUMMARIZE = "summarize"
    INDEX_MESSAGES = "index_messages"
    EMBED_MESSAGES = "embed_messages"
    # The subject is a peer.
    INDEX_CONCLUSIONS = "index_conclusions"
    EMBED_CONCLUSIONS = "embed_conclusions"
    RECONCILE = "reconcile"
    DREAM = "dream"
    MERGE_MEMORY = "merge_memory"
    REPAIR_REPEATS = "repair_repeats"
    # The subject is an answer, a standing question or a webhook.
    ANSWER = "answer"
    STANDING_QUESTION = "standing_question"
    DELIVER_WEBHOOK = "deliver_webhook"
    # The subject is an erasure. Each service purges its own data.
    PURGE_MEMORY = "purge_memory"
    PURGE_ANSWERS = "purge_answers"
    PURGE_INDEX = "purge_index"
    PURGE_RECORDS = "purge_records"


PURGE_ORDER = (
    WorkKind.PURGE_MEMORY,
    WorkKind.PURGE_ANSWERS,
    WorkKind.PURGE_INDEX,
    WorkKind.PURGE_RECORDS,
)


class Waiting(StrEnum):
    """Why work is parked. It is reported apart, and is not pending."""

    MODEL = "model"
    BUDGET = "budget"
    SCHEDULE = "schedule"


INDEX_KINDS = frozenset(
    {
        WorkKind.INDEX_MESSAGES,
        WorkKind.EMBED_MESSAGES,
        WorkKind.INDEX_CONCLUSIONS,
        WorkKind.EMBED_CONCLUSIONS,
    }
)
