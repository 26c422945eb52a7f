/** The Peerage SDK. The API's own messages and enums are in "peerage/v1". */

export { AnswerStream, type ChatOptions } from "./answers.ts";
export type { CallOptions, ClientOptions, Fields, Reply } from "./calls.ts";
export type { ChatMessage, Turn } from "./chat-input.ts";
export type { AnthropicMessage, OpenAIMessage } from "./chat-output.ts";
export { Client } from "./client.ts";
export { Context, memoryBlock } from "./context.ts";
export {
  AlreadyExists,
  DeadlineExceeded,
  FailedPrecondition,
  InvalidArgument,
  NotFound,
  PeerageError,
  PermissionDenied,
  RateLimited,
  Unauthenticated,
  Unavailable,
} from "./errors.ts";
export {
  type BriefOptions,
  type EntityOptions,
  Peer,
  type Profile,
  type RememberOptions,
} from "./peer.ts";
export { type AddOptions, type ContextOptions, Session } from "./session.ts";
export {
  type FileContent,
  type Json,
  limits,
  type MessageOptions,
  type Moment,
  message,
  metadata,
  type Ref,
  type SearchOptions,
  saidAt,
} from "./values.ts";
