/** tests/integrations/test_typescript.py starts the servers, and names them in the environment. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";
import { Client, type ClientOptions } from "../src/index.ts";

export const url = process.env.PEERAGE_HTTP_URL ?? assert.fail("Run these tests with `make test`.");

/** A client for a new workspace. */
export function newClient(options: ClientOptions = {}): Client {
  return new Client({ url, apiKey: "", workspace: `ts-${crypto.randomUUID()}`, ...options });
}

/** The address of a server that lasts as long as the test. */
export async function serve(test: TestContext, listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  test.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function stored(client: Client, session: string): Promise<string[]> {
  return Array.fromAsync(client.session(session).messages(), (m) => `${m.peerId}: ${m.content}`);
}
