"""A webhook receiver on loopback."""

import json
import ssl
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.harness.api import eventually


@dataclass
class Post:
    path: str
    headers: dict
    body: bytes
    status: int
    at: float

    @property
    def event(self):
        return json.loads(self.body)


class Receiver:
    """Answers with `statuses` in turn, and then with `status`."""

    def __init__(self):
        self.posts, self.statuses, self.status = [], [], 200

    async def start(self, tls=None):
        self._runner = web.ServerRunner(web.Server(self._handle, access_log=None))
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=tls).start()
        self.port = self._runner.addresses[0][1]
        with suppress(OSError):  # Where there is IPv6, `localhost` is this address too.
            await web.TCPSite(self._runner, "::1", self.port, ssl_context=tls).start()
        self.url = f"http://127.0.0.1:{self.port}/hook"
        return self

    async def stop(self):
        await self._runner.cleanup()

    async def accepted(self, kind):
        async def first():
            return next(
                (p for p in self.posts if p.event["type"] == kind and p.status == 200), None
            )

        return await eventually(first)

    async def _handle(self, request):
        status = self.statuses.pop(0) if self.statuses else self.status
        body = await request.read()
        self.posts.append(Post(request.path_qs, request.headers, body, status, time.monotonic()))
        return web.Response(status=status, headers={"Location": "/moved"})


def tls_for_localhost(pem_file):
    """A server's context. Its self-signed certificate names `localhost`, and no address."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    day = timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, unlocked = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, unlocked)
    pem_file.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem_file)
    return context
