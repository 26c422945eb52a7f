/** An answer that arrives in pieces. */

import type { Connection } from "./connection.ts";
import { Unavailable } from "./errors.ts";
import {
  type Answer,
  type ChatResponse,
  type ReasoningLevel,
  ReasoningLevelSchema,
} from "./gen/index.ts";
import type { RecallLimits } from "./gen/peerage/v1/limits_pb.ts";
import {
  enumValue,
  idOf,
  type Json,
  jsonText,
  type Moment,
  type Ref,
  timestamp,
} from "./values.ts";

export interface ChatOptions {
  about?: Ref;
  session?: Ref;
  level?: "minimal" | "low" | "medium" | "high" | "max";
  /** A JSON Schema. The answer's text is then JSON that fits it. */
  schema?: Json;
  limits?: RecallLimits;
  askedAt?: Moment;
  /** Seconds that the server may work for. Unset: the level's own. */
  workSeconds?: number;
  signal?: AbortSignal;
}

/** Iterate for the pieces of the text; `answer()` is the whole, with its evidence. */
export class AnswerStream {
  readonly #steps: AsyncGenerator<ChatResponse>;
  #answer: Answer | undefined;

  constructor(
    connection: Connection,
    query: string,
    observerId: string | undefined,
    options: ChatOptions,
  ) {
    const fields = {
      query,
      observerId,
      observedId: idOf(options.about),
      sessionId: idOf(options.session),
      reasoningLevel: enumValue<ReasoningLevel>(ReasoningLevelSchema, options.level),
      responseSchemaJson: jsonText(options.schema),
      limits: options.limits,
      askedAt: timestamp(options.askedAt),
      timeoutSeconds: options.workSeconds,
    };
    this.#steps = connection.stream("Chat", fields, { signal: options.signal });
  }

  /** Leaving the loop early stops the answer, and with it the model call. */
  async *[Symbol.asyncIterator](): AsyncGenerator<string> {
    for await (const { step } of this.#steps) {
      if (step.case === "answer") this.#answer = step.value;
      else if (step.value) yield step.value;
    }
  }

  async answer(): Promise<Answer> {
    for await (const _ of this);
    if (!this.#answer) throw new Unavailable("The stream ended before its answer came.");
    return this.#answer;
  }

  async close(): Promise<void> {
    await this.#steps.return(undefined);
  }
}
