"""Works out the new settings from the flags, the answers, the file and the environment."""

import asyncio
from dataclasses import dataclass

import openai

from peerage_cli.init import questions
from peerage_cli.runner import say
from peerage_domain.errors import StartupError
from peerage_models.endpoint import Endpoint
from peerage_models.providers import Provider
from peerage_runtime.config_file import EndpointLocation, Values, without_moved_endpoints
from peerage_runtime.models.endpoints import chat_endpoints
from peerage_runtime.settings import Settings, Task, environment_values, settings_from

LISTING_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Flags:
    provider: str
    base_url: str
    model: str
    key_stdin: bool
    timeout: float | None

    @property
    def asks_everything(self) -> bool:
        """Whether to ask every question. With flags, only missing required values are asked for."""
        return not (self.model or self.key_stdin or self.timeout) and questions.at_terminal()


@dataclass(slots=True)
class ModelChoice:
    # What the file keeps, what was chosen now, and the variables that apply to the new endpoint.
    kept: Values
    chosen: Values
    environment: Values

    @property
    def stored(self) -> Values:
        return self.kept | self.chosen

    def settings(self, **more: str) -> Settings:
        """Those of the shared chat model alone."""
        values = self.kept | self.environment | self.chosen | more
        wanted = ("llm_", "prices", "currency")
        return settings_from({k: v for k, v in values.items() if k.startswith(wanted)})

    def endpoint(self, **more: str) -> Endpoint:
        return chat_endpoints(self.settings(**more), Task.EXTRACT)[0]


def choose(flags: Flags, stored: Values) -> ModelChoice:
    provider, url = _provider_and_url(flags, EndpointLocation.of(stored, "llm_"))
    location = {"llm_provider": provider.name, "llm_base_url": url}
    choice = ModelChoice(
        kept=_applying_at(location, _without_stray_key(stored, location)),
        chosen={
            name: value for name, value in location.items() if value not in ("", provider.base_url)
        },
        environment=_applying_at(location, environment_values()),
    )
    moved = EndpointLocation.of(stored, "llm_").is_moved_by(EndpointLocation.of(location, "llm_"))
    stored_model = "" if moved else stored.get("llm_model", "")
    if key := _key(flags, provider, choice):
        choice.chosen["llm_api_key"] = key
    choice.chosen["llm_model"] = _model(flags, provider, choice, stored_model)
    if flags.timeout:
        choice.chosen["llm_timeout_seconds"] = flags.timeout
    return choice


def _without_stray_key(stored: Values, location: Values) -> Values:
    """The old address may be in the file and its key in the environment, or the other way round."""
    given, new = environment_values(), EndpointLocation.of(location, "llm_")
    in_file, in_shell = EndpointLocation.of(stored, "llm_"), EndpointLocation.of(given, "llm_")
    if "llm_api_key" in given and not any(in_shell) and in_file.is_moved_by(new):
        raise StartupError(
            "PEERAGE_LLM_API_KEY is set, and may be the key of the old address. Unset it, "
            "or set PEERAGE_LLM_BASE_URL to the new address as well."
        )
    if not any(in_file) and in_shell.is_moved_by(new):
        return {name: value for name, value in stored.items() if name != "llm_api_key"}
    return stored


def _applying_at(location: Values, values: Values) -> Values:
    kept = without_moved_endpoints(values, location)
    return {name: value for name, value in kept.items() if name not in location}


def _provider_and_url(flags: Flags, stored: EndpointLocation) -> tuple[Provider, str]:
    name = flags.provider
    stored_name = stored.provider or (questions.OTHER if stored.url else "")
    if not name and flags.base_url:
        moved = stored.is_moved_by(EndpointLocation("", flags.base_url.rstrip("/")))
        name = questions.OTHER if moved or not stored_name else stored_name
    elif not name:
        is_known = stored_name and not flags.asks_everything
        name = stored_name if is_known else questions.ask_provider(stored_name)
    provider = questions.provider_named(name)
    url = flags.base_url or (stored.url if provider.name == stored.provider else "")
    url = url or provider.base_url
    # A hosted provider's address is fixed, while a local server can be anywhere.
    is_fixed = provider.needs_key and url == provider.base_url
    if not url or (flags.asks_everything and not (flags.base_url or is_fixed)):
        url = questions.ask_url(provider, url)
    return provider, url


def _key(flags: Flags, provider: Provider, choice: ModelChoice) -> str:
    """A key to store, if one was given."""
    if flags.key_stdin:
        return questions.key_from_stdin()
    if "llm_api_key" in choice.environment:
        say("The key is read from PEERAGE_LLM_API_KEY, and is not stored.")
        return ""
    stored = bool(choice.kept.get("llm_api_key"))
    if flags.asks_everything or (provider.needs_key and not stored and questions.at_terminal()):
        return questions.ask_key(provider, stored=stored)
    return ""


def _model(flags: Flags, provider: Provider, choice: ModelChoice, stored: str) -> str:
    if flags.model or (stored and not flags.asks_everything):
        return flags.model or stored
    endpoint = choice.endpoint(llm_model="unknown")
    # A hosted provider lists hundreds, most of which cannot chat.
    offered = [] if provider.needs_key else asyncio.run(_models_at(endpoint))
    return questions.ask_model(offered, stored)


async def _models_at(endpoint: Endpoint) -> list[str]:
    try:
        async with endpoint.connect() as client:
            page = await client.models.list(timeout=LISTING_SECONDS)
        names = [str(model.id) for model in page.data or []]
    except (openai.OpenAIError, AttributeError, TypeError, ValueError):
        say(f"No list of models came from {endpoint.quirks.title}. Is it running at that address?")
        return []
    if not (offered := sorted(name for name in names if "embed" not in name.lower())):
        say("The server has no chat model yet. Download or load one first.")
    return offered
