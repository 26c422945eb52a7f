"""Serves standing questions, and runs each when it is due."""

from datetime import UTC, datetime, timedelta

from peerage.v1 import standing_questions_pb2 as pb
from peerage_dialectic.background import answer_store, question_store
from peerage_dialectic.background.question_check import resolve_for_storing, unerased_transaction
from peerage_dialectic.background.schedule import next_run
from peerage_domain.errors import InvalidArgument
from peerage_domain.validation import check_id
from peerage_queue.dispatcher import nudge_dispatcher
from peerage_queue.job import Job
from peerage_queue.kinds import Waiting, WorkKind
from peerage_queue.outcomes import Done, Outcome, Parked
from peerage_queue.store import Subject, request_work, rewind
from peerage_runtime.service import Resources
from peerage_store.database import transaction
from peerage_store.erasure.inputs import Inputs
from peerage_store.pages import page_of
from peerage_store.reads.catalog import locate, workspace_by_key


class StandingQuestions:
    def __init__(self, resources: Resources) -> None:
        self._pool = resources.pool
        self._bus = resources.bus

    async def SetStandingQuestion(
        self, request: pb.SetStandingQuestionRequest
    ) -> pb.SetStandingQuestionResponse:
        definition = _checked(request.question)
        asked = await resolve_for_storing(
            self._pool, definition.chat, workspace_id=request.workspace_id
        )
        workspace = asked.workspace
        question_store.peer_filter(definition, workspace)
        definition.time_zone = definition.time_zone or workspace.configuration.time_zone
        due = next_run(definition.cron, definition.time_zone, datetime.now(UTC))
        async with unerased_transaction(self._pool, asked.inputs) as tx:
            row = await question_store.put(
                tx, definition, asked, None if definition.paused else due
            )
            await request_work(tx, [WorkKind.STANDING_QUESTION], Subject(row["id"], workspace.key))
            # Shuts out a worker that has read the old schedule.
            await rewind(tx, WorkKind.STANDING_QUESTION, [row["id"]])
        await nudge_dispatcher(self._bus)
        return pb.SetStandingQuestionResponse(question=question_store.question_from(row))

    async def GetStandingQuestion(
        self, request: pb.GetStandingQuestionRequest
    ) -> pb.GetStandingQuestionResponse:
        workspace = (await locate(self._pool, request.workspace_id)).workspace
        row = await question_store.named(self._pool, workspace.key, request.question_id)
        return pb.GetStandingQuestionResponse(question=question_store.question_from(row))

    async def ListStandingQuestions(
        self, request: pb.ListStandingQuestionsRequest
    ) -> pb.ListStandingQuestionsResponse:
        workspace = (await locate(self._pool, request.workspace_id)).workspace
        rows, page = await page_of(self._pool, question_store.listing(workspace.key), request.page)
        return pb.ListStandingQuestionsResponse(
            questions=map(question_store.question_from, rows), page=page
        )

    async def DeleteStandingQuestion(
        self, request: pb.DeleteStandingQuestionRequest
    ) -> pb.DeleteStandingQuestionResponse:
        workspace = (await locate(self._pool, request.workspace_id)).workspace
        row = await question_store.named(self._pool, workspace.key, request.question_id)
        await question_store.remove(self._pool, row["id"])
        return pb.DeleteStandingQuestionResponse()

    async def RunStandingQuestion(
        self, request: pb.RunStandingQuestionRequest
    ) -> pb.RunStandingQuestionResponse:
        workspace = (await locate(self._pool, request.workspace_id)).workspace
        key = (await question_store.named(self._pool, workspace.key, request.question_id))["id"]
        async with unerased_transaction(self._pool, Inputs(workspace)) as tx:
            row = await question_store.lock(tx, key)
            started = (
                await question_store.run(tx, workspace, row, row["next_run_at"]) if row else []
            )
        await nudge_dispatcher(self._bus)
        return pb.RunStandingQuestionResponse(operation_ids=started)

    async def ListStandingAnswers(
        self, request: pb.ListStandingAnswersRequest
    ) -> pb.ListStandingAnswersResponse:
        resolved = await locate(self._pool, request.workspace_id, peers=[request.observed_id])
        workspace = resolved.workspace.key
        key = (await question_store.named(self._pool, workspace, request.question_id))["id"]
        listing = answer_store.of_question(
            workspace, key, resolved.peer_if_named(request.observed_id)
        )
        rows, page = await page_of(self._pool, listing, request.page, newest_first=True)
        return pb.ListStandingAnswersResponse(
            operations=map(answer_store.operation_from, rows), page=page
        )

    async def work(self, job: Job) -> Outcome:
        """A run and the move of its due time commit together, so that no replica repeats it."""
        workspace = await workspace_by_key(self._pool, job.workspace)
        if workspace is None:
            return Done()
        async with transaction(self._pool) as tx:
            await Inputs(workspace).lock(tx)
            row = await question_store.lock(tx, job.subject)
            if row is None or (due := row["next_run_at"]) is None:
                return Done()
            if due <= row["now"]:
                definition = question_store.question_from(row)
                due = next_run(definition.cron, definition.time_zone, row["now"])
                await question_store.run(tx, workspace, row, due)
        # The time that a long run took must not delay the next one.
        return Parked(Waiting.SCHEDULE, max(due - datetime.now(UTC), timedelta(seconds=1)))


def _checked(definition: pb.StandingQuestion) -> pb.StandingQuestion:
    check_id("question.id", definition.id)
    if definition.peer_filter_json and definition.chat.observed_id:
        raise InvalidArgument("Set peer_filter_json or chat.observed_id, not both.")
    if definition.chat.HasField("asked_at"):
        raise InvalidArgument("A standing question is asked when it runs; leave asked_at unset.")
    definition.ClearField("next_run_at")
    definition.ClearField("last_run_at")
    definition.ClearField("created_at")
    return definition
