"""The kinds of background work."""

from enum import StrEnum


class WorkKind(StrEnum):
    # On a session:
    VERBATIM = "verbatim"
    DISTILL = "distill"
    SUMMARIZE = "summarize"
    INDEX_MESSAGES = "index_messages"
    EMBED_MESSAGES = "embed_messages"
    # On a peer:
    INDEX_CONCLUSIONS = "index_conclusions"
    EMBED_CONCLUSIONS = "embed_conclusions"
    RECONCILE = "reconcile"
    DREAM = "dream"
    MERGE_MEMORY = "merge_memory"
    REPAIR_REPEATS = "repair_repeats"
    # On a row of their own:
    ANSWER = "answer"
    STANDING_QUESTION = "standing_question"
    DELIVER_WEBHOOK = "deliver_webhook"
    # On an erasure, each by the service that owns what is purged:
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
