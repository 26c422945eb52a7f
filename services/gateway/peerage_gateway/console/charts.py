"""The geometry of the two charts, in percent. Templates draw them as SVG."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from google.protobuf.timestamp_pb2 import Timestamp

from peerage.v1.conclusions_pb2 import Conclusion
from peerage.v1.usage_pb2 import UsageLine

THINNEST_SPAN = 1.5


@dataclass(frozen=True, slots=True)
class Lifespan:
    conclusion: Conclusion
    end: Timestamp | None
    left: float
    width: float


@dataclass(frozen=True, slots=True)
class Timeline:
    first: datetime
    last: datetime
    spans: list[Lifespan]


@dataclass(frozen=True, slots=True)
class Bar:
    day: date
    line: UsageLine
    left: float
    width: float
    input_height: float
    output_height: float


@dataclass(frozen=True, slots=True)
class DailyTokens:
    peak: int
    bars: list[Bar]


def lifespans(shown: Iterable[Conclusion], others: Iterable[Conclusion], now: datetime) -> Timeline:
    """In the order given, on an axis that also takes in the others' starts, and now."""
    starts = [(c.valid_from.ToDatetime(UTC), c) for c in shown]
    moments = [now, *(s for s, _ in starts), *(c.valid_from.ToDatetime(UTC) for c in others)]
    first, last = min(moments), max(moments)
    length = max(last - first, timedelta(seconds=1))
    spans = []
    for start, conclusion in starts:
        end = _end_of(conclusion)
        stop = min(end.ToDatetime(UTC), last) if end else last
        width = max(100 * ((stop - start) / length), THINNEST_SPAN)
        left = min(100 * ((start - first) / length), 100 - width)
        spans.append(Lifespan(conclusion, end, round(left, 2), round(width, 2)))
    return Timeline(first, last, spans)


def _end_of(conclusion: Conclusion) -> Timestamp | None:
    if conclusion.HasField("retracted_at"):
        return conclusion.retracted_at
    return conclusion.valid_until if conclusion.HasField("valid_until") else None


def daily_tokens(lines: Iterable[UsageLine], first: date, days: int) -> DailyTokens:
    """One bar a day, idle days included."""
    by_day = {line.day: line for line in lines}
    peak = max((line.input_tokens + line.output_tokens for line in by_day.values()), default=0)
    slot, scale = 100 / days, 100 / (peak or 1)
    bars = []
    for index in range(days):
        day = first + timedelta(days=index)
        line = by_day.get(day.isoformat(), UsageLine())
        heights = round(line.input_tokens * scale, 2), round(line.output_tokens * scale, 2)
        bars.append(Bar(day, line, round((index + 0.15) * slot, 2), round(slot * 0.7, 2), *heights))
    return DailyTokens(peak, bars)
