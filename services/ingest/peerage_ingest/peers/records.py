"""Creates and reads peers' rows, for the code that needs a peer to exist."""

from collections.abc import Iterable

from peerage.v1 import peers_pb2 as pb
from peerage.v1.configuration_pb2 import PeerConfiguration
from peerage_domain import configuration, roles
from peerage_domain.validation import check_id
from peerage_ingest.erasure.tombstones import AlreadyGone
from peerage_ingest.peers.profile import ROLE_TO_PROTO
from peerage_store.statements import Connection, Executor, Row, Statements

SQL = Statements(__package__, "records")


async def create_peer(tx: Connection, workspace: int, name: str) -> bool:
    """Returns False if it already exists."""
    return bool(await SQL.create_missing.column(tx, workspace=workspace, names=[name]))


async def ensure_peers(tx: Connection, workspace: int, names: Iterable[str]) -> dict[str, int]:
    """An alias gives the key of the peer that it was merged into."""
    return {row["name"]: row["id"] for row in await _ensure(tx, workspace, names)}


async def kept_names(tx: Connection, workspace: int, names: Iterable[str]) -> set[str]:
    return {row["kept_name"] for row in await _ensure(tx, workspace, names)}


async def _ensure(tx: Connection, workspace: int, names: Iterable[str]) -> list[Row]:
    # Peers are created in a fixed order, so that two transactions cannot deadlock.
    ordered = sorted({check_id("peer_id", name) for name in names})
    rows: list[Row] = []
    while len(rows) < len(ordered):  # One may be erased or merged between the two statements.
        await SQL.create_missing.run(tx, workspace=workspace, names=ordered)
        rows = await SQL.keys.rows(tx, workspace=workspace, names=ordered)
    return rows


async def read_peer(db: Executor, key: int, workspace: str) -> pb.Peer:
    if row := await SQL.get.row(db, peer=key):
        return peer_from(row, workspace)
    raise AlreadyGone("peer")


def peer_from(row: Row, workspace: str) -> pb.Peer:
    return pb.Peer(
        id=row["name"],
        workspace_id=workspace,
        metadata_json=row["metadata"],
        configuration=configuration.from_stored(PeerConfiguration, row["configuration"]),
        created_at=row["created_at"],
        aliases=row["aliases"],
        role=ROLE_TO_PROTO[roles.effective_role(row["name"], row["role"])],
        role_is_set=bool(row["role"]),
        display_name=row["display_name"],
    )
