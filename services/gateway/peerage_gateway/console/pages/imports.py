"""Fills a workspace: from a file, after a preview, or with the sample story."""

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
from peerage_gateway.console.drafts import Draft, DraftGone
from peerage_gateway.console.import_writer import write_records
from peerage_gateway.console.visit import Visit, cleaned
from peerage_importer import uploads
from peerage_importer.options import options_from
from peerage_importer.outcomes import OUTCOMES
from peerage_importer.records import Options, Record, Thread, Turn, Unreadable
from peerage_importer.sample_story import sample_story

MAX_FILE_MIB = 16
# For the form's other fields.
SPARE_BYTES = 64 * 1024
SAMPLE_WORKSPACE = "sample"
SAMPLE_WAIT_SECONDS = 10

_R = TypeVar("_R")


async def form(visit: Visit) -> Response:
    _require_whole_workspace(visit)
    return await visit.show("import", most=MAX_FILE_MIB)


async def upload(visit: Visit) -> Response:
    _require_whole_workspace(visit)
    name, data = await _posted_file(visit)
    return visit.go("upload", draft=await visit.keep(Draft({"name": name}, data)))


async def preview(visit: Visit) -> Response:
    """The options are in the address, so they can be changed without sending the file again."""
    draft, survey, problem = await visit.draft(), None, ""
    try:
        survey = await _read(visit, draft, uploads.survey_of)
    except InvalidArgument as error:
        problem = str(error)
    name, status = draft.fields.get("name", ""), 400 if problem else 200
    return await visit.show("upload", status, name=name, survey=survey, problem=problem)


async def run(visit: Visit) -> Response:
    """A second click, or the same file again, adds nothing: the writer knows what is there."""
    packed = await _read(visit, await visit.draft(), uploads.packed_records)
    records, learn = partial(uploads.unpacked, packed), bool(visit.text("learn"))
    counts = await write_records(visit.api.as_caller, visit.workspace, records, learn=learn)
    return visit.go("imported", **counts)


async def outcome(visit: Visit) -> Response:
    counts = {name: visit.number(name, 0) for name in OUTCOMES}
    return await visit.show("imported", counts=counts, words=OUTCOMES)


async def sample(visit: Visit) -> Response:
    name = visit.fields["workspace"] = visit.workspace or SAMPLE_WORKSPACE
    made = await visit.api.workspaces.EnsureWorkspace(EnsureWorkspaceRequest(workspace_id=name))
    # Dated from the workspace's start, so that adding it again is a replay.
    records = partial(_sample_records, made.workspace.created_at.ToDatetime(UTC))
    await write_records(visit.api.as_caller, name, records, learn=True)
    await visit.api.queue.WaitForMemory(
        WaitForMemoryRequest(workspace_id=name, timeout_seconds=SAMPLE_WAIT_SECONDS)
    )
    return visit.go("workspace", done="sampled")


def _sample_records(end: datetime) -> Iterator[Record]:
    for number, scene in enumerate(sample_story(), start=1):
        session, start = f"sample-{number}", end - (scene.age or timedelta())
        yield Thread.of_chat(session, "ada", "assistant")
        for minutes, turn in enumerate(scene.turns):
            yield Turn(session, turn.peer, turn.content, start + timedelta(minutes=minutes))


def _require_whole_workspace(visit: Visit) -> None:
    """The gate would refuse the writes anyway. This refuses before a file is taken in."""
    if not visit.reaches_workspace:
        raise PermissionDenied("An import needs a workspace key or an admin key.")


async def _posted_file(visit: Visit) -> tuple[str, bytes]:
    too_large = LimitExceeded(
        f"The file is over {MAX_FILE_MIB} MiB; `peerage import` takes larger ones."
    )
    if int(visit.request.headers.get("content-length", 0)) > (MAX_FILE_MIB << 20) + SPARE_BYTES:
        raise too_large
    try:
        async with visit.request.form(max_files=1, max_fields=5, max_part_size=4096) as sent:
            visit.fields |= cleaned({k: v for k, v in sent.items() if isinstance(v, str)})
            if not (isinstance(file := sent.get("file"), UploadFile) and file.filename):
                raise InvalidArgument("Choose a file to import.")
            if (file.size or 0) > MAX_FILE_MIB << 20:
                raise too_large
            return clean_text(file.filename), await file.read()
    except (MultiPartException, HTTPException):
        raise InvalidArgument("The upload did not arrive whole; send it again.") from None


async def _read(
    visit: Visit, draft: Draft, reader: Callable[[Path, str, bytes, Options], _R]
) -> _R:
    if draft.file is None:
        raise DraftGone
    check_id("workspace", visit.workspace)
    try:
        options = _options(visit)
        # Made here, so that it is removed even if the child process is killed.
        with TemporaryDirectory(prefix="peerage-upload-") as folder:
            file = Path(folder), draft.fields["name"], draft.file
            return await visit.file_readers.run(reader, *file, options)
    except Unreadable as problem:
        raise InvalidArgument(f"{problem}.") from None


def _options(visit: Visit) -> Options:
    return options_from(
        user=visit.text("user").strip(),
        assistant=visit.text("assistant").strip(),
        session=visit.text("session").strip(),
        encoding=visit.text("encoding").strip() or "utf-8",
        time_zone=visit.text("time_zone").strip() or "UTC",
        date_order=visit.text("date_order"),
    )
