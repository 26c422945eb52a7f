"""The least that a request can cost: one bare RPC that runs one Postgres statement.

Run by bench.speed as `python -m bench.floor DATABASE_URL GRPC_PORT HTTP_PORT`. Over HTTP, a bare
handler makes that RPC.
"""

import sys

import asyncpg
import grpc
import uvicorn
import uvloop

PATH = "/floor.Floor/Write"


async def serve(database_url, grpc_port, http_port):
    async def keep_as_is(_):
        pass

    async def write(body, _):
        await pool.execute("INSERT INTO floor (body) VALUES ($1)", body)
        return b"{}"

    async def over_http(scope, receive, send):
        reply = await call((await receive())["body"])
        await send(
            {"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"2")]}
        )
        await send({"type": "http.response.body", "body": reply})

    pool = await asyncpg.create_pool(database_url, reset=keep_as_is)
    await pool.execute("CREATE TABLE floor (id bigserial PRIMARY KEY, body bytea)")
    server = grpc.aio.server()
    handlers = {"Write": grpc.unary_unary_rpc_method_handler(write)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("floor.Floor", handlers)])
    server.add_insecure_port(f"127.0.0.1:{grpc_port}")
    await server.start()
    call = grpc.aio.insecure_channel(f"127.0.0.1:{grpc_port}").unary_unary(PATH)
    print("ready", flush=True)
    config = uvicorn.Config(over_http, port=int(http_port), lifespan="off", log_level="error")
    await uvicorn.Server(config).serve()


if __name__ == "__main__":
    uvloop.run(serve(*sys.argv[1:]))
