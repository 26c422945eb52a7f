"""The pages that import an uploaded file or the sample story."""

import pickle
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.responses import Response

from peerage.v1.queue_pb2 import WaitForMemoryRequest
from peerage.v1.workspaces_pb2 import EnsureWorkspaceRequest
from peerage_domain.errors import InvalidArgument, LimitExceeded, PermissionDenied
from peerage_domain.validation import check_id, clean_text
from peerage_gateway.console import upload_reader
from peerage_gateway.console.drafts import Draft, DraftGone
from peerage_gateway.console.import_writer import write_records
from peerage_gateway.console.page_context import PageContext, clean_fields
from peerage_importer.options import options_from
from peerage_importer.outcomes import OUTCOMES
from peerage_importer.records import ImportOptions, Record, Thread, Turn, UnreadableSource
from peerage_importer.sample_story import sample_story

MAX_FILE_MIB = 16
# For the form's other fields.
SPARE_BYTES = 64 * 1024
SAMPLE_WORKSPACE = "sample"
SAMPLE_WAIT_SECONDS = 10

_R = TypeVar("_R")


async def form(ctx: PageContext) -> Response:
    _require_whole_workspace(ctx)
    return await ctx.render("import", most=MAX_FILE_MIB)


async def upload(ctx: PageContext) -> Response:
    _require_whole_workspace(ctx)
    name, data = await _posted_file(ctx)
    return ctx.redirect("upload", draft=await ctx.save_draft(Draft({"name": name}, data)))


async def preview(ctx: PageContext) -> Response:
    """The options are in the address, so they can be changed without sending the file again."""
    draft, stats, problem = await ctx.draft(), None, ""
    try:
        stats = await _read(ctx, draft, upload_reader.stats_of)
    except InvalidArgument as error:
        problem = str(error)
    name, status = draft.fields.get("name", ""), 400 if problem else 200
    return await ctx.render("upload", status, name=name, stats=stats, problem=problem)


async def run(ctx: PageContext) -> Response:
    """A second click, or the same file again, adds nothing: the writer knows what is there."""
    pickled = await _read(ctx, await ctx.draft(), upload_reader.pickled_records)
    records, learn = partial(pickle.loads, pickled), bool(ctx.param("learn"))
    counts = await write_records(ctx.api.caller, ctx.workspace, records, learn=learn)
    return ctx.redirect("imported", **counts)


async def outcome(ctx: PageContext) -> Response:
    counts = {name: ctx.int_param(name, 0) for name in OUTCOMES}
    return await ctx.render("imported", counts=counts, words=OUTCOMES)


async def sample(ctx: PageContext) -> Response:
    name = ctx.fields["workspace"] = ctx.workspace or SAMPLE_WORKSPACE
    made = await ctx.api.workspaces.EnsureWorkspace(EnsureWorkspaceRequest(workspace_id=name))
    # Dated from the workspace's start, so that adding it again is a replay.
    records = partial(_sample_records, made.workspace.created_at.ToDatetime(UTC))
    await write_records(ctx.api.caller, name, records, learn=True)
    await ctx.api.queue.WaitForMemory(
        WaitForMemoryRequest(workspace_id=name, timeout_seconds=SAMPLE_WAIT_SECONDS)
    )
    return ctx.redirect("workspace", done="sampled")


def _sample_records(end: datetime) -> Iterator[Record]:
    for number, story_session in enumerate(sample_story(), start=1):
        session, start = f"sample-{number}", end - (story_session.age or timedelta())
        yield Thread.of_chat(session, "ada", "assistant")
        for minutes, turn in enumerate(story_session.turns):
            yield Turn(session, turn.peer, turn.content, start + timedelta(minutes=minutes))


def _require_whole_workspace(ctx: PageContext) -> None:
    """The writes would be refused anyway, but this refuses before the file is read."""
    if not ctx.has_workspace_access:
        raise PermissionDenied("An import needs a workspace key or an admin key.")


async def _posted_file(ctx: PageContext) -> tuple[str, bytes]:
    too_large = LimitExceeded(
        f"The file is over {MAX_FILE_MIB} MiB; `peerage import` takes larger ones."
    )
    if int(ctx.request.headers.get("content-length", 0)) > (MAX_FILE_MIB << 20) + SPARE_BYTES:
        raise too_large
    try:
        async with ctx.request.form(max_files=1, max_fields=5, max_part_size=4096) as sent:
            ctx.fields |= clean_fields({k: v for k, v in sent.items() if isinstance(v, str)})
            if not (isinstance(file := sent.get("file"), UploadFile) and file.filename):
                raise InvalidArgument("Choose a file to import.")
            if (file.size or 0) > MAX_FILE_MIB << 20:
                raise too_large
            return clean_text(file.filename), await file.read()
    except (MultiPartException, HTTPException):
        raise InvalidArgument("The upload did not arrive whole; send it again.") from None


async def _read(
    ctx: PageContext, draft: Draft, reader: Callable[[Path, str, bytes, ImportOptions], _R]
) -> _R:
    if draft.file is None:
        raise DraftGone
    check_id("workspace", ctx.workspace)
    try:
        options = _options(ctx)
        # Made here, so that it is removed even if the child process is killed.
        with TemporaryDirectory(prefix="peerage-upload-") as folder:
            file = Path(folder), draft.fields["name"], draft.file
            return await ctx.file_readers.run(reader, *file, options)
    except UnreadableSource as problem:
        raise InvalidArgument(f"{problem}.") from None


def _options(ctx: PageContext) -> ImportOptions:
    return options_from(
        user=ctx.param("user").strip(),
        assistant=ctx.param("assistant").strip(),
        session=ctx.param("session").strip(),
        encoding=ctx.param("encoding").strip() or "utf-8",
        time_zone=ctx.param("time_zone").strip() or "UTC",
        date_order=ctx.param("date_order"),
    )
