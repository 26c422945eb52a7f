/** The two steps of an agent with memory: a briefing before a turn, and storing the turn. */

import type { Fields } from "./calls.ts";
import { Client } from "./client.ts";
import { memoryBlock } from "./context.ts";
import { InvalidArgument, NotFound } from "./errors.ts";
import type { BeginTurnResponse } from "./gen/index.ts";
import { idOf, type Ref } from "./values.ts";

export interface MemoryOptions {
  /** The person whom the agent serves. */
  user: Ref;
  /** Your id for the chat. Default: the chat is known by its history. */
  conversation?: string;
  /** The session to store it in, in place of one that Peerage makes for the chat. */
  session?: Ref;
  /** Default: `new Client()`. */
  client?: Client;
  /** The briefing's budget. Default: 800. */
  maxTokens?: number;
  project?: string;
  /** How long the agent waits for one call to Peerage. Default: 3,000. */
  timeoutMs?: number;
  /** Told when a turn goes on without memory, or is not stored. Default: `console.warn`. */
  onError?: (error: Error) => void;
}

/** What the user said, and the assistant's last reply to it. */
export interface Exchange {
  text: string;
  reply: string;
}

const MAX_QUERY_CHARS = 4000;
const EARLIER_TURNS = 8;

/** No step throws: an agent goes on when memory is down. */
export class TurnMemory {
  readonly #options: MemoryOptions;
  readonly #client: Client;
  readonly #whose: { peerId: string; namedSessionId?: string };

  constructor(options: MemoryOptions) {
    if (!idOf(options.user)) throw new InvalidArgument("Name the user whom the agent serves.");
    if (options.session && options.conversation) {
      throw new InvalidArgument("Give a session or a conversation, not both.");
    }
    this.#options = options;
    this.#client = options.client ?? new Client();
    this.#whose = { peerId: idOf(options.user), namedSessionId: idOf(options.session) };
  }

  /** Stores the user's newest words. `resumed` says that the model has begun to reply. */
  async begin(
    said: string,
    earlier: Exchange[],
    resumed: boolean,
  ): Promise<BeginTurnResponse | undefined> {
    if (!said.trim()) return undefined;
    const fields = {
      ...this.#whose,
      conversationId: this.#options.conversation,
      text: said,
      earlier: earlier.slice(-EARLIER_TURNS),
      skippedCount: Math.max(earlier.length - EARLIER_TURNS, 0),
      resumed,
      // An application may have trimmed the history, or left it with the provider.
      shortened: true,
    };
    try {
      const begun = await this.#client.call("BeginTurn", fields, this.#patience());
      if (begun.messageId) return begun;
    } catch (cause) {
      this.#report("This turn may not be stored.", cause);
      return undefined;
    }
    // An earlier step of the run may have had no memory.
    return resumed ? this.begin(said, earlier, false) : undefined;
  }

  async brief(said: string, begun: BeginTurnResponse | undefined): Promise<string> {
    const { maxTokens = 800, project } = this.#options;
    const fields = {
      observedId: this.#whose.peerId,
      turn: said.slice(0, MAX_QUERY_CHARS),
      maxTokens,
      project,
      textOnly: true,
      ...before(begun),
    };
    try {
      return memoryBlock((await this.#client.call("Brief", fields, this.#patience())).text);
    } catch (cause) {
      if (!(cause instanceof NotFound)) this.#report("Nothing is recalled for this turn.", cause);
      return "";
    }
  }

  async finish(begun: BeginTurnResponse | undefined, reply: string): Promise<void> {
    if (!begun || !reply.trim()) return;
    const replies = [{ content: { case: "text", value: reply } as const }];
    const fields = { ...this.#whose, messageId: begun.messageId, beganAt: begun.beganAt, replies };
    try {
      await this.#client.call("FinishTurn", fields, this.#patience());
    } catch (cause) {
      this.#report("This reply may not be stored.", cause);
    }
  }

  #patience() {
    return { timeoutMs: this.#options.timeoutMs ?? 3000, retries: 1 };
  }

  #report(outcome: string, cause: unknown): void {
    const error = new Error(`Peerage: ${outcome} ${(cause as Error).message}`, { cause });
    if (this.#options.onError) this.#options.onError(error);
    else console.warn(error.message);
  }
}

/** So a turn is not told of itself, and each step of a tool loop has the same prompt. */
function before(begun: BeginTurnResponse | undefined) {
  if (!begun?.beganAt) return {};
  const micros = begun.beganAt.seconds * 1_000_000n + BigInt(begun.beganAt.nanos) / 1000n - 1n;
  const asOf = { seconds: micros / 1_000_000n, nanos: Number(micros % 1_000_000n) * 1000 };
  return { sessionId: begun.sessionId, limits: { asOf } } satisfies Fields<"Brief">;
}
