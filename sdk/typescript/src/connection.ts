/** Calls to the gateway's JSON routes, with the key, the workspace, retries and typed errors. */

import { type DescMethod, fromJson, type JsonValue } from "@bufbuild/protobuf";
import {
  baseUrl,
  type CallOptions,
  type ClientOptions,
  type Fields,
  headersWith,
  type Item,
  mayRepeat,
  type Page,
  type PagedRpc,
  pauseMs,
  type Reply,
  type RpcName,
  requestBody,
  rpcNamed,
  type StreamingRpc,
  type UnaryRpc,
  variable,
} from "./calls.ts";
import { DeadlineExceeded, errorIn, PeerageError, Unavailable } from "./errors.ts";

const PAGE_SIZE = 200;
// A timer that is set for longer fires at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class Connection {
  readonly url: string;
  readonly workspace: string;
  readonly #headers: Record<string, string>;
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    this.url = baseUrl(options.url);
    this.workspace = options.workspace || variable("PEERAGE_WORKSPACE") || "default";
    this.#headers = headersWith(options.apiKey);
    this.#options = options;
  }

  async call<N extends UnaryRpc>(
    name: N,
    fields?: Fields<N>,
    options: CallOptions = {},
  ): Promise<Reply<N>> {
    let last: Reply<N> | undefined;
    for await (const reply of this.#replies(name, fields, options)) last = reply;
    return last as Reply<N>;
  }

  /** For a call that the server holds open for up to `ms`. */
  wait<N extends UnaryRpc>(name: N, ms: number, fields: Fields<N>): Promise<Reply<N>> {
    return this.call(name, fields, { timeoutMs: Math.max(ms, 0) + 10_000 });
  }

  stream<N extends StreamingRpc>(
    name: N,
    fields?: Fields<N>,
    options: CallOptions = {},
  ): AsyncGenerator<Reply<N>> {
    const endless = name.startsWith("Watch") ? { timeoutMs: Infinity } : {};
    return this.#replies(name, fields, { ...endless, ...options });
  }

  async *each<N extends PagedRpc>(
    name: N,
    fields?: Fields<N>,
    options: CallOptions = {},
  ): AsyncGenerator<Item<N>> {
    let page: object = { size: PAGE_SIZE, ...(fields as Page | undefined)?.page };
    while (true) {
      const reply = await this.call(name, { ...fields, page } as Fields<N>, options);
      yield* Object.values(reply).find(Array.isArray) ?? [];
      const token = (reply as Page).page?.nextToken;
      if (!token) return;
      page = { ...page, token, skip: 0n };
    }
  }

  async *#replies<N extends RpcName>(
    name: N,
    fields: Fields<N> | undefined,
    options: CallOptions,
  ): AsyncGenerator<Reply<N>> {
    const rpc = rpcNamed(name);
    const body = requestBody(rpc, fields ?? {}, this.workspace);
    let retries = options.retries ?? this.#options.retries ?? 4;
    for (let attempt = 0; ; attempt++) {
      try {
        for await (const reply of this.#attempt(rpc, body, options)) {
          // A second attempt would repeat what the caller has already read.
          retries = 0;
          yield reply as Reply<N>;
        }
        return;
      } catch (error) {
        if (!(error instanceof PeerageError && attempt < retries && mayRepeat(rpc, error)))
          throw error;
      }
      await sleep(pauseMs(attempt), options.signal);
    }
  }

  async *#attempt(rpc: DescMethod, body: string, options: CallOptions): AsyncGenerator<unknown> {
    const ms = options.timeoutMs ?? this.#options.timeoutMs ?? 300_000;
    const ended = new AbortController();
    const signal = AbortSignal.any([ended.signal, ...(options.signal ? [options.signal] : [])]);
    const late = () =>
      ended.abort(
        new DeadlineExceeded(`${rpc.name} took over ${ms} ms; it may have taken effect.`),
      );
    const timer = ms <= LONGEST_TIMER_MS ? setTimeout(late, ms) : undefined;
    try {
      // The key is for this address alone, so no redirect is followed.
      const init: RequestInit = {
        method: "POST",
        headers: this.#headers,
        body,
        signal,
        redirect: "manual",
      };
      const response = await (this.#options.fetch ?? fetch)(
        `${this.url}/${rpc.parent.typeName}/${rpc.name}`,
        init,
      );
      for await (const text of rpc.methodKind === "unary" || !response.ok
        ? [await response.text()]
        : lines(response)) {
        yield this.#parsed(rpc, response, text);
      }
    } catch (cause) {
      signal.throwIfAborted();
      if (cause instanceof PeerageError) throw cause;
      throw new Unavailable(
        `No Peerage answers at ${this.url}. Start one with \`peerage up\`, or give its HTTP address (port 8000 by default, not the gRPC port).`,
        { cause },
      );
    } finally {
      clearTimeout(timer);
      // Tells the server, if the caller has left a stream early.
      ended.abort();
    }
  }

  #parsed(rpc: DescMethod, response: Response, text: string): unknown {
    let json: JsonValue | undefined;
    try {
      json = JSON.parse(text) as JsonValue;
      // A newer server may send fields and enum values that these types lack.
      if (response.ok && !errorIn(json))
        return fromJson(rpc.output, json, { ignoreUnknownFields: true });
    } catch {
      // It is reported below, with the address and the status.
    }
    const Kind = response.status >= 500 ? Unavailable : PeerageError;
    throw (
      errorIn(json) ??
      new Kind(
        `${this.url} answered ${response.status}, and not as Peerage does: ${text.slice(0, 200)}`,
      )
    );
  }
}

async function* lines(response: Response): AsyncGenerator<string> {
  const reader = response.body?.getReader();
  const decoder = new TextDecoder();
  let partial = "";
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    const [first, ...rest] = decoder.decode(read.value, { stream: true }).split("\n");
    const whole = [partial + first, ...rest];
    partial = whole.pop() ?? "";
    yield* whole.filter((line) => line.trim());
  }
  if (partial.trim()) yield partial;
}

function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
  });
}
