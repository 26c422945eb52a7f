"""A connection to an OpenAI-compatible endpoint, and what its failures mean."""

from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING

from peerage_domain.errors import ModelUnavailable

if TYPE_CHECKING:
    import openai

_ADVICE = {
    401: "check the API key",
    403: "check the API key and its rights",
    404: "check the base URL and the model's name",
    429: "it is limiting the rate, or the quota is spent",
}


@dataclass(frozen=True, slots=True)
class Endpoint:
    base_url: str
    model: str
    api_key: str = ""
    timeout: float = 120

    def connect(self) -> "openai.AsyncOpenAI":
        import openai  # Slow to load, and not needed until a model is set.

        # The key is always given, or the client would send OPENAI_API_KEY to this endpoint.
        # Retries are the work queue's: it backs off durably and shows the cause.
        return openai.AsyncOpenAI(
            base_url=self.base_url,
            # A key that was read from a file often ends in a line break, which no header can hold.
            api_key=self.api_key.strip() or "unset",
            timeout=self.timeout,
            max_retries=0,
        )

    def failure(self, problem: Exception) -> ModelUnavailable:
        """Leaves out the provider's own words, which may quote the prompt."""
        import openai

        if isinstance(problem, openai.APIStatusError):
            status = problem.status_code
            advice = _ADVICE.get(status, "see the provider's log")
            wait = _retry_after(problem.response.headers.get("retry-after", ""))
            return ModelUnavailable(f"Model {self.model} answered HTTP {status}; {advice}.", wait)
        if isinstance(problem, TimeoutError | openai.APITimeoutError):
            return ModelUnavailable(f"Model {self.model} gave no answer in {self.timeout:g} s.")
        if isinstance(problem, openai.APIConnectionError):
            return ModelUnavailable(f"Model {self.model} cannot be reached; check the base URL.")
        return ModelUnavailable(f"Model {self.model} sent a reply that is not in OpenAI's format.")


def _retry_after(header: str) -> float | None:
    try:
        if header.replace(".", "", 1).isdigit():
            return float(header)
        return (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return None
