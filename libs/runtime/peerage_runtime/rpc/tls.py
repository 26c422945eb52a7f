"""Loads the TLS certificate of a service, and the authority that it trusts."""

import ssl
from dataclasses import dataclass
from pathlib import Path

import grpc

from peerage_domain.errors import StartupError
from peerage_runtime.settings import Settings


@dataclass(frozen=True, slots=True)
class Tls:
    certificate: bytes
    key: bytes
    authority: bytes | None

    @classmethod
    def of(cls, settings: Settings) -> "Tls | None":
        if not (settings.tls_cert_file and settings.tls_key_file):
            return None
        authority = _read(settings.tls_ca_file) if settings.tls_ca_file else None
        tls = cls(_read(settings.tls_cert_file), _read(settings.tls_key_file), authority)
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(
                settings.tls_cert_file, settings.tls_key_file
            )
        except ssl.SSLError:
            raise StartupError(
                "PEERAGE_TLS_CERT_FILE and PEERAGE_TLS_KEY_FILE are not a matching PEM pair."
            ) from None
        return tls

    def for_server(self) -> grpc.ServerCredentials:
        return grpc.ssl_server_credentials([(self.key, self.certificate)])

    def for_channel(self) -> grpc.ChannelCredentials:
        return grpc.ssl_channel_credentials(self.authority)


def client_ssl_context(authority: Path | None) -> ssl.SSLContext:
    """Returns a context for NATS or Qdrant that trusts the system's authorities and this one."""
    context = ssl.create_default_context()
    if authority:
        try:
            context.load_verify_locations(authority)
        except OSError as problem:
            raise StartupError(f"Cannot use {authority} as a PEM authority: {problem}.") from None
    return context


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as problem:
        raise StartupError(f"Cannot read {path} for TLS: {problem.strerror}.") from None
