/** What a call sends, where it goes, and when it may be repeated. Nothing here does I/O. */

import {
  create,
  type DescMessage,
  type DescMethod,
  type MessageInitShape,
  type MessageShape,
  toJsonString,
} from "@bufbuild/protobuf";
import { InvalidArgument, type PeerageError } from "./errors.ts";
import { rpcs } from "./gen/index.ts";
import type { PageInfo } from "./gen/peerage/v1/paging_pb.ts";

type Rpcs = typeof rpcs;
export type RpcName = keyof Rpcs;
export type Fields<N extends RpcName> = MessageInitShape<Rpcs[N]["input"]>;
export type Reply<N extends RpcName> = MessageShape<Rpcs[N]["output"]>;
export type UnaryRpc = {
  [N in RpcName]: Rpcs[N]["methodKind"] extends "unary" ? N : never;
}[RpcName];
export type StreamingRpc = Exclude<RpcName, UnaryRpc>;
export type PagedRpc = { [N in UnaryRpc]: "page" extends keyof Reply<N> ? N : never }[UnaryRpc];
export type Page = { page?: PageInfo };
/** What the one list in a page holds. */
export type Item<N extends PagedRpc> = Extract<
  Reply<N>[Exclude<keyof Reply<N>, "$unknown">],
  unknown[]
>[number];

export interface ClientOptions {
  /** The HTTP address. Default: PEERAGE_HTTP_URL, or http://127.0.0.1:8000. */
  url?: string;
  /** Default: PEERAGE_API_KEY. */
  apiKey?: string;
  /** Default: PEERAGE_WORKSPACE, or "default". */
  workspace?: string;
  /** For each attempt. Default: 300,000. */
  timeoutMs?: number;
  /** Further attempts after the first. Default: 4. */
  retries?: number;
  /** Takes the place of the global `fetch`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

export interface CallOptions extends Pick<ClientOptions, "timeoutMs" | "retries"> {
  /** Ends the call, which then throws the signal's reason. */
  signal?: AbortSignal;
}

// A second run of these leaves the same state and gives the same answer as the first.
const REPEATABLE =
  /^(Get|List|Search|Explain|Count|Preview|Wait|Watch|Chat|Brief|Ensure|Update|Set|Change|Pin|Upload)/;

export function rpcNamed(name: RpcName): DescMethod {
  if (!Object.hasOwn(rpcs, name)) throw new InvalidArgument(`No RPC "${name}".`);
  return rpcs[name];
}

/** The request as JSON, with the workspace and a request id where it takes them and has none. */
export function requestBody(rpc: DescMethod, fields: object, workspace: string): string {
  const completed: Record<string, unknown> = { ...fields };
  if (rpc.input.field.workspaceId) completed.workspaceId ||= workspace;
  if (rpc.input.field.requestId)
    completed.requestId ||= hex(crypto.getRandomValues(new Uint8Array(16)));
  try {
    checkFields(rpc.input, fields);
    return toJsonString(rpc.input, create(rpc.input, completed));
  } catch (cause) {
    throw new InvalidArgument(`${rpc.name}: ${(cause as Error).message}`, { cause });
  }
}

/** Protobuf would drop a misspelt field, and a read would then be wider than was meant. */
function checkFields(schema: DescMessage, given: object): void {
  if ("$typeName" in given) return;
  for (const [name, value] of Object.entries(given)) {
    const field = schema.members.find((member) => member.localName === name);
    if (!field) throw new Error(`${schema.name} has no field "${name}".`);
    if (field.kind === "oneof" || !field.message || !value) continue;
    const nested = field.fieldKind === "message" ? [value] : Object.values(value);
    for (const item of nested) checkFields(field.message, item);
  }
}

export function mayRepeat(rpc: DescMethod, error: PeerageError): boolean {
  // An erasure may end the key that asked for it, and version 0.1.0 ignores its request id.
  const keyed = "requestId" in rpc.input.field && rpc.name !== "Forget";
  const repeatable = keyed || REPEATABLE.test(rpc.name);
  return error.reason === "RATE_LIMITED" || (error.reason === "UNAVAILABLE" && repeatable);
}

export function pauseMs(attempt: number): number {
  return Math.min(250 * 2 ** attempt, 8000) * (0.75 + Math.random() / 2);
}

export function baseUrl(given: string | undefined): string {
  const url = (given || variable("PEERAGE_HTTP_URL") || "http://127.0.0.1:8000").trim();
  if (!/^https?:\/\/[^@?#]+$/i.test(url) || !URL.canParse(url)) {
    throw new InvalidArgument("url must be Peerage's HTTP address, such as http://127.0.0.1:8000.");
  }
  return new URL(url).href.replace(/\/$/, "");
}

export function headersWith(apiKey: string | undefined): Record<string, string> {
  const key = (apiKey ?? variable("PEERAGE_API_KEY") ?? "").trim();
  if (/[^ -~]/.test(key)) {
    throw new InvalidArgument("The API key holds a character that no key has; copy it again.");
  }
  return { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
}

/** Browsers and some edge runtimes have no environment. */
export function variable(name: string): string | undefined {
  return (globalThis as { process?: { env?: Record<string, string> } }).process?.env?.[name];
}

function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
