"""A connection to an OpenAI-compatible endpoint."""

import ipaddress
import re
import ssl
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, quote, urlsplit

from peerage_models.chat.model import Json
from peerage_models.providers import PROVIDERS, Provider, provider_at

if TYPE_CHECKING:
    import openai

THINKING_TOKENS = 8000
CONNECT_SECONDS = 10

_CALL = re.compile(r"/(?:chat/completions|embeddings|responses)$")


@dataclass(frozen=True, slots=True)
class Endpoint:
    base_url: str
    model: str
    api_key: str = field(default="", repr=False)
    timeout: float = 120
    provider: str = ""
    # 0 if it is not known.
    window_tokens: int = 0
    # 0 leaves it to the provider's row in the table.
    calls_at_once: int = 0
    thinking_tokens: int = THINKING_TOKENS
    reasoning_effort: str = ""
    extra_body: Json = field(default_factory=dict, hash=False)

    @property
    def quirks(self) -> Provider:
        return PROVIDERS.get(self.provider) or provider_at(self.base_url)

    def connect(self) -> "openai.AsyncOpenAI":
        import openai  # Slow to load, and not needed until a model is set.

        (url, query), quirks = self.base_and_query(), self.quirks
        # A key that was read from a file often ends in a line break, which no header can hold.
        key = self.api_key.strip()
        client = openai.AsyncOpenAI(
            base_url=url,
            default_query=query,
            # Always given, or the client would send OPENAI_API_KEY to this endpoint.
            api_key=key or "unset",
            default_headers={quirks.key_header: key} if quirks.key_header else None,
            timeout=openai.Timeout(self.timeout, connect=min(CONNECT_SECONDS, self.timeout / 2)),
            # Retries are the work queue's: it backs off durably and shows the cause.
            max_retries=0,
            http_client=openai.DefaultAsyncHttpxClient(**self.http_options()),
        )
        if quirks.name != "openai":  # The client takes these from the environment.
            client.organization = client.project = None
        return client

    def for_model(self, model: str) -> "Endpoint":
        """The same endpoint with another model."""
        url = self.base_url
        if (pattern := self.quirks.model_in_path) and model != self.model:
            url = re.sub(pattern, quote(model, safe=""), url)
        return replace(self, base_url=url, model=model)

    def http_options(self) -> dict[str, Any]:
        """A model on this machine is called directly, whatever HTTP_PROXY says."""
        if not _is_this_machine(urlsplit(self.base_url).hostname or ""):
            return {}
        return {"trust_env": False, "verify": ssl.create_default_context()}

    def base_and_query(self) -> tuple[str, dict[str, str]]:
        """Splits the URL, and trims it if it is that of a whole call, as portals often show."""
        url, quirks = urlsplit(self.base_url), self.quirks
        path, query = _CALL.sub("", url.path.rstrip("/")), dict(parse_qsl(url.query))
        if quirks.model_in_path and quirks.path.startswith(path) and path != quirks.path:
            path = ""
            query.pop("api-version", None)
        return f"{url.scheme}://{url.netloc}{path or quirks.path}", query


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
