"""A handle on one peer."""

from collections.abc import AsyncIterator, Iterable
from datetime import datetime
from typing import Unpack

from peerage import values
from peerage.aio.answers import AsyncAnswerStream, ChatOptions
from peerage.aio.connection import AsyncConnection
from peerage.v1 import peers_pb2, sessions_pb2
from peerage.v1.conclusions_pb2 import Conclusion
from peerage.v1.context_pb2 import BriefResponse, ConclusionHit, MessageHit
from peerage.v1.dialectic_pb2 import Answer
from peerage.v1.documents_pb2 import UploadDocumentResponse
from peerage.v1.entities_pb2 import Entity, GetEntityResponse
from peerage.v1.erasure_pb2 import Erasure, ForgetResponse
from peerage.v1.limits_pb2 import RecallLimits
from peerage.v1.messages_pb2 import NewMessage
from peerage.values import File, Json, Kind, Ref, Role, enum_name, file_fields, id_of, json_text


class AsyncPeer:
    """A handle on one peer. It reads what the peer knows about itself, or about `about`."""

    def __init__(self, connection: AsyncConnection, peer_id: str) -> None:
        self._connection = connection
        self.id = peer_id

    def __repr__(self) -> str:
        return f"AsyncPeer({self.id!r})"

    def message(
        self,
        content: str,
        *,
        at: datetime | None = None,
        metadata: Json | None = None,
        learn: bool = True,
    ) -> NewMessage:
        """Builds a message by this peer, to pass to `add_messages`."""
        return values.message(self.id, content, at=at, metadata=metadata, learn=learn)

    async def ensure(
        self,
        *,
        role: Role | None = None,
        display_name: str | None = None,
        metadata: Json | None = None,
        configuration: Json | None = None,
    ) -> peers_pb2.Peer:
        """Creates the peer if it is missing, and replaces what is given."""
        reply: peers_pb2.EnsurePeerResponse = await self._connection.call(
            "EnsurePeer",
            peer_id=self.id,
            metadata_json=json_text(metadata),
            configuration=configuration,
            role=enum_name("PEER_ROLE", role),
            display_name=display_name,
        )
        return reply.peer

    async def get(self) -> peers_pb2.Peer:
        reply: peers_pb2.GetPeerResponse = await self._connection.call("GetPeer", peer_id=self.id)
        return reply.peer

    async def upload_document(
        self,
        document_id: str,
        file: File,
        *,
        content_type: str = "",
        metadata: Json | None = None,
    ) -> UploadDocumentResponse:
        """Stores a file for this peer, in place of the one that had this id.

        `file` is a path, or bytes: text, Markdown, JSON, PDF or .docx, of up to 5 MiB.
        """
        reply: UploadDocumentResponse = await self._connection.call(
            "UploadDocument",
            document_id=document_id,
            peer_id=self.id,
            content_type=content_type,
            metadata_json=json_text(metadata),
            **file_fields(file),
        )
        return reply

    async def chat(self, query: str, **options: Unpack[ChatOptions]) -> Answer:
        """Answers from what this peer believes and was present for, with citations."""
        return await self.chat_stream(query, **options).answer()

    def chat_stream(self, query: str, **options: Unpack[ChatOptions]) -> AsyncAnswerStream:
        return AsyncAnswerStream(self._connection, query, self.id, options)

    async def brief(
        self,
        turn: str = "",
        *,
        max_tokens: int | None = None,
        about: Ref | None = None,
        project: str = "",
        session: Ref | None = None,
        asked_at: datetime | None = None,
        limits: RecallLimits | None = None,
    ) -> BriefResponse:
        """Returns the briefing for one turn. The reply's `text` is ready for a prompt."""
        reply: BriefResponse = await self._connection.call(
            "Brief",
            observer_id=self.id,
            observed_id=id_of(about) or self.id,
            turn=turn,
            max_tokens=max_tokens,
            project=project,
            session_id=id_of(session),
            asked_at=asked_at,
            limits=limits,
        )
        return reply

    async def representation(
        self,
        query: str = "",
        *,
        about: Ref | None = None,
        max_conclusions: int | None = None,
        limits: RecallLimits | None = None,
    ) -> str:
        """Conclusions as Markdown for a prompt, favouring those that bear on the query."""
        reply = await self._connection.call(
            "GetRepresentation",
            **self._pair(about),
            selection={"query": query, "max_conclusions": max_conclusions},
            limits=limits,
            text_only=True,
        )
        return str(reply.representation.text)

    async def card(self, *, about: Ref | None = None) -> list[str]:
        reply = await self._connection.call("GetCard", **self._pair(about))
        return [line.text for line in reply.card.lines]

    async def set_card(self, lines: Iterable[str], *, about: Ref | None = None) -> list[str]:
        given = lines.splitlines() if isinstance(lines, str) else list(lines)
        reply = await self._connection.call("SetCard", **self._pair(about), lines=given)
        return [line.text for line in reply.card.lines]

    def conclusions(
        self,
        *,
        about: Ref | None = None,
        where: Json | None = None,
        history: bool = False,
        as_of: datetime | None = None,
    ) -> AsyncIterator[Conclusion]:
        """Newest first, with their sources. `history` adds the replaced and retracted ones."""
        return self._connection.each(
            "ListConclusions",
            **self._pair(about),
            filter_json=json_text(where),
            include_sources=True,
            include_history=history,
            as_of=as_of,
        )

    async def recall(
        self,
        query: str,
        *,
        about: Ref | None = None,
        limit: int = 10,
        where: Json | None = None,
        limits: RecallLimits | None = None,
        min_relevance: float = 0,
    ) -> list[ConclusionHit]:
        """Searches conclusions."""
        reply = await self._connection.call(
            "SearchConclusions",
            **self._pair(about),
            query=query,
            limit=limit,
            filter_json=json_text(where),
            limits=limits,
            include_sources=True,
            min_relevance=min_relevance,
        )
        return list(reply.hits)

    async def entities(
        self,
        containing: str = "",
        *,
        about: Ref | None = None,
        limit: int = 100,
        history: bool = False,
        limits: RecallLimits | None = None,
    ) -> list[Entity]:
        """The people, places, projects and things that were spoken of, the most named first."""
        reply = await self._connection.call(
            "ListEntities",
            **self._pair(about),
            name_contains=containing,
            limit=limit,
            include_history=history,
            limits=limits,
        )
        return list(reply.entities)

    async def entity(
        self,
        name: str,
        *,
        about: Ref | None = None,
        limit: int = 100,
        history: bool = False,
        limits: RecallLimits | None = None,
    ) -> GetEntityResponse:
        """Returns all that is known about one entity, oldest first. Any of its names finds it."""
        reply: GetEntityResponse = await self._connection.call(
            "GetEntity",
            **self._pair(about),
            name=name,
            limit=limit,
            include_history=history,
            limits=limits,
            include_sources=True,
        )
        return reply

    async def search(
        self,
        query: str,
        *,
        limit: int = 10,
        where: Json | None = None,
        limits: RecallLimits | None = None,
        min_relevance: float = 0,
    ) -> list[MessageHit]:
        """Searches the messages that this peer wrote."""
        reply = await self._connection.call(
            "SearchMessages",
            author_id=self.id,
            query=query,
            limit=limit,
            filter_json=json_text(where),
            limits=limits,
            min_relevance=min_relevance,
        )
        return list(reply.hits)

    async def remember(
        self,
        content: str,
        *,
        about: Ref | None = None,
        kind: Kind | None = None,
        expires_at: datetime | None = None,
        importance: values.Importance | None = None,
        attribute: str = "",
        entities: list[str] | None = None,
        project: str = "",
        cues: list[str] | None = None,
    ) -> Conclusion:
        """Stores an assertion: a statement that you vouch for. The peers must exist."""
        statement = {
            **self._pair(about),
            "content": content,
            "kind": enum_name("KIND", kind),
            "expires_at": expires_at,
            "importance": enum_name("IMPORTANCE", importance),
            "attribute": attribute,
            "entities": entities,
            "project": project,
            "cues": cues,
        }
        reply = await self._connection.call("CreateConclusions", conclusions=[statement])
        stored: Conclusion = reply.conclusions[0]
        return stored

    def sessions(self, *, where: Json | None = None) -> AsyncIterator[sessions_pb2.Session]:
        return self._connection.each("ListSessions", peer_id=self.id, filter_json=json_text(where))

    async def forget(self) -> Erasure:
        """Erases the peer, its messages and its memory for good: no import brings them back."""
        reply: ForgetResponse = await self._connection.call("Forget", peer_id=self.id)
        return reply.erasure

    async def delete(self) -> Erasure:
        """Erases the same as `forget`, but the messages may be written again."""
        reply: peers_pb2.DeletePeerResponse = await self._connection.call(
            "DeletePeer", peer_id=self.id
        )
        return reply.erasure

    def _pair(self, about: Ref | None) -> dict[str, str]:
        return {"observer_id": self.id, "observed_id": id_of(about) or self.id}
