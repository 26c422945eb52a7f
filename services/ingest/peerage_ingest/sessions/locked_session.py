"""Locks a session, and changes its settings and members under that lock."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from peerage.v1.configuration_pb2 import Configuration, MemberConfiguration
from peerage.v1.sessions_pb2 import Session
from peerage_domain.configuration import from_stored
from peerage_domain.errors import TooManyObservers
from peerage_domain.validation import MAX_JOINING, check_id, check_size
from peerage_ingest.messages.audience import MAX_OBSERVERS
from peerage_ingest.peers.records import ensure_peers
from peerage_ingest.workspaces import ensure_workspace
from peerage_store.statements import Connection, Row, Statements

SQL = Statements(__package__, "locked_session")


@dataclass(frozen=True, slots=True)
class LockedSession:
    tx: Connection
    row: Row
    created: bool

    @classmethod
    async def lock(
        cls,
        tx: Connection,
        workspace: str,
        session: str,
        metadata: str | None = None,
        configuration: str | None = None,
    ) -> "LockedSession":
        """Creates the session if need be, applies the settings, and invalidates cached state."""
        check_id("session_id", session)
        key = (await ensure_workspace(tx, workspace))["id"]
        row = await SQL.upsert_session.one(
            tx, workspace=key, name=session, metadata=metadata, configuration=configuration
        )
        return cls(tx, row, created=row["revision"] == 0)

    @property
    def session(self) -> int:
        return int(self.row["id"])

    @property
    def workspace(self) -> int:
        return int(self.row["workspace_id"])

    async def join(self, members: Mapping[str, MemberConfiguration]) -> dict[str, int]:
        """A current member keeps its settings."""
        check_size("members", members, MAX_JOINING)
        keys = await ensure_peers(self.tx, self.workspace, members)
        if members:
            await SQL.join.run(self.tx, **self._settings(keys, members))
            await self._check_observers()
        return keys

    async def readmit(self, names: Collection[str]) -> None:
        """Authors join by writing. One who had left comes back with the settings it had."""
        keys = await ensure_peers(self.tx, self.workspace, names)
        await SQL.readmit.run(
            self.tx, session=self.session, peers=list(keys.values()), most=MAX_OBSERVERS
        )

    async def replace(self, members: Mapping[str, MemberConfiguration]) -> None:
        check_size("members", members, MAX_JOINING)
        keys = await ensure_peers(self.tx, self.workspace, members)
        await SQL.leave_except.run(self.tx, session=self.session, peers=list(keys.values()))
        await SQL.configure.run(self.tx, **self._settings(keys, members), merge=False)
        await self.join(members)

    async def configure(self, peer: str, settings: MemberConfiguration) -> int:
        keys = await self.join({peer: settings})
        await SQL.configure.run(self.tx, **self._settings(keys, {peer: settings}), merge=True)
        await self._check_observers()
        return keys[peer]

    async def leave(self, names: Collection[str]) -> None:
        check_size("leave", names, MAX_JOINING)
        if names:
            await SQL.leave.run(self.tx, session=self.session, names=list(names))

    def _settings(
        self, keys: dict[str, int], members: Mapping[str, MemberConfiguration]
    ) -> dict[str, object]:
        flags = {
            flag: [getattr(m, flag) if m.HasField(flag) else None for m in members.values()]
            for flag in ("observe_me", "observe_others")
        }
        return {"session": self.session, "peers": [keys[name] for name in members], **flags}

    async def _check_observers(self) -> None:
        count = await SQL.count_observers.value(self.tx, session=self.session)
        if count > MAX_OBSERVERS:
            raise TooManyObservers(
                f"{count} members would observe others, and a session allows {MAX_OBSERVERS}; "
                "turn observe_others off for some."
            )


def session_from(row: Row, workspace: str) -> Session:
    return Session(
        id=row["name"],
        workspace_id=workspace,
        metadata_json=row["metadata"],
        configuration=from_stored(Configuration, row["configuration"]),
        created_at=row["created_at"],
    )
