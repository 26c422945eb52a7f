"""Compares a peer's new conclusions with those already held. Likeness nominates; a model judges."""

from peerage_deriver.learning.holdings import Observed
from peerage_deriver.learning.judging import Judge, Pair
from peerage_deriver.learning.likeness import Likeness
from peerage_deriver.learning.revising import Revision
from peerage_deriver.remembering import lock_memory
from peerage_domain.grounding import MAX_STATEMENT_CHARS, claimed_words
from peerage_domain.reconciling import Belief, comparable
from peerage_domain.work import Waiting, WorkKind
from peerage_models.chat import ChatModel
from peerage_runtime.workers import SetAside
from peerage_store.database import transaction
from peerage_store.statements import Pool, Row, Statements
from peerage_store.work import Job, request_work

SQL = Statements("peerage_deriver", "reconciling")

BATCH = 40
MIN_SIMILARITY = 0.25
# An embedder puts "lives in Lima" far from "lives in Rome", so a shared word lowers the bar.
MIN_SIMILARITY_WITH_A_WORD = 0.15
# Two things said in one message are seldom rivals, but may be one thing worded twice.
MIN_SIMILARITY_IN_ONE_MESSAGE = 0.75
MAX_NOMINEES = 3
# Others are nominated beside the closest only if they are about as close.
RUNNER_UP_MARGIN = 0.05
# Nearly everything that a peer says is a little like something else. Pairs below this bar are
# long shots, and a batch pays only for its best few.
CLOSE = 0.65
MIN_LONG_SHOTS = 4
CONCLUSIONS_PER_LONG_SHOT = 4


class Reconciler:
    def __init__(self, pool: Pool, likeness: Likeness, model: ChatModel | None) -> None:
        self._pool = pool
        self._likeness = likeness
        self._judge = Judge(model) if model else None

    async def step(self, job: Job) -> bool:
        if self._judge is None:
            raise SetAside(Waiting.MODEL)
        observed = await Observed.load(self._pool, job.subject)
        queued = await SQL.next.rows(self._pool, observed=job.subject, limit=BATCH)
        if observed is None or not queued:
            return False
        rulings = await self._judge.rule(observed, await self._pairs(observed, queued))
        more = len(queued) == BATCH
        async with transaction(self._pool) as tx:
            await lock_memory(tx, observed.workspace, [observed.key])
            await Revision(tx, observed).apply(rulings)
            await SQL.done.run(tx, ids=[row["id"] for row in queued])
            await request_work(tx, [WorkKind.DREAM], observed.subject)
            await job.advance(tx, queued[-1]["id"])
        return more

    async def _pairs(self, observed: Observed, queued: list[Row]) -> list[Pair]:
        """Each pair once, however many observers hold it."""
        held = await observed.heads(self._pool, (row["conclusion_id"] for row in queued))
        new = [b for by_observer in held.values() for b in by_observer.values() if _brief(b)]
        texts = list({belief.content: None for belief in new})
        alike = dict(zip(texts, await self._likeness.neighbours(observed, texts), strict=True))
        heads = await observed.heads(self._pool, (key for found in alike.values() for key in found))
        # These will have their own turn, and find the present ones then.
        later = set(
            await SQL.queued_later.column(
                self._pool,
                conclusions=[b.conclusion for found in heads.values() for b in found.values()],
                after=queued[-1]["id"],
            )
        )
        nominated: list[tuple[float, Belief, Belief]] = []
        for belief in new:
            rivals = [
                (rival, similarity)
                for key, similarity in alike[belief.content].items()
                if (rival := heads[key].get(belief.observer)) and rival.conclusion not in later
            ]
            nominated += [(s, belief, r) for r, s in _nominees(belief, rivals, observed.name)]
        return _worth_asking(
            nominated, max(MIN_LONG_SHOTS, len(texts) // CONCLUSIONS_PER_LONG_SHOT)
        )


def _worth_asking(nominated: list[tuple[float, Belief, Belief]], long_shots: int) -> list[Pair]:
    pairs: dict[frozenset[int], Pair] = {}
    for similarity, *both in sorted(nominated, key=lambda nominee: -nominee[0]):
        older, newer = sorted(both, key=lambda belief: belief.order)
        key = frozenset((older.conclusion, newer.conclusion))
        if key not in pairs and (similarity >= CLOSE or long_shots):
            pairs[key] = older, newer
            long_shots -= similarity < CLOSE
    return list(pairs.values())


def _nominees(
    belief: Belief, closest_first: list[tuple[Belief, float]], name: str
) -> list[tuple[Belief, float]]:
    """History is nominated apart, so that it never crowds out what is current."""
    current: dict[Belief, float] = {}
    history: dict[Belief, float] = {}
    for rival, similarity in closest_first:
        if _brief(rival) and comparable(belief, rival) and similarity >= _bar(belief, rival, name):
            (history if rival.replaced_by else current).setdefault(rival, similarity)
    return [*_closest(current, MAX_NOMINEES), *_closest(history, 1)]


def _bar(belief: Belief, rival: Belief, name: str) -> float:
    if belief.telling and rival.telling == belief.telling:
        return MIN_SIMILARITY_IN_ONE_MESSAGE
    shared = claimed_words(belief.content, name) & claimed_words(rival.content, name)
    return MIN_SIMILARITY_WITH_A_WORD if shared else MIN_SIMILARITY


def _closest(rivals: dict[Belief, float], most: int) -> list[tuple[Belief, float]]:
    least = max(rivals.values(), default=0) - RUNNER_UP_MARGIN
    return [(rival, s) for rival, s in rivals.items() if s >= least][:most]


def _brief(belief: Belief) -> bool:
    """A longer text is a document rather than a statement: no one verdict fits all of it."""
    return len(belief.content) <= MAX_STATEMENT_CHARS
