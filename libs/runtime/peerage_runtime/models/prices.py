"""The prices that the operator has set. Peerage knows none of its own."""

from peerage.v1.control_pb2 import GetPricesResponse
from peerage.v1.usage_pb2 import Price
from peerage_runtime.settings import Settings, Task


def model_prices(settings: Settings) -> dict[str, Price]:
    """Returns prices by model name in lower case, because variables' names lose their case."""
    return {
        model.lower(): Price(
            input=price.input,
            output=price.output,
            cached_input=price.input if price.cached_input is None else price.cached_input,
        )
        for model, price in settings.prices.items()
    }


def task_prices(settings: Settings) -> GetPricesResponse:
    prices = model_prices(settings)
    models = {task: settings.model_for(task).lower() for task in Task}
    return GetPricesResponse(
        currency=settings.currency,
        tasks={task: prices[model] for task, model in models.items() if model in prices},
    )
