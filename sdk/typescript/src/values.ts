/** JavaScript values to and from the API's messages. */

import { create, type DescEnum } from "@bufbuild/protobuf";
import { type Timestamp, timestampDate, timestampFromDate } from "@bufbuild/protobuf/wkt";
import { InvalidArgument } from "./errors.ts";
import { type RecallLimits, RecallLimitsSchema } from "./gen/peerage/v1/limits_pb.ts";
import { type Message, type NewMessage, NewMessageSchema } from "./gen/peerage/v1/messages_pb.ts";

export type Json = Record<string, unknown>;
/** An id, or the handle or record that has it. */
export type Ref = string | { readonly id: string };
/** A date, or RFC 3339 text such as "2026-03-01T09:00:00+01:00". */
export type Moment = Date | string;

/** A `File`, a `Blob`, or bytes such as Node's `readFile` returns. */
export type FileContent = Blob | Uint8Array | ArrayBuffer;

export interface MessageOptions {
  /** When it was said. Text keeps its UTC offset, and a `Date` has none. */
  at?: Moment;
  metadata?: Json;
  /** With `false` it is kept and searchable, but teaches nothing. */
  learn?: boolean;
}

export interface SearchOptions {
  limit?: number;
  where?: Json;
  limits?: RecallLimits;
  minRelevance?: number;
}

const MAX_FILE_BYTES = 5 * 1024 * 1024;
const OFFSET = /T[\d:.]+(?:Z|([+-])(\d\d):(\d\d))$/i;

/** A turn to store. */
export function message(peer: Ref, content: string, options: MessageOptions = {}): NewMessage {
  return create(NewMessageSchema, {
    peerId: idOf(peer),
    content,
    createdAt: timestamp(options.at),
    utcOffsetMinutes: typeof options.at === "string" ? offsetMinutes(options.at) : undefined,
    metadataJson: jsonText(options.metadata),
    configuration: options.learn === false ? { reasoning: { enabled: false } } : undefined,
  });
}

/** Narrows a read. An empty list of sessions recalls nothing. */
export function limits(given: {
  sessions?: Ref[];
  scopes?: string[];
  asOf?: Moment;
}): RecallLimits {
  if (typeof given.sessions === "string" || typeof given.scopes === "string") {
    throw new InvalidArgument("sessions and scopes take a list of ids, not one id.");
  }
  return create(RecallLimitsSchema, {
    sessions: given.sessions && { sessionIds: given.sessions.map((session) => idOf(session)) },
    scopeIds: given.scopes,
    asOf: timestamp(given.asOf),
  });
}

export function saidAt(stored: Message): Date {
  return timestampDate(sent(stored.createdAt));
}

export function metadata(record: { metadataJson: string }): Json {
  return JSON.parse(record.metadataJson || "{}");
}

export async function fileFields(file: FileContent, contentType: string | undefined) {
  // Text could as well be a path, which must not take the place of a document's content.
  if (typeof file !== "object" || !file || !("size" in file || "byteLength" in file)) {
    throw new InvalidArgument("Give a File, a Blob or bytes. For text, use new Blob([text]).");
  }
  if (("size" in file ? file.size : file.byteLength) > MAX_FILE_BYTES) {
    throw new InvalidArgument("The file is larger than 5 MiB; divide it into several documents.");
  }
  if (!("size" in file)) return { content: new Uint8Array(file), contentType };
  return {
    content: new Uint8Array(await file.arrayBuffer()),
    contentType: contentType ?? file.type,
    fileName: (file as Partial<File>).name,
  };
}

export function idOf(thing: Ref): string;
export function idOf(thing: Ref | undefined): string | undefined;
export function idOf(thing: Ref | undefined): string | undefined {
  return typeof thing === "string" ? thing : thing?.id;
}

export function jsonText(value: Json | undefined): string | undefined {
  try {
    return JSON.stringify(value);
  } catch (cause) {
    throw new InvalidArgument(`Cannot be sent as JSON: ${(cause as Error).message}.`, { cause });
  }
}

export function timestamp(moment: Moment | undefined): Timestamp | undefined {
  if (moment === undefined) return undefined;
  const date = new Date(moment);
  if (Number.isNaN(date.getTime()) || (typeof moment === "string" && !OFFSET.test(moment))) {
    throw new InvalidArgument(
      `"${moment}" is no time; give a Date, or text like 2026-03-01T09:00:00+01:00.`,
    );
  }
  return timestampFromDate(date);
}

/** The value that a word such as "low" stands for. */
export function enumValue<T extends number>(
  schema: DescEnum,
  word: string | undefined,
): T | undefined {
  if (word === undefined) return undefined;
  const found = schema.values.find((value) => value.localName === word.toUpperCase());
  if (!found) throw new InvalidArgument(`"${word}" is no ${schema.name}.`);
  return found.number as T;
}

export function searchFields(query: string, options: SearchOptions) {
  const { limit = 10, where, limits, minRelevance } = options;
  return { query, limit, filterJson: jsonText(where), limits, minRelevance };
}

/** Protobuf types every nested message as optional, even one that the server always sends. */
export function sent<T>(part: T | undefined): T {
  return part as T;
}

function offsetMinutes(moment: string): number {
  const [, sign, hours = 0, minutes = 0] = OFFSET.exec(moment) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}
