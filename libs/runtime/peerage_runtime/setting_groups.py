"""Every setting, with its default. `make docs` writes the reference from these docstrings."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    SecretStr,
    model_validator,
)

from peerage_models.endpoint import THINKING_TOKENS
from peerage_models.providers import GENERIC, PROVIDERS


class Task(StrEnum):
    """What a chat model is used for. Each can have a model of its own."""

    EXTRACT = "extract"
    RECONCILE = "reconcile"
    SUMMARIZE = "summarize"
    DREAM = "dream"
    MINIMAL = "minimal"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    MAX = "max"


def _known_provider(name: str) -> str:
    if name and name.lower() not in PROVIDERS:
        raise ValueError(f"use one of {', '.join(PROVIDERS)}, or only a base URL")
    return name.lower()


def _only_extra(body: dict[str, Any]) -> dict[str, Any]:
    if taken := sorted(body.keys() & {"messages", "model", "stream"}):
        raise ValueError(f"{taken[0]} is set by Peerage")
    return body


ProviderName = Annotated[str, AfterValidator(_known_provider)]
ExtraBody = Annotated[dict[str, Any], AfterValidator(_only_extra)]


def checked_address(provider: str, base_url: str, name: str) -> str:
    """Where the calls go, if anywhere. `name` is the URL's setting."""
    url = base_url or PROVIDERS.get(provider, GENERIC).base_url
    if provider and not url:
        raise ValueError(f"{provider} has no fixed address; set {name}")
    if url and not url.startswith(("http://", "https://")):
        raise ValueError(f"{name} must start with http:// or https://")
    try:
        urlsplit(url).port  # noqa: B018 (reading it checks the host and the port)
    except ValueError:
        raise ValueError(f"{name} has a bad host or port") from None
    return url


class _Group(BaseModel):
    """One section of the reference. An empty default is shown there as "unset"."""

    # A group's own validator is seldom used, and building each would slow every start.
    model_config = ConfigDict(defer_build=True)


class ModelOverride(_Group, title="A model for one task", extra="forbid"):
    """These are the keys of each entry in `PEERAGE_MODELS`. For example, `model` for the task `max`
    is `PEERAGE_MODELS__MAX__MODEL`, or `model` under `[models.max]` in the file. A key that is
    unset takes the shared value, except that a task at another address inherits neither the API
    key nor the five keys from `window_tokens` to `extra_body`."""

    provider: ProviderName = ""
    """The provider of this task's model."""
    model: str = ""
    """The model for this task."""
    base_url: str = ""
    """The address of this task's model."""
    api_key: SecretStr = SecretStr("")
    """The API key for that address."""
    window_tokens: NonNegativeInt | None = None
    """Replaces `PEERAGE_LLM_WINDOW_TOKENS` for this task."""
    calls_at_once: NonNegativeInt | None = None
    """Replaces `PEERAGE_LLM_CALLS_AT_ONCE` for this task."""
    thinking_tokens: NonNegativeInt | None = None
    """Replaces `PEERAGE_LLM_THINKING_TOKENS` for this task."""
    reasoning_effort: str | None = None
    """Replaces `PEERAGE_LLM_REASONING_EFFORT` for this task."""
    extra_body: ExtraBody | None = None
    """Replaces `PEERAGE_LLM_EXTRA_BODY` for this task."""
    fallback_provider: ProviderName = ""
    """The provider of the fallback model."""
    fallback_model: str = ""
    """A model to try when a call to this task's model fails."""
    fallback_base_url: str = ""
    """The address of the fallback model, if it differs from the task's."""
    fallback_api_key: SecretStr = SecretStr("")
    """The API key for the fallback model's address."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        checked_address(self.provider, self.base_url, "base_url")
        fallback = checked_address(
            self.fallback_provider, self.fallback_base_url, "fallback_base_url"
        )
        if fallback and not self.fallback_model:
            raise ValueError("fallback_base_url or fallback_provider needs a fallback_model")
        return self


class ModelPrice(_Group, title="The price of a model", extra="forbid", allow_inf_nan=False):
    """These are the keys of each entry in `PEERAGE_PRICES`. See docs/guides/cost.md."""

    input: float = Field(ge=0)
    """The price of a million tokens sent."""
    output: float = Field(ge=0)
    """The price of a million tokens received."""
    cached_input: float | None = Field(None, ge=0)
    """The price of a million tokens that the provider reads from its cache."""


def _home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "peerage"


def _default_cache() -> Path:
    # Root runs PostgreSQL as nobody, who cannot reach programs under root's home.
    is_root = os.name == "posix" and os.geteuid() == 0
    return Path("/var/cache/peerage") if is_root else _home("XDG_CACHE_HOME", ".cache")


class ServerSettings(_Group, title="Server"):
    """Where Peerage listens, and where it keeps its files."""

    host: str = "127.0.0.1"
    """The address to listen on."""
    http_port: int = Field(8000, ge=0, le=65535)
    """The port for JSON, REST, MCP, the console and the proxy. 0 picks a free port."""
    grpc_port: int = Field(50051, ge=0, le=65535)
    """The port for gRPC. 0 picks a free port."""
    data_dir: Path = Field(default_factory=lambda: _home("XDG_DATA_HOME", ".local/share"))
    """The folder for the private database and the index. If unset, it is `~/.local/share/peerage`,
    or `peerage` under `XDG_DATA_HOME`."""
    cache_dir: Path = Field(default_factory=_default_cache)
    """The folder for downloads: PostgreSQL's programs and the embedder. If unset, it is
    `~/.cache/peerage`, or `peerage` under `XDG_CACHE_HOME`. For root it is `/var/cache/peerage`,
    because root runs PostgreSQL as `nobody`, who must be able to read it."""
    one_process: bool = False
    """Keeps `peerage up` to one process, which takes less memory. Otherwise, on Linux with more
    than one core, the deriver gets a process of its own, unless metrics are exported."""


class ChatModelSettings(_Group, title="Chat model"):
    """The chat model writes notes, summaries and answers. Without one, memory is made of excerpts
    and no text is sent to a chat model. See docs/guides/providers.md."""

    llm_provider: ProviderName = ""
    """The name of the provider, such as `openai` or `ollama`. There is no default provider."""
    llm_model: str = ""
    """The model's name at that provider. It serves every task that has no model of its own."""
    llm_base_url: str = ""
    """The model's address, if it is not the provider's usual one. With no provider named, any
    OpenAI-compatible endpoint will do."""
    llm_api_key: SecretStr = SecretStr("")
    """The API key. If unset, Peerage reads the named provider's own variable, such as
    `OPENAI_API_KEY`."""
    llm_fallback_model: str = ""
    """A model to try at the same address when a call fails."""
    llm_timeout_seconds: float = Field(120, gt=0)
    """How long one call may take."""
    llm_window_tokens: int = Field(0, ge=0)
    """The size of the model's context window. Longer prompts are split before they are sent. 0
    means that the size is unknown."""
    llm_calls_at_once: int = Field(0, ge=0)
    """How many background calls a deriver sends to one address at once. The rest wait, and their
    timeout starts when they are sent. Chat does not wait here. 0 means one call for Ollama, and no
    limit for other providers."""
    llm_thinking_tokens: int = Field(THINKING_TOKENS, ge=0)
    """How many tokens a thinking model may use in addition to its answer."""
    llm_reasoning_effort: str = ""
    """Sent to the model as `reasoning_effort`, such as `none`, `low` or `high`. If unset, the
    provider's default applies."""
    llm_extra_body: ExtraBody = {}
    """A JSON object whose fields are added to each request. A field that is null is removed."""
    models: dict[Task, ModelOverride] = {}
    """Gives a task [its own model](#a-model-for-one-task). The tasks are `extract`, `reconcile`,
    `summarize` and `dream`, and the chat levels `minimal`, `low`, `medium`, `high` and `max`."""
    prices: dict[str, ModelPrice] = {}
    """[The price of each model](#the-price-of-a-model), by its name, so that usage shows money."""
    currency: str = Field("USD", min_length=1, max_length=8)
    """The currency that the prices are in."""


class SearchModelSettings(_Group, title="Embedder and reranker"):
    """The embedder lets search match by meaning, and an optional reranker reorders the hits. See
    docs/concepts/recall.md and docs/guides/providers.md."""

    embedding_model: str = ""
    """A model on Hugging Face, or a folder that holds one, which Peerage runs in its own process.
    If unset, it is all-MiniLM-L6-v2, which is trained on English."""
    embedding_provider: ProviderName = ""
    """A provider that runs the embedding model, so that Peerage does not."""
    embedding_base_url: str = ""
    """The address of an endpoint that runs the embedding model."""
    embedding_api_key: SecretStr = SecretStr("")
    """The API key for that provider or endpoint."""
    embedding_timeout_seconds: float = Field(30, gt=0)
    """How long one call to the embedder may take. A read waits only 3 seconds, and then searches
    by keyword alone."""
    embedding_query_prefix: str = ""
    """Words to put before each query, for an embedder that expects them."""
    embedding_passage_prefix: str = ""
    """Words to put before each stored text, for an embedder that expects them."""
    previous_embedding_base_url: str = ""
    """The address of the embedder that you are moving away from. With it, the old index can serve
    searches until the new one is built."""
    previous_embedding_api_key: SecretStr = SecretStr("")
    """The API key for the previous embedder."""
    rerank_base_url: str = ""
    """The address of a reranker. If unset, hits are not reranked."""
    rerank_model: str = ""
    """The reranking model's name."""
    rerank_api_key: SecretStr = SecretStr("")
    """The API key for the reranker."""


class LearningSettings(_Group, title="Background work"):
    """When, and how fast, the chat model learns from messages. See docs/concepts/memory.md."""

    quiet_seconds: float = Field(900, ge=0)
    """How long a session must be silent before the model reads a window of messages that is not
    yet full. Excerpts are served in the meantime."""
    deriver_concurrency: int = Field(8, ge=1)
    """How many model calls each deriver makes at once, for each kind of work."""
    dream_after_conclusions: int = Field(50, ge=1)
    """How many new explicit conclusions about a peer start a dream."""
    dream_idle_seconds: float = Field(3600, ge=0)
    """A dream also starts when this long has passed since the last new conclusion."""
    lease_seconds: float = Field(15, gt=0)
    """How long the job of a worker that has died waits before another worker takes it."""


class StorageSettings(_Group, title="Postgres, NATS and Qdrant"):
    """`peerage up` needs none of these, because it brings its own. `peerage serve` needs Postgres
    and NATS. See docs/guides/stores.md."""

    database_url: SecretStr = SecretStr("")
    """The URL of your Postgres database. If unset, Peerage runs a private PostgreSQL 17."""
    database_pool_size: int = Field(16, ge=2)
    """How many database connections each process may hold. With your own Postgres, the two
    processes of `peerage up` each get half."""
    nats_url: SecretStr = SecretStr("")
    """The URL of NATS 2.9 or later, with JetStream. Use `tls://` for TLS, and commas between
    several servers. If unset, Peerage uses a bus within its own process."""
    nats_ca_file: Path | None = None
    """A PEM certificate authority to trust for NATS, in addition to the system's."""
    qdrant_url: str = ""
    """The URL of Qdrant 1.19 or later. Each installation of Peerage needs its own. The port is 6333
    unless the URL gives one. If unset, Peerage embeds Qdrant Edge, which allows only one replica of
    the context service."""
    qdrant_api_key: SecretStr = SecretStr("")
    """The API key for Qdrant."""
    qdrant_ca_file: Path | None = None
    """A PEM certificate authority to trust for Qdrant, in addition to the system's."""
    qdrant_timeout_seconds: int = Field(30, gt=0)
    """How long one attempt at a call to the Qdrant server may take."""


class SecuritySettings(_Group, title="Security"):
    """Who may call Peerage, and whom it may call. See docs/guides/authentication.md and
    docs/guides/webhooks.md."""

    auth_secret: SecretStr = SecretStr("")
    """The secret that signs keys. Setting it turns authentication on. Without it, Peerage listens
    only on a loopback address."""
    insecure: bool = False
    """Lets Peerage listen on other addresses without authentication."""
    allowed_hosts: str = ""
    """The host names that requests may use, separated by commas. `localhost` and IP addresses are
    always allowed. If this is unset and authentication is on, every name is allowed."""
    allowed_origins: str = ""
    """The web origins whose pages may call Peerage from a browser, separated by commas."""
    tls_cert_file: Path | None = None
    """A PEM certificate. It turns on TLS for the service's ports, and for its calls to the other
    services."""
    tls_key_file: Path | None = None
    """The private key of that certificate."""
    tls_ca_file: Path | None = None
    """The PEM certificate authority by which a service verifies the other services."""
    webhook_secret: SecretStr = SecretStr("")
    """The secret for a webhook delivery's `X-Honcho-Signature` header. If unset, each webhook's own
    secret is used."""
    webhook_allow_private: bool = False
    """Lets webhooks post to loopback and private addresses."""


class LimitSettings(_Group, title="Limits and timeouts"):
    """How much each gateway takes on at once. See docs/guides/operations.md."""

    rate_limit_per_minute: int = Field(60_000, ge=0)
    """How many calls each key may make to each gateway in a minute. 0 removes the limit. While
    authentication is off, the limit applies only if you set it."""
    max_calls: int = Field(256, ge=1)
    """How many ordinary calls may run at once. Requests for pages, such as the console's, have a
    separate allowance of the same size."""
    max_long_calls: int = Field(256, ge=1)
    """How many streams and waits, such as chat and `WaitForMemory`, may run at once."""
    max_request_mib_at_once: int = Field(256, ge=20)
    """How many MiB of large requests (those over 32 KiB) may be held at once."""
    body_timeout_seconds: float = Field(120, gt=0)
    """How long the body of an HTTP request may take to arrive."""
    file_timeout_seconds: float = Field(120, gt=0)
    """How long an uploaded PDF, Word or JSON file may take to read."""
    heartbeat_seconds: float = Field(40, gt=0)
    """How often a chat that is still working sends a heartbeat, so that a reverse proxy keeps the
    connection open."""


class ProxySettings(_Group, title="OpenAI-compatible proxy"):
    """The proxy adds memory to the requests of any OpenAI client. See docs/guides/proxy.md."""

    proxy_base_url: str = ""
    """The address of the provider that requests are passed on to. If unset, the proxy is off."""
    proxy_api_key: SecretStr = SecretStr("")
    """The API key for that provider."""
    proxy_workspace: str = "default"
    """The workspace of a request that names none."""
    proxy_peer: str = ""
    """The user of a request that names none."""
    proxy_briefing_tokens: int = Field(800, ge=1, le=100_000)
    """The token budget of the briefing that the proxy adds."""
    proxy_memory_seconds: float = Field(2, gt=0)
    """How long the proxy waits for memory before it goes on without it."""
    proxy_timeout_seconds: float = Field(600, gt=0)
    """How long the provider may stay silent before the proxy gives up."""


class TelemetrySettings(_Group, title="Logs and metrics"):
    """See docs/guides/observability.md."""

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """One of `debug`, `info`, `warning` and `error`. At `debug`, the message of an unexpected error
    is logged, and it may quote what a user said."""
    log_format: Literal["text", "json"] | None = None
    """Either `text` or `json`. If unset, `peerage up` writes text and `peerage serve` writes
    JSON."""
    metrics_port: int = Field(0, ge=0, le=65535)
    """The port for Prometheus metrics. 0 turns it off."""


class ServiceSettings(_Group, title="Separate services"):
    """These apply to `peerage serve`. The others call a service at its address, and the service
    listens on that address's port unless `PEERAGE_GRPC_PORT` is set. See
    docs/guides/kubernetes.md."""

    ingest_address: str = "127.0.0.1:50061"
    """The gRPC address of the ingest service."""
    deriver_address: str = "127.0.0.1:50062"
    """The gRPC address of the deriver service."""
    context_address: str = "127.0.0.1:50063"
    """The gRPC address of the context service."""
    dialectic_address: str = "127.0.0.1:50064"
    """The gRPC address of the dialectic service."""
    internal_token: SecretStr = SecretStr("")
    """A secret that the services send with their calls to each other. It is required unless they
    listen only on a loopback address."""
    health_port: int = Field(0, ge=0, le=65535)
    """A port that serves gRPC health checks without TLS. 0 turns it off."""
