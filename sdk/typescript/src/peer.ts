/** A handle on one peer. */

import { AnswerStream, type ChatOptions } from "./answers.ts";
import type { Fields } from "./calls.ts";
import type { Connection } from "./connection.ts";
import * as v1 from "./gen/index.ts";
import {
  enumValue,
  type FileContent,
  fileFields,
  idOf,
  type Json,
  jsonText,
  type MessageOptions,
  type Moment,
  message,
  type Ref,
  type SearchOptions,
  searchFields,
  sent,
  timestamp,
} from "./values.ts";

interface About {
  /** The peer that the read or the statement is about. Default: this one. */
  about?: Ref;
}

export interface BriefOptions extends About {
  maxTokens?: number;
  project?: string;
  session?: Ref;
  askedAt?: Moment;
  limits?: v1.RecallLimits;
}

export interface EntityOptions extends About {
  limit?: number;
  history?: boolean;
  limits?: v1.RecallLimits;
}

export interface RememberOptions extends About {
  kind?: "fact" | "event" | "preference" | "directive" | "lesson";
  expiresAt?: Moment;
  importance?: "ordinary" | "profile" | "vital";
  attribute?: string;
  entities?: string[];
  project?: string;
  cues?: string[];
}

export interface Profile {
  role?: "person" | "assistant";
  displayName?: string;
  metadata?: Json;
  configuration?: Fields<"EnsurePeer">["configuration"];
}

/** Reads are from this peer's side: of itself, or of the peer named by `about`. */
export class Peer {
  readonly #connection: Connection;
  readonly id: string;

  constructor(connection: Connection, id: string) {
    this.#connection = connection;
    this.id = id;
  }

  /** A turn by this peer, for `addMessages`. */
  message(content: string, options?: MessageOptions): v1.NewMessage {
    return message(this.id, content, options);
  }

  /** Creates the peer if it is missing, and replaces what is given. */
  async ensure({ role, metadata, ...rest }: Profile = {}): Promise<v1.Peer> {
    const reply = await this.#connection.call("EnsurePeer", {
      ...rest,
      peerId: this.id,
      role: enumValue<v1.PeerRole>(v1.PeerRoleSchema, role),
      metadataJson: jsonText(metadata),
    });
    return sent(reply.peer);
  }

  async get(): Promise<v1.Peer> {
    return sent((await this.#connection.call("GetPeer", { peerId: this.id })).peer);
  }

  /** Stores text, Markdown, JSON or PDF for this peer, in place of the file that had this id. */
  async uploadDocument(
    documentId: string,
    file: FileContent,
    options: { contentType?: string; metadata?: Json } = {},
  ): Promise<v1.UploadDocumentResponse> {
    return this.#connection.call("UploadDocument", {
      ...(await fileFields(file, options.contentType)),
      documentId,
      peerId: this.id,
      metadataJson: jsonText(options.metadata),
    });
  }

  /** Answers from what this peer believes and was present for, with citations. */
  async chat(query: string, options: ChatOptions = {}): Promise<v1.Answer> {
    return this.chatStream(query, options).answer();
  }

  chatStream(query: string, options: ChatOptions = {}): AnswerStream {
    return new AnswerStream(this.#connection, query, this.id, options);
  }

  /** What an agent should know for this turn. The reply's `text` is ready for a prompt. */
  async brief(turn = "", options: BriefOptions = {}): Promise<v1.BriefResponse> {
    const { about, session, askedAt, ...rest } = options;
    const fields = { ...rest, turn, sessionId: idOf(session), askedAt: timestamp(askedAt) };
    return this.#connection.call("Brief", { ...fields, ...this.#pair(about) });
  }

  /** Conclusions as Markdown for a prompt, favouring those that bear on the query. */
  async representation(
    query = "",
    options: About & { maxConclusions?: number; limits?: v1.RecallLimits } = {},
  ): Promise<string> {
    const reply = await this.#connection.call("GetRepresentation", {
      ...this.#pair(options.about),
      selection: { query, maxConclusions: options.maxConclusions },
      limits: options.limits,
      textOnly: true,
    });
    return reply.representation?.text ?? "";
  }

  async card({ about }: About = {}): Promise<string[]> {
    const { card } = await this.#connection.call("GetCard", this.#pair(about));
    return card?.lines.map((line) => line.text) ?? [];
  }

  async setCard(lines: string[], { about }: About = {}): Promise<string[]> {
    const { card } = await this.#connection.call("SetCard", { ...this.#pair(about), lines });
    return card?.lines.map((line) => line.text) ?? [];
  }

  /** Newest first, with their sources. `history` adds the replaced and retracted ones. */
  conclusions(
    options: About & { where?: Json; history?: boolean; asOf?: Moment } = {},
  ): AsyncGenerator<v1.Conclusion> {
    return this.#connection.each("ListConclusions", {
      ...this.#pair(options.about),
      filterJson: jsonText(options.where),
      includeSources: true,
      includeHistory: options.history,
      asOf: timestamp(options.asOf),
    });
  }

  /** Searches conclusions. */
  async recall(query: string, options: About & SearchOptions = {}): Promise<v1.ConclusionHit[]> {
    const fields = {
      ...this.#pair(options.about),
      ...searchFields(query, options),
      includeSources: true,
    };
    return (await this.#connection.call("SearchConclusions", fields)).hits;
  }

  /** The people, places, projects and things that were spoken of, the most named first. */
  async entities(containing = "", options: EntityOptions = {}): Promise<v1.Entity[]> {
    const fields = { ...this.#entityFields(options), nameContains: containing };
    return (await this.#connection.call("ListEntities", fields)).entities;
  }

  /** All that is known of one of them, by any of its names, oldest first. */
  entity(name: string, options: EntityOptions = {}): Promise<v1.GetEntityResponse> {
    return this.#connection.call("GetEntity", {
      ...this.#entityFields(options),
      name,
      includeSources: true,
    });
  }

  /** Searches the messages that this peer wrote. */
  async search(query: string, options: SearchOptions = {}): Promise<v1.MessageHit[]> {
    const fields = { ...searchFields(query, options), authorId: this.id };
    return (await this.#connection.call("SearchMessages", fields)).hits;
  }

  /** Stores a statement that you vouch for. The peers must exist. */
  async remember(content: string, options: RememberOptions = {}): Promise<v1.Conclusion> {
    const { about, kind, importance, expiresAt, ...rest } = options;
    const statement = {
      ...rest,
      ...this.#pair(about),
      content,
      kind: enumValue<v1.Kind>(v1.KindSchema, kind),
      importance: enumValue<v1.Importance>(v1.ImportanceSchema, importance),
      expiresAt: timestamp(expiresAt),
    };
    const reply = await this.#connection.call("CreateConclusions", { conclusions: [statement] });
    return sent(reply.conclusions[0]);
  }

  sessions(options: { where?: Json } = {}): AsyncGenerator<v1.Session> {
    return this.#connection.each("ListSessions", {
      peerId: this.id,
      filterJson: jsonText(options.where),
    });
  }

  /** Erases the peer, its messages and its memory for good: no import brings them back. */
  async forget(): Promise<v1.Erasure> {
    const target = { case: "peerId", value: this.id } as const;
    return sent((await this.#connection.call("Forget", { target })).erasure);
  }

  /** Erases the same as `forget`, but the messages may be written again. */
  async delete(): Promise<v1.Erasure> {
    return sent((await this.#connection.call("DeletePeer", { peerId: this.id })).erasure);
  }

  #pair(about: Ref | undefined) {
    return { observerId: this.id, observedId: idOf(about) || this.id };
  }

  #entityFields({ about, limit = 100, history, limits }: EntityOptions) {
    return { ...this.#pair(about), limit, includeHistory: history, limits };
  }
}
