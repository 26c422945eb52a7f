"""The queue of background work, and what the chat model has cost."""

from datetime import UTC, datetime, timedelta

from starlette.responses import Response

from peerage.v1.queue_pb2 import GetQueueStatusRequest, RetryWorkRequest
from peerage.v1.usage_pb2 import GetUsageRequest
from peerage_gateway.console.charts import daily_tokens
from peerage_gateway.console.visit import Visit


async def queue(visit: Visit) -> Response:
    status = await visit.api.queue.GetQueueStatus(
        GetQueueStatusRequest(workspace_id=visit.workspace)
    )
    busy = {name: c for name, c in status.sessions.items() if c.pending or c.in_progress}
    return await visit.show("queue", status=status, busy=busy)


async def retry(visit: Visit) -> Response:
    items = filter(None, [visit.text("item")])
    await visit.api.queue.RetryWork(
        RetryWorkRequest(workspace_id=visit.workspace, set_aside_ids=items)
    )
    return visit.go("queue", done="retried")


async def usage(visit: Visit) -> Response:
    days = visit.number("days", 30, most=366, least=1)
    today = datetime.now(UTC).date()
    first = today - timedelta(days=days - 1)
    sums = {
        group: await visit.api.usage.GetUsage(
            GetUsageRequest(
                workspace_id=visit.workspace,
                first_day=first.isoformat(),
                last_day=today.isoformat(),
                group_by=[group],
            )
        )
        for group in ("day", "task", "model", "peer")
    }
    chart = daily_tokens(sums["day"].lines, first, days)
    return await visit.show("usage", days=days, sums=sums, chart=chart)
