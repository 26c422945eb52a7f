"""What tokens cost, and how an amount is written."""

from peerage.v1.usage_pb2 import Price

PRICED_TOKENS = 1_000_000


def cost_of(price: Price, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float:
    """`cached_tokens` are a part of `input_tokens`."""
    sent = (input_tokens - cached_tokens) * price.input + cached_tokens * price.cached_input
    return (sent + output_tokens * price.output) / PRICED_TOKENS


def money(amount: float, currency: str) -> str:
    """Small amounts get four decimals, because one call often costs less than a cent."""
    return f"{amount:,.{4 if 0 < amount < 1 else 2}f} {currency}".rstrip()
