"""Serves ScheduleDream, and requests dreams."""

from peerage.v1 import dreams_pb2 as pb
from peerage.v1.configuration_pb2 import Configuration
from peerage_deriver.memory.edit_transaction import edit_memory
from peerage_domain.errors import FailedPrecondition, InvalidArgument
from peerage_queue.kinds import Waiting, WorkKind
from peerage_queue.store import Subject, request_work
from peerage_store.reads.catalog import ResolvedNames, Workspace
from peerage_store.statements import Connection, Pool, Statements

SQL = Statements(__package__, "dreams")


def dreams_are_on(configuration: Configuration) -> bool:
    return configuration.dream.enabled and configuration.reasoning.enabled


async def request_dream(
    tx: Connection,
    workspace: Workspace,
    observer: int,
    observed: int,
    asked: str,
    *,
    session: int | None = None,
    rebuild: bool = False,
    waiting: Waiting | None = None,
) -> None:
    await SQL.request.run(
        tx, observer=observer, observed=observed, asked=asked, session=session, rebuild=rebuild
    )
    subject = Subject.of_peer(workspace.key, observed)
    await request_work(tx, [WorkKind.DREAM], subject, waiting=waiting)


class Dreams:
    def __init__(self, pool: Pool, *, has_model: bool) -> None:
        self._pool = pool
        self._has_model = has_model

    async def ScheduleDream(self, request: pb.ScheduleDreamRequest) -> pb.ScheduleDreamResponse:
        if request.type not in pb.DreamType.values():
            raise InvalidArgument("type must be DREAM_TYPE_FULL or DREAM_TYPE_CARD_REFRESH.")
        pair = request.observer_id, request.observed_id or request.observer_id

        async def ask(tx: Connection, resolved: ResolvedNames) -> None:
            if not dreams_are_on(resolved.configuration(request.session_id)):
                raise FailedPrecondition(
                    "Dreams are off; set dream.enabled and reasoning.enabled in the configuration."
                )
            observer, observed = map(resolved.peer, pair)
            await request_dream(
                tx,
                resolved.workspace,
                observer,
                observed,
                "card" if request.type == pb.DREAM_TYPE_CARD_REFRESH else "full",
                session=resolved.session_if_named(request.session_id),
                rebuild=request.rebuild,
                waiting=None if self._has_model else Waiting.MODEL,
            )

        await edit_memory(
            self._pool, request.workspace_id, ask, peers=pair, sessions=[request.session_id]
        )
        return pb.ScheduleDreamResponse(waiting_for_model=not self._has_model)
