"""The pages that show the queue of background work and the model usage."""

from datetime import UTC, datetime, timedelta

from starlette.responses import Response

from peerage.v1.queue_pb2 import GetQueueStatusRequest, RetryWorkRequest
from peerage.v1.usage_pb2 import GetUsageRequest
from peerage_gateway.console.charts import daily_tokens
from peerage_gateway.console.page_context import PageContext


async def queue(ctx: PageContext) -> Response:
    status = await ctx.api.queue.GetQueueStatus(GetQueueStatusRequest(workspace_id=ctx.workspace))
    busy = {name: c for name, c in status.sessions.items() if c.pending or c.in_progress}
    return await ctx.render("queue", status=status, busy=busy)


async def retry(ctx: PageContext) -> Response:
    items = filter(None, [ctx.param("item")])
    await ctx.api.queue.RetryWork(RetryWorkRequest(workspace_id=ctx.workspace, set_aside_ids=items))
    return ctx.redirect("queue", done="retried")


async def usage(ctx: PageContext) -> Response:
    days = ctx.int_param("days", 30, most=366, least=1)
    today = datetime.now(UTC).date()
    first = today - timedelta(days=days - 1)
    sums = {
        group: await ctx.api.usage.GetUsage(
            GetUsageRequest(
                workspace_id=ctx.workspace,
                first_day=first.isoformat(),
                last_day=today.isoformat(),
                group_by=[group],
            )
        )
        for group in ("day", "task", "model", "peer")
    }
    chart = daily_tokens(sums["day"].lines, first, days)
    return await ctx.render("usage", days=days, sums=sums, chart=chart)
