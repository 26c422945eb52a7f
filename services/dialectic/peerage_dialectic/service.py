"""Assembles the dialectic service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from peerage_dialectic.answering import Dialectic
from peerage_dialectic.evidence import Retriever
from peerage_runtime.rpc_client import channel_to
from peerage_runtime.service import Resources, Service


@asynccontextmanager
async def open_service(resources: Resources) -> AsyncIterator[Service]:
    retriever = Retriever(channel_to(resources.backend))
    yield Service(servicers=[Dialectic(resources.pool, retriever, resources.models)])
