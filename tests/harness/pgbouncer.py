"""A real PgBouncer that pools transactions and keeps no prepared statements, as Supabase's does."""

import asyncio
import os
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from tests.harness.programs import TOOLS, run
from tests.harness.stack import free_port

CONFIG = """
[databases]
app = host={host} dbname={database} user=peerage
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_round_robin = 1
log_connections = 0
log_disconnections = 0
client_tls_sslmode = allow
client_tls_key_file = {folder}/key.pem
client_tls_cert_file = {folder}/cert.pem
"""


@asynccontextmanager
async def pgbouncer(database_url):
    """Yields its URL, and its self-signed certificate for localhost."""
    behind, port = urlsplit(database_url), free_port()
    # It will not run as root, and nobody cannot reach pytest's folders.
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        await run(
            *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-nodes", "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"),
            *("-keyout", folder / "key.pem", "-out", folder / "cert.pem"),
        )
        (host,) = parse_qs(behind.query)["host"]
        config = CONFIG.format(host=host, database=behind.path[1:], port=port, folder=folder)
        (folder / "pgbouncer.ini").write_text(config)
        for path in (folder, *folder.iterdir()):
            path.chmod(0o755)
        process = await asyncio.create_subprocess_exec(
            TOOLS / "bin" / "pgbouncer",
            *(["--user", "nobody"] if os.geteuid() == 0 else []),
            folder / "pgbouncer.ini",
            stderr=asyncio.subprocess.PIPE,
        )
        try:
            while b"process up" not in (line := await process.stderr.readline()):
                assert line, "pgbouncer did not start"
            yield f"postgresql://peerage@localhost:{port}/app", folder / "cert.pem"
        finally:
            process.kill()
            await process.wait()
