"""Shows an estimate of model calls, tokens and money."""

from typing import TYPE_CHECKING

from rich.table import Table

from peerage_cli.terminal import table
from peerage_domain.display import counted

if TYPE_CHECKING:
    from peerage.v1.control_pb2 import EstimateRederiveResponse


def in_words(estimate: "EstimateRederiveResponse") -> str:
    from peerage_domain.money import money

    total = estimate.total
    cost = f", for {money(total.cost, estimate.currency)}" if total.HasField("cost") else ""
    return (
        f"about {counted(total.calls, 'model call')}, {total.input_tokens:,} input tokens and "
        f"{total.output_tokens:,} output tokens{cost}"
    )


def by_task(estimate: "EstimateRederiveResponse") -> Table:
    rows = (
        (
            each.task or "total",
            f"{each.calls:,}",
            f"{each.input_tokens:,}",
            f"{each.output_tokens:,}",
        )
        for each in (*estimate.tasks, estimate.total)
    )
    return table(("Task", "Calls", "Input tokens", "Output tokens"), rows)
