"""Loads the settings of `setting_groups.py` from PEERAGE_ variables and a TOML file."""

import difflib
import ipaddress
import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from pydantic import (
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from peerage_domain.errors import InvalidArgument, StartupError
from peerage_domain.validation import check_id
from peerage_runtime.config_file import config_in_use, named_config, values_in_force
from peerage_runtime.setting_groups import (
    ChatModelSettings,
    LearningSettings,
    LimitSettings,
    ModelOverride,
    ProxySettings,
    SearchModelSettings,
    SecuritySettings,
    ServerSettings,
    ServiceSettings,
    StorageSettings,
    Task,
    TelemetrySettings,
    checked_address,
)

__all__ = [
    "PREFIX",
    "ModelOverride",
    "Settings",
    "Task",
    "environment_values",
    "load_settings",
    "read_file",
    "settings_from",
]

PREFIX = "PEERAGE_"
# Read by clients, by tests, or before the settings are.
_NOT_SETTINGS = ("url", "http_url", "api_key", "workspace", "config")


class Settings(
    ServerSettings,
    ChatModelSettings,
    SearchModelSettings,
    LearningSettings,
    StorageSettings,
    SecuritySettings,
    LimitSettings,
    ProxySettings,
    TelemetrySettings,
    ServiceSettings,
    BaseSettings,
):
    model_config = SettingsConfigDict(
        title="Settings",
        env_prefix=PREFIX,
        env_nested_delimiter="__",
        env_ignore_empty=True,
        extra="forbid",
    )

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
        """With an invalid id, the proxy would start and then store nothing."""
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
            url = checked_address(provider, getattr(self, f"{kind}_base_url"), names[0])
            if provider and not model:
                raise ValueError(f"set {names[1]} to one of {provider}'s models")
            # An embedder that has no address runs in this process.
            if bool(url) != bool(model) and (url or kind != "embedding"):
                raise ValueError(f"set both {names[0]} and {names[1]}; there is no default vendor")
        checked_address("", self.proxy_base_url, f"{PREFIX}PROXY_BASE_URL")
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
    """Builds settings from these values alone, and ignores the environment."""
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
    location = ".".join(str(part) for part in first["loc"] if part != "[key]")
    if first["type"] == "extra_forbidden":
        return f"Unknown setting {location}."
    what = first["msg"].removeprefix("Value error, ")
    return f"Bad setting {location}: {what}." if location else f"Bad settings: {what}."
