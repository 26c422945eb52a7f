"""Settings, from PEERAGE_ variables and a TOML file. A variable beats the file."""

import difflib
import ipaddress
import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from peerage_domain.errors import InvalidArgument, StartupError
from peerage_domain.validation import check_id
from peerage_models.endpoint import THINKING_TOKENS
from peerage_models.providers import GENERIC, PROVIDERS
from peerage_runtime.config_file import config_in_use, named_config, values_in_force

PREFIX = "PEERAGE_"
# Read by clients, by tests, or before the settings are.
_NOT_SETTINGS = ("url", "http_url", "api_key", "workspace", "config")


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


def _address(provider: str, base_url: str, name: str) -> str:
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


class ModelOverride(BaseModel):
    model_config = ConfigDict(extra="forbid")

    provider: ProviderName = ""
    model: str = ""
    base_url: str = ""
    api_key: SecretStr = SecretStr("")
    window_tokens: NonNegativeInt | None = None
    calls_at_once: NonNegativeInt | None = None
    thinking_tokens: NonNegativeInt | None = None
    reasoning_effort: str | None = None
    extra_body: ExtraBody | None = None
    fallback_provider: ProviderName = ""
    fallback_model: str = ""
    fallback_base_url: str = ""
    fallback_api_key: SecretStr = SecretStr("")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        _address(self.provider, self.base_url, "base_url")
        fallback = _address(self.fallback_provider, self.fallback_base_url, "fallback_base_url")
        if fallback and not self.fallback_model:
            raise ValueError("fallback_base_url or fallback_provider needs a fallback_model")
        return self


class ModelPrice(BaseModel):
    """For a million tokens."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(None, ge=0)


def _home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default) / "peerage"


def _default_cache() -> Path:
    # Root runs PostgreSQL as nobody, who cannot reach programs under root's home.
    is_root = os.name == "posix" and os.geteuid() == 0
    return Path("/var/cache/peerage") if is_root else _home("XDG_CACHE_HOME", ".cache")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_nested_delimiter="__", env_ignore_empty=True, extra="forbid"
    )

    data_dir: Path = Field(default_factory=lambda: _home("XDG_DATA_HOME", ".local/share"))
    cache_dir: Path = Field(default_factory=_default_cache)
    host: str = "127.0.0.1"
    http_port: int = Field(8000, ge=0, le=65535)
    grpc_port: int = Field(50051, ge=0, le=65535)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] | None = None
    metrics_port: int = Field(0, ge=0, le=65535)
    health_port: int = Field(0, ge=0, le=65535)
    tls_cert_file: Path | None = None
    tls_key_file: Path | None = None
    tls_ca_file: Path | None = None

    database_url: SecretStr = SecretStr("")
    database_pool_size: int = Field(16, ge=2)
    nats_url: SecretStr = SecretStr("")
    nats_ca_file: Path | None = None
    qdrant_url: str = ""
    qdrant_ca_file: Path | None = None
    qdrant_api_key: SecretStr = SecretStr("")
    qdrant_timeout_seconds: int = Field(30, gt=0)

    llm_provider: ProviderName = ""
    llm_base_url: str = ""
    llm_model: str = ""
    llm_api_key: SecretStr = SecretStr("")
    llm_fallback_model: str = ""
    llm_timeout_seconds: float = Field(120, gt=0)
    llm_window_tokens: int = Field(0, ge=0)
    llm_calls_at_once: int = Field(0, ge=0)
    llm_thinking_tokens: int = Field(THINKING_TOKENS, ge=0)
    llm_reasoning_effort: str = ""
    llm_extra_body: ExtraBody = {}
    models: dict[Task, ModelOverride] = {}
    prices: dict[str, ModelPrice] = {}
    currency: str = Field("USD", min_length=1, max_length=8)

    embedding_provider: ProviderName = ""
    embedding_base_url: str = ""
    embedding_model: str = ""
    embedding_api_key: SecretStr = SecretStr("")
    embedding_timeout_seconds: float = Field(30, gt=0)
    embedding_query_prefix: str = ""
    embedding_passage_prefix: str = ""
    previous_embedding_base_url: str = ""
    previous_embedding_api_key: SecretStr = SecretStr("")

    rerank_base_url: str = ""
    rerank_model: str = ""
    rerank_api_key: SecretStr = SecretStr("")

    proxy_base_url: str = ""
    proxy_api_key: SecretStr = SecretStr("")
    proxy_workspace: str = "default"
    proxy_peer: str = ""
    proxy_briefing_tokens: int = Field(800, ge=1, le=100_000)
    proxy_memory_seconds: float = Field(2, gt=0)
    proxy_timeout_seconds: float = Field(600, gt=0)

    auth_secret: SecretStr = SecretStr("")
    insecure: bool = False
    internal_token: SecretStr = SecretStr("")
    allowed_hosts: str = ""
    allowed_origins: str = ""
    rate_limit_per_minute: int = Field(60_000, ge=0)
    max_calls: int = Field(256, ge=1)
    max_long_calls: int = Field(256, ge=1)
    max_request_mib_at_once: int = Field(256, ge=20)
    body_timeout_seconds: float = Field(120, gt=0)
    file_timeout_seconds: float = Field(120, gt=0)
    heartbeat_seconds: float = Field(40, gt=0)
    webhook_secret: SecretStr = SecretStr("")
    webhook_allow_private: bool = False

    ingest_address: str = "127.0.0.1:50061"
    deriver_address: str = "127.0.0.1:50062"
    context_address: str = "127.0.0.1:50063"
    dialectic_address: str = "127.0.0.1:50064"

    deriver_concurrency: int = Field(8, ge=1)
    quiet_seconds: float = Field(900, ge=0)
    dream_after_conclusions: int = Field(50, ge=1)
    dream_idle_seconds: float = Field(3600, ge=0)
    lease_seconds: float = Field(15, gt=0)

    @property
    def is_loopback(self) -> bool:
        try:
            return self.host == "localhost" or ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return False

    @property
    def exports_metrics(self) -> bool:
        endpoints = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT")
        return bool(self.metrics_port or any(map(os.environ.get, endpoints)))

    def model_for(self, task: Task) -> str:
        return self.models.get(task, ModelOverride()).model or self.llm_model

    @field_validator("*")
    @classmethod
    def _expand_home(cls, value: object) -> object:
        """No shell reads the file, so `~/memory` would be a folder named `~`."""
        return value.expanduser() if isinstance(value, Path) else value

    @field_validator("proxy_workspace", "proxy_peer")
    @classmethod
    def _is_an_id(cls, value: str, field: ValidationInfo) -> str:
        """Or the proxy would start, and then store nothing."""
        if field.field_name == "proxy_peer" and not value:
            return value
        try:
            return check_id("The id", value)
        except InvalidArgument as refusal:
            raise ValueError(str(refusal)) from None

    @model_validator(mode="after")
    def _endpoints_are_whole(self) -> Self:
        for kind in ("llm", "embedding", "rerank"):
            provider, model = getattr(self, f"{kind}_provider", ""), getattr(self, f"{kind}_model")
            names = f"{PREFIX}{kind.upper()}_BASE_URL", f"{PREFIX}{kind.upper()}_MODEL"
            url = _address(provider, getattr(self, f"{kind}_base_url"), names[0])
            if provider and not model:
                raise ValueError(f"set {names[1]} to one of {provider}'s models")
            # An embedder that has no address runs in this process.
            if bool(url) != bool(model) and (url or kind != "embedding"):
                raise ValueError(f"set both {names[0]} and {names[1]}; there is no default vendor")
        _address("", self.proxy_base_url, f"{PREFIX}PROXY_BASE_URL")
        if bool(self.tls_cert_file) != bool(self.tls_key_file):
            raise ValueError(f"set both {PREFIX}TLS_CERT_FILE and {PREFIX}TLS_KEY_FILE")
        for task, override in self.models.items():
            is_whole = (override.provider or override.base_url) and override.model
            if not is_whole and not self.llm_model:
                raise ValueError(f"models.{task} needs a base_url and a model, or the llm_ ones")
        return self

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
        return sources["env_settings"], sources["init_settings"]


class _GivenSettings(Settings):
    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
        return (sources["init_settings"],)


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """`flags` come from the command line and beat the rest; None means not given."""
    for variable in os.environ:
        name = variable.removeprefix(PREFIX).lower().partition("__")[0]
        if (
            variable.startswith(PREFIX)
            and not name.startswith("test_")
            and name not in _NOT_SETTINGS
        ):
            _check_known(name, f"variable {variable}")
    is_named, config = bool(named_config(config)), config_in_use(config)
    stored = read_file(config) if config else {}
    values = values_in_force(stored, environment_values(), is_named=is_named)
    where = f" Settings come from the environment and {config}." if stored else ""
    with _one_line_problems(where):
        settings = Settings(**values)
    return settings.model_copy(update={k: v for k, v in flags.items() if v is not None})


def settings_from(values: dict[str, Any]) -> Settings:
    """These values alone, whatever the environment holds."""
    with _one_line_problems():
        return _GivenSettings(**values)


def environment_values() -> dict[str, Any]:
    with _one_line_problems():
        return EnvSettingsSource(Settings)()


def read_file(path: Path) -> dict[str, Any]:
    """`model` under `[llm]` is the same as `llm_model`."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as problem:
        raise StartupError(f"Cannot read {path} as UTF-8 TOML: {problem}.") from None
    values: dict[str, Any] = {}
    for key, value in document.items():
        table = isinstance(value, Mapping) and key not in Settings.model_fields
        for inner, item in value.items() if table else [("", value)]:
            name = f"{key}_{inner}" if table else key
            _check_known(name, f"key {f'{key}.{inner}' if table else key!r} in {path}")
            values[name] = item
    return values


def _check_known(name: str, shown: str) -> None:
    if name not in Settings.model_fields:
        close = difflib.get_close_matches(name, Settings.model_fields, n=1, cutoff=0.5)
        raise StartupError(f"Unknown {shown}." + (f" Did you mean {close[0]}?" if close else ""))


@contextmanager
def _one_line_problems(where: str = "") -> Iterator[None]:
    try:
        yield
    except ValidationError as problems:
        raise StartupError(_first_problem(problems) + where) from None
    except ValueError as problem:
        raise StartupError(f"Bad settings: {problem}.") from None


def _first_problem(problems: ValidationError) -> str:
    first = problems.errors()[0]
    place = ".".join(str(part) for part in first["loc"] if part != "[key]")
    if first["type"] == "extra_forbidden":
        return f"Unknown setting {place}."
    what = first["msg"].removeprefix("Value error, ")
    return f"Bad setting {place}: {what}." if place else f"Bad settings: {what}."
