"""Compiles the filter of a request, off the event loop if it is a large one."""

from typing import Any

from peerage_runtime.offload import offload
from peerage_store.reads.filters import Resource, compile_filter
from peerage_store.statements import Clause


async def filter_in(request: Any, resource: Resource) -> Clause:
    text, workspace = request.filter_json, getattr(request, "workspace_id", "")
    return await offload(len(text), compile_filter, resource, text, workspace)
