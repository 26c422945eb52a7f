"""When a standing question runs."""

from datetime import UTC, datetime

from cronsim import CronSim, CronSimError

from peerage_domain.errors import InvalidArgument
from peerage_domain.validation import check_size, time_zone

MAX_CRON_CHARS = 200
_EXAMPLE = 'write minute, hour, day, month and weekday, as in "0 17 * * FRI"'


def next_run(cron: str, zone: str, after: datetime) -> datetime:
    check_size("cron", cron, MAX_CRON_CHARS)
    # cronsim would take a sixth field as seconds.
    if (fields := len(cron.split())) != 5:
        raise InvalidArgument(f"cron has {fields} fields; {_EXAMPLE}.")
    local = after.astimezone(time_zone(zone))
    try:
        return next(CronSim(cron, local)).astimezone(UTC)
    except (CronSimError, ValueError) as problem:
        raise InvalidArgument(f"cron is not valid ({problem}); {_EXAMPLE}.") from None
    except StopIteration:
        raise InvalidArgument("cron names a day that never comes; check it.") from None
