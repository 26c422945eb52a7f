"""A proxy loses replies after the real server has acted on the request."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import peerage


class LossyProxy(grpc.GenericRpcHandler):
    def __init__(self, upstream):
        self.upstream = upstream
        self.losses = 0
        self.calls = []

    def service(self, details):
        def forward(request, context):
            self.calls.append(dict(details.invocation_metadata))
            reply = self.upstream.unary_unary(details.method)(request)
            if len(self.calls) <= self.losses:
                context.abort(grpc.StatusCode.UNAVAILABLE, "lost")
            return reply

        return grpc.unary_unary_rpc_method_handler(forward)


@pytest.fixture
def lossy(stack, api):
    with grpc.insecure_channel(stack.grpc_address) as upstream:
        proxy = LossyProxy(upstream)
        server = grpc.server(ThreadPoolExecutor(2), [proxy])
        address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        with peerage.Client(address, workspace=api.workspace, api_key="k\n", retries=2) as client:
            yield proxy, client
        server.stop(None)


def test_a_write_whose_reply_is_lost_is_retried_and_stored_once(lossy, client):
    proxy, through = lossy
    proxy.losses = 2
    through.session("s").add_messages(peerage.message("ada", "Once."))

    assert [call["authorization"] for call in proxy.calls] == ["Bearer k"] * 3
    assert [m.content for m in client.session("s").messages()] == ["Once."]


def test_retries_end(lossy):
    proxy, through = lossy
    proxy.losses = 99
    with pytest.raises(peerage.Unavailable):
        through.configure()
    assert len(proxy.calls) == 3


def test_an_erasure_is_not_repeated_on_a_guess(lossy, client):
    proxy, through = lossy
    client.peer("ada").ensure()
    proxy.losses = 1
    with pytest.raises(peerage.Unavailable):
        through.peer("ada").forget()
    assert len(proxy.calls) == 1
