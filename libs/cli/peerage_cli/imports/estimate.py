"""Estimates the model calls and cost of an import. It runs locally, so no text is sent."""

import asyncio
import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from peerage import Client, NotFound, PeerageError
from peerage.v1.configuration_pb2 import Configuration
from peerage.v1.control_pb2 import EstimateRederiveResponse, GetPricesResponse
from peerage_deriver.extraction.window import MAX_WINDOW_TOKENS, MAX_WINDOW_TURNS
from peerage_deriver.rederive.estimate import estimate_from, priced
from peerage_deriver.rederive.sample import Sample, Size, Windows, measure, samples_of
from peerage_deriver.sessions import turns
from peerage_domain import memory
from peerage_domain.configuration import effective, to_stored
from peerage_domain.errors import StartupError
from peerage_domain.roles import effective_role
from peerage_importer.records import Record, Turn
from peerage_importer.sources import Source
from peerage_importer.stats import SourceStats
from peerage_models.tokens import count_tokens
from peerage_runtime.models.prices import task_prices
from peerage_runtime.settings import load_settings


@dataclass(frozen=True, slots=True)
class EstimateSettings:
    """What the estimate depends on, beside the source."""

    configuration: Configuration
    prices: GetPricesResponse


def estimate_settings(client: Client, url: str | None, *, dry_run: bool) -> EstimateSettings:
    """A dry run needs no server: it asks only one that was named, and ignores a failure."""
    stored, prices = "{}", GetPricesResponse()
    if dry_run and not (url or os.environ.get("PEERAGE_URL")):
        with suppress(StartupError):
            prices = task_prices(load_settings())
    else:
        # Whatever stops these will stop the import too, which then says why.
        with suppress(PeerageError):
            with suppress(NotFound):
                stored = to_stored(client.call("GetWorkspace").workspace.configuration)
            prices = client.call("GetPrices")
    return EstimateSettings(effective(stored), prices)


def estimate_import(
    source: Source, stats: SourceStats, settings: EstimateSettings, *, learn: bool
) -> EstimateRederiveResponse:
    """As if all of the source were new to the workspace."""
    sizes = [Size(key, count, stats.weights[key]) for key, count in stats.turns.items()]
    windows = Windows()
    if learn and settings.configuration.reasoning.enabled:
        samples = samples_of(sorted(sizes, key=lambda size: size.weight))
        openings = _openings(source.read(), samples, stats, settings.configuration)
        windows = asyncio.run(measure((sample, openings[sample.session]) for sample in samples))
    people = sum(_role(peer, stats) is memory.Role.PERSON for peer in stats.authors)
    found = estimate_from(
        settings.configuration, sizes, windows, people, stats.facts, summaries=True
    )
    return priced(found, settings.prices)


@dataclass(slots=True)
class _Opening:
    """A session's first turns, as the deriver will read them."""

    settings: Configuration
    held: list[turns.Turn] = field(default_factory=list)

    def configuration(self, turn: turns.Turn | None = None) -> Configuration:
        return self.settings

    async def turns_after(self, position: int) -> list[turns.Turn]:
        return self.held[position : position + MAX_WINDOW_TURNS]


def _openings(
    records: Iterable[Record], samples: list[Sample], stats: SourceStats, settings: Configuration
) -> dict[int, _Opening]:
    openings = defaultdict[int, _Opening](lambda: _Opening(settings))
    room = Counter({sample.session: sample.windows * MAX_WINDOW_TOKENS for sample in samples})
    for turn in (record for record in records if isinstance(record, Turn)):
        if room[key := hash(turn.session)] > 0:
            held = openings[key].held
            held.append(_as_stored(turn, len(held) + 1, stats))
            room[key] -= 1 + held[-1].token_count
    return openings


def _as_stored(turn: Turn, position: int, stats: SourceStats) -> turns.Turn:
    # Everyone is taken to hear everything, so one observer stands for them all.
    heard = (0,)
    return turns.Turn(
        key=position,
        public_id="",
        session=hash(turn.session),
        position=position,
        author=hash(turn.peer),
        author_name=turn.peer,
        content=turn.content,
        token_count=count_tokens(turn.content),
        said_at=turn.at or datetime.now(UTC),
        witnesses=heard,
        audience=() if turn.peer in stats.unobserved else heard,
        configuration="{}",
        role=_role(turn.peer, stats),
    )


def _role(peer: str, stats: SourceStats) -> memory.Role:
    return memory.Role.ASSISTANT if peer in stats.assistants else effective_role(peer, "")
