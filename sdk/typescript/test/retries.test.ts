import assert from "node:assert/strict";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { type TestContext, test } from "node:test";
import { DeadlineExceeded, message, RateLimited, Unavailable } from "../src/index.ts";
import { newClient, serve, stored, url } from "./stack.ts";

/** A client whose first replies are lost after the real server has acted on the request. */
async function lossy(t: TestContext, losses: number) {
  const keys: unknown[] = [];
  const proxy = await serve(t, async (request, response) => {
    const headers = { "content-type": "application/json" };
    const reply = await fetch(url + request.url, {
      method: "POST",
      headers,
      body: await text(request),
    });
    if (keys.push(request.headers.authorization) <= losses) response.destroy();
    else response.writeHead(reply.status).end(await reply.text());
  });
  const client = newClient({ url: proxy, apiKey: "k\n", retries: 1 });
  return { client, keys, direct: newClient({ workspace: client.workspace }) };
}

function failure(status: string, reason = status) {
  return JSON.stringify({ error: { status, reason, message: "No." } });
}

test("a write whose reply is lost is retried, and stored once", async (t) => {
  const { client, keys, direct } = await lossy(t, 1);
  await client.session("s").addMessages(message("ada", "Once."));
  assert.deepEqual(keys, ["Bearer k", "Bearer k"]);
  assert.deepEqual(await stored(direct, "s"), ["ada: Once."]);
});

test("retries end, and an erasure is not repeated on a guess", async (t) => {
  const { client, keys } = await lossy(t, 99);
  await assert.rejects(client.peer("ada").ensure(), Unavailable);
  await assert.rejects(client.peer("ada").forget(), Unavailable);
  assert.equal(keys.length, 2 + 1);
});

test("any call is retried when it is rate limited", async (t) => {
  let calls = 0;
  const server = await serve(t, (_, response) => {
    calls++;
    response.writeHead(429).end(failure("RESOURCE_EXHAUSTED", "RATE_LIMITED"));
  });
  await assert.rejects(newClient({ url: server, retries: 1 }).peer("ada").forget(), RateLimited);
  assert.equal(calls, 2);
});

test("a stream that has begun is not repeated, however its bytes are cut", async (t) => {
  const bytes = new TextEncoder().encode(
    `{"delta":"🐝","newField":1}\n${failure("UNAVAILABLE")}\n`,
  );
  const fetch = t.mock.fn(async () => {
    const body = new ReadableStream({
      start(controller) {
        for (const byte of bytes) controller.enqueue(Uint8Array.of(byte));
        controller.close();
      },
    });
    return new Response(body);
  });
  const pieces = newClient({ fetch }).chatStream("Why?")[Symbol.asyncIterator]();
  assert.equal((await pieces.next()).value, "🐝");
  await assert.rejects(pieces.next(), Unavailable);
  assert.equal(fetch.mock.callCount(), 1);
});

test("leaving a stream hangs up", async (t) => {
  let closed: Promise<unknown> | undefined;
  const server = await serve(t, (_, response) => {
    closed = once(response, "close");
    response.write('{"delta":"One"}\n');
  });
  const stream = newClient({ url: server }).chatStream("Why?");
  for await (const _ of stream) break;
  await closed;
  await assert.rejects(stream.answer(), /ended before its answer/);
});

test("a server that hangs is a missed deadline", async (t) => {
  const client = newClient({ url: await serve(t, () => {}), timeoutMs: 50 });
  await assert.rejects(client.queueStatus(), DeadlineExceeded);
});

test("a reply that is not Peerage's is named, and a redirect is not followed", async (t) => {
  const server = await serve(t, (_, response) => response.writeHead(307, { location: url }).end());
  await assert.rejects(newClient({ url: server }).configure(), /answered 307, and not as Peerage/);
});
