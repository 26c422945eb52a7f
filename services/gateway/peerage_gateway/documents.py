"""Reads an uploaded document, and hands its text to ingest."""

from peerage.internal.v1.documents_pb2 import SetDocumentTextRequest
from peerage.internal.v1.documents_pb2_grpc import DocumentTextServiceStub
from peerage.v1 import documents_pb2 as pb
from peerage_domain.errors import LimitExceeded
from peerage_gateway.files.readers import FileReaders
from peerage_gateway.files.text import MAX_FILE_BYTES, TOO_LARGE, kind_of
from peerage_runtime.rpc.client import RpcCaller, channel_to


class Documents:
    def __init__(self, services: RpcCaller, readers: FileReaders) -> None:
        self._ingest = DocumentTextServiceStub(channel_to(services))
        self._readers = readers

    async def UploadDocument(self, request: pb.UploadDocumentRequest) -> pb.UploadDocumentResponse:
        if len(content := request.content) > MAX_FILE_BYTES:
            raise LimitExceeded(TOO_LARGE)
        kind = request.content_type or kind_of("", request.file_name) or "text/plain"
        text = await self._readers.read(content, kind, request.file_name)
        request.ClearField("content")
        stored = await self._ingest.SetDocumentText(
            SetDocumentTextRequest(upload=request, text=text)
        )
        return stored.changes
