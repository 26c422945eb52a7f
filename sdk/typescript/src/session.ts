/** A handle on one session. */

import { create } from "@bufbuild/protobuf";
import type { Fields } from "./calls.ts";
import { ChatReader, type Turn } from "./chat-input.ts";
import type { Connection } from "./connection.ts";
import { Context, WRAPPER_TOKENS } from "./context.ts";
import { PermissionDenied } from "./errors.ts";
import * as v1 from "./gen/index.ts";
import {
  idOf,
  type Json,
  jsonText,
  type Ref,
  type SearchOptions,
  searchFields,
  sent,
} from "./values.ts";

const BATCH = 100;

export interface AddOptions {
  /** The peers that have these two roles in a chat API's messages. */
  user?: Ref;
  assistant?: Ref;
  /** Makes the write safe to repeat across restarts of your program. */
  requestId?: string;
}

export interface ContextOptions {
  tokens?: number;
  about?: Ref;
  observer?: Ref;
  query?: string;
  summary?: boolean;
  limits?: v1.RecallLimits;
}

export class Session {
  readonly #connection: Connection;
  readonly #assistants = new Set<string>();
  readonly id: string;

  constructor(connection: Connection, id: string) {
    this.#connection = connection;
    this.id = id;
  }

  /** Creates the session if it is missing, and replaces what is given. */
  async ensure(
    given: {
      metadata?: Json;
      configuration?: Fields<"EnsureSession">["configuration"];
      scopes?: string[];
    } = {},
  ): Promise<v1.Session> {
    const reply = await this.#connection.call("EnsureSession", {
      sessionId: this.id,
      metadataJson: jsonText(given.metadata),
      configuration: given.configuration,
      scopeIds: given.scopes,
    });
    return sent(reply.session);
  }

  async get(): Promise<v1.Session> {
    return sent((await this.#connection.call("GetSession", { sessionId: this.id })).session);
  }

  /**
   * Stores turns in order, creating what is missing. Each 100 are all or nothing. A turn comes
   * from `peer.message`, or is a message of OpenAI's or Anthropic's API.
   */
  async addMessages(
    turns: Turn | readonly Turn[],
    options: AddOptions = {},
  ): Promise<v1.AddMessagesResponse> {
    const { user = "user", assistant = "assistant", requestId } = options;
    const reader = new ChatReader(idOf(user), idOf(assistant));
    const messages = reader.read([turns].flat());
    if (reader.heardAssistant) await this.#markAssistant(idOf(assistant));
    const total = create(v1.AddMessagesResponseSchema);
    for (let start = 0; start < messages.length; start += BATCH) {
      const reply = await this.#connection.call("AddMessages", {
        sessionId: this.id,
        messages: messages.slice(start, start + BATCH),
        requestId: requestId && start ? `${requestId}+${start}` : requestId,
      });
      total.messages.push(...reply.messages);
      total.writeToken = reply.writeToken;
      total.replayedCount += reply.replayedCount;
      total.forgottenCount += reply.forgottenCount;
    }
    return total;
  }

  messages(options: { where?: Json; newestFirst?: boolean } = {}): AsyncGenerator<v1.Message> {
    return this.#connection.each("ListMessages", {
      sessionId: this.id,
      filterJson: jsonText(options.where),
      page: { reverse: options.newestFirst },
    });
  }

  /** The summary and the latest turns; with `about`, that peer's card and conclusions too. */
  async context(options: ContextOptions = {}): Promise<Context> {
    const { tokens } = options;
    const reply = await this.#connection.call("GetContext", {
      sessionId: this.id,
      maxTokens: tokens && tokens > 0 ? Math.max(tokens - WRAPPER_TOKENS, 0) : tokens,
      observedId: idOf(options.about),
      observerId: idOf(options.observer),
      selection: { query: options.query },
      skipSummary: options.summary === false,
      limits: options.limits,
    });
    return new Context(reply, tokens);
  }

  async search(
    query: string,
    options: Omit<SearchOptions, "limits"> = {},
  ): Promise<v1.MessageHit[]> {
    const fields = { ...searchFields(query, options), sessionId: this.id };
    return (await this.#connection.call("SearchMessages", fields)).hits;
  }

  summaries(): Promise<v1.GetSummariesResponse> {
    return this.#connection.call("GetSummaries", { sessionId: this.id });
  }

  /** Summarizes all but the newest `keep` messages now. No message is removed. */
  compact({ keep = 0 } = {}): Promise<v1.CompactResponse> {
    return this.#connection.call("Compact", { sessionId: this.id, keepMessages: keep });
  }

  /** A current member keeps its settings. */
  async addPeers(
    peers: Ref[],
    settings: { observeMe?: boolean; observeOthers?: boolean } = {},
  ): Promise<void> {
    const join = Object.fromEntries(peers.map((peer) => [idOf(peer), settings]));
    await this.#connection.call("ChangeMembers", { sessionId: this.id, join });
  }

  async removePeers(peers: Ref[]): Promise<void> {
    const leave = peers.map((peer) => idOf(peer));
    await this.#connection.call("ChangeMembers", { sessionId: this.id, leave });
  }

  members(): AsyncGenerator<v1.Member> {
    return this.#connection.each("ListMembers", { sessionId: this.id });
  }

  async clone(options: { through?: Ref } = {}): Promise<Session> {
    const fields = { sessionId: this.id, throughMessageId: idOf(options.through) };
    const { session } = await this.#connection.call("CloneSession", fields);
    return new Session(this.#connection, sent(session).id);
  }

  /** Whether all that this session's writes teach was learned in time. */
  async waitForMemory({ timeoutMs = 60_000 } = {}): Promise<boolean> {
    const fields = { sessionId: this.id, timeoutSeconds: timeoutMs / 1000 };
    return (await this.#connection.wait("WaitForMemory", timeoutMs, fields)).ready;
  }

  async forgetMessage(message: Ref): Promise<v1.Erasure> {
    const fields = { sessionId: this.id, messageId: idOf(message) };
    return sent((await this.#connection.call("DeleteMessage", fields)).erasure);
  }

  /** Erases the session and all that came of it for good: no import brings it back. */
  async forget(): Promise<v1.Erasure> {
    const target = { case: "sessionId", value: this.id } as const;
    return sent((await this.#connection.call("Forget", { target })).erasure);
  }

  /** Like `forget`, but its clones stay and its messages may be written again. */
  async delete(): Promise<v1.Erasure> {
    return sent((await this.#connection.call("DeleteSession", { sessionId: this.id })).erasure);
  }

  async #markAssistant(peerId: string): Promise<void> {
    if (this.#assistants.has(peerId)) return;
    try {
      await this.#connection.call("EnsurePeer", {
        peerId,
        role: v1.PeerRole.ASSISTANT,
        keepExistingProfile: true,
      });
    } catch (error) {
      // A session's key may write turns, but not peers.
      if (!(error instanceof PermissionDenied)) throw error;
    }
    this.#assistants.add(peerId);
  }
}
