/** A connection to one workspace. */

import { AnswerStream, type ChatOptions } from "./answers.ts";
import type {
  CallOptions,
  ClientOptions,
  Fields,
  Item,
  PagedRpc,
  Reply,
  StreamingRpc,
  UnaryRpc,
} from "./calls.ts";
import { Connection } from "./connection.ts";
import type * as v1 from "./gen/index.ts";
import { Peer } from "./peer.ts";
import { Session } from "./session.ts";
import {
  idOf,
  type Json,
  jsonText,
  type Ref,
  type SearchOptions,
  searchFields,
  sent,
} from "./values.ts";

export class Client {
  readonly #connection: Connection;
  readonly url: string;
  readonly workspace: string;

  constructor(options: ClientOptions = {}) {
    this.#connection = new Connection(options);
    this.url = this.#connection.url;
    this.workspace = this.#connection.workspace;
  }

  /** A handle. It makes no call: the first write creates the peer. */
  peer(id: string): Peer {
    return new Peer(this.#connection, id);
  }

  /** A handle. It makes no call: the first write creates the session. */
  session(id: string): Session {
    return new Session(this.#connection, id);
  }

  peers(options: { where?: Json } = {}): AsyncGenerator<v1.Peer> {
    return this.each("ListPeers", { filterJson: jsonText(options.where) });
  }

  sessions(options: { where?: Json } = {}): AsyncGenerator<v1.Session> {
    return this.each("ListSessions", { filterJson: jsonText(options.where) });
  }

  /** Creates the workspace if it is missing, and replaces what is given. */
  async configure(
    given: { metadata?: Json; configuration?: Fields<"UpdateWorkspace">["configuration"] } = {},
  ): Promise<v1.Workspace> {
    const fields = { metadataJson: jsonText(given.metadata), configuration: given.configuration };
    return sent((await this.call("UpdateWorkspace", fields)).workspace);
  }

  /** Answers from the whole workspace, with citations. */
  async chat(query: string, options: ChatOptions = {}): Promise<v1.Answer> {
    return this.chatStream(query, options).answer();
  }

  chatStream(query: string, options: ChatOptions = {}): AnswerStream {
    return new AnswerStream(this.#connection, query, undefined, options);
  }

  async search(query: string, options: SearchOptions = {}): Promise<v1.MessageHit[]> {
    return (await this.call("SearchMessages", searchFields(query, options))).hits;
  }

  async conclusion(conclusion: Ref): Promise<v1.Conclusion> {
    return sent((await this.call("GetConclusion", { conclusionId: idOf(conclusion) })).conclusion);
  }

  /** Its tree of premises, down to the exact words, with its history. */
  async explain(conclusion: Ref): Promise<v1.Explanation> {
    return sent((await this.call("Explain", { conclusionId: idOf(conclusion) })).explanation);
  }

  /** Retracts a conclusion, and returns the one with your wording that takes its place. */
  async correct(
    conclusion: Ref,
    content: string,
    options: { everyObserver?: boolean } = {},
  ): Promise<v1.Conclusion> {
    const fields = { ...options, conclusionId: idOf(conclusion), content };
    return sent((await this.call("CorrectConclusion", fields)).conclusion);
  }

  /** Keeps a conclusion from being merged, replaced or expired. */
  async pin(
    conclusion: Ref,
    options: { pinned?: boolean; everyObserver?: boolean } = {},
  ): Promise<v1.Conclusion> {
    const { pinned = true, everyObserver = false } = options;
    const fields = { conclusionId: idOf(conclusion), unpin: !pinned, everyObserver };
    return sent((await this.call("PinConclusion", fields)).conclusion);
  }

  /** Takes a conclusion out of memory. The messages behind it stay. */
  async retract(
    conclusion: Ref,
    options: { everyObserver?: boolean } = {},
  ): Promise<v1.Conclusion> {
    const fields = { conclusionId: idOf(conclusion), ...options };
    return sent((await this.call("RetractConclusion", fields)).conclusion);
  }

  /** Waits until an erasure's last row and index point are gone. */
  async receipt(of: Ref): Promise<v1.Erasure> {
    while (true) {
      const fields = { erasureId: idOf(of), wait: true };
      const { erasure } = await this.#connection.wait("GetErasure", 60_000, fields);
      if (erasure?.completedAt) return erasure;
    }
  }

  /** Whether all that one write teaches, or every write so far, was learned in time. */
  async waitForMemory(
    written?: { writeToken: string; messages?: v1.Message[] },
    { timeoutMs = 60_000 } = {},
  ): Promise<boolean> {
    const reply = await this.#connection.wait("WaitForMemory", timeoutMs, {
      writeToken: written?.writeToken,
      // A session's key may wait only on a call that names its session.
      sessionId: written?.messages?.[0]?.sessionId,
      timeoutSeconds: timeoutMs / 1000,
    });
    return reply.ready;
  }

  queueStatus(): Promise<v1.GetQueueStatusResponse> {
    return this.call("GetQueueStatus");
  }

  /** Tries failing work again now, and the set-aside messages or conclusions named. */
  retryWork(ids: string[] = [], { allSetAside = false } = {}): Promise<v1.RetryWorkResponse> {
    return this.call("RetryWork", { setAsideIds: ids, allSetAside });
  }

  /** Model calls, tokens and cost. Days are written as "2026-03-01". */
  usage(
    options: {
      firstDay?: string;
      lastDay?: string;
      peer?: Ref;
      by?: ("day" | "peer" | "task" | "model")[];
    } = {},
  ): Promise<v1.GetUsageResponse> {
    const { peer, by, ...days } = options;
    return this.call("GetUsage", { ...days, peerId: idOf(peer), groupBy: by });
  }

  /** Events from now on. The first is "watch.started". */
  async *events(
    options: { types?: string[]; signal?: AbortSignal } = {},
  ): AsyncGenerator<v1.Event> {
    const { types, signal } = options;
    for await (const reply of this.stream("WatchEvents", { types }, { signal }))
      yield sent(reply.event);
  }

  /** Any RPC by name: `call("GetScope", { scopeId: "work" })`. */
  call<N extends UnaryRpc>(rpc: N, fields?: Fields<N>, options?: CallOptions): Promise<Reply<N>> {
    return this.#connection.call(rpc, fields, options);
  }

  /** The replies of any streaming RPC. */
  stream<N extends StreamingRpc>(
    rpc: N,
    fields?: Fields<N>,
    options?: CallOptions,
  ): AsyncGenerator<Reply<N>> {
    return this.#connection.stream(rpc, fields, options);
  }

  /** The items of any paged RPC, across all its pages. */
  each<N extends PagedRpc>(
    rpc: N,
    fields?: Fields<N>,
    options?: CallOptions,
  ): AsyncGenerator<Item<N>> {
    return this.#connection.each(rpc, fields, options);
  }
}
