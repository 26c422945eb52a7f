"""Measures the backlog for the whole installation. Every replica reports the same values."""

from opentelemetry import metrics

from peerage_queue.kinds import WorkKind
from peerage_queue.status import backlog
from peerage_store.statements import Pool, Statements

SQL = Statements(__package__, "gauges")

_meter = metrics.get_meter("peerage")


class Gauges:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._rows: dict[str, dict[str, float]] = {}
        self._ungrounded = 0
        for name, column, unit, description in (
            ("peerage.work.backlog", "due", "{unit}", "Work that is due, running or failing"),
            ("peerage.work.backlog.age", "age", "s", "Age of the oldest unfinished work"),
            ("peerage.work.failing", "failing", "{unit}", "Work whose last run failed"),
            (
                "peerage.index.lag",
                "unindexed",
                "{item}",
                "Messages and conclusions not yet indexed",
            ),
        ):
            _meter.create_observable_gauge(name, [self._reader(column)], unit, description)
        _meter.create_observable_counter(
            "peerage.conclusions.ungrounded",
            [lambda _: [metrics.Observation(self._ungrounded)]],
            "{conclusion}",
            "Notes and inferences that were refused because their sources did not support them",
        )

    async def measure(self) -> None:
        rows = {row["kind"]: dict(row) for row in await backlog(self._pool)}
        self._ungrounded = await SQL.ungrounded.value(self._pool)
        self._rows = rows

    def _reader(self, column: str) -> metrics.CallbackT:
        kinds = [kind.value for kind in WorkKind]
        if column == "unindexed":
            kinds = [kind for kind in kinds if kind.startswith(("index_", "embed_"))]
        return lambda _: [
            metrics.Observation(self._rows.get(kind, {}).get(column, 0), {"kind": kind})
            for kind in kinds
        ]
