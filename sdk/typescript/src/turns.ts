/** The two steps of an agent with memory: a briefing before a turn, and storing it afterwards. */

import { hex } from "./calls.ts";
import { Client } from "./client.ts";
import { memoryBlock } from "./context.ts";
import { AlreadyExists, DeadlineExceeded, InvalidArgument, NotFound } from "./errors.ts";
import { PeerRole } from "./gen/index.ts";
import { idOf, message, type Ref } from "./values.ts";

export interface MemoryOptions {
  /** The person whom the agent serves. */
  user: Ref;
  /** The conversation. Default: one session for all of this user's turns. */
  session?: Ref;
  /** The agent's peer. Default: "assistant". */
  assistant?: Ref;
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

const MAX_QUERY_CHARS = 4000;
// Up to the server's limit on a message, and cut after a space where there is one.
const PIECE = /.{1,25000}$|.{12500,24999}\s|.{25000}/gsu;

/** Neither step throws: an agent goes on when memory is down. */
export class TurnMemory {
  readonly #options: MemoryOptions;
  readonly #client: Client;
  readonly #user: string;
  readonly #assistant: string;
  readonly #session: string;
  // Peerage takes a peer of the default name for an assistant without being told.
  #introduced: boolean;

  constructor(framework: string, options: MemoryOptions) {
    if (!idOf(options.user)) throw new InvalidArgument("Name the user whom the agent serves.");
    this.#options = options;
    this.#client = options.client ?? new Client();
    this.#user = idOf(options.user);
    this.#assistant = idOf(options.assistant) ?? "assistant";
    this.#session = idOf(options.session) ?? `${framework}:${this.#user}`;
    this.#introduced = !options.assistant;
  }

  /** The same for each step of a turn, and for the turn when it is run again. */
  async turnId(conversation: string[]): Promise<string> {
    const named = new TextEncoder().encode(
      JSON.stringify([this.#session, this.#user, conversation]),
    );
    return hex(new Uint8Array(await crypto.subtle.digest("SHA-256", named)));
  }

  async brief(said: string): Promise<string> {
    const { maxTokens = 800, project } = this.#options;
    const whose = { observerId: this.#user, observedId: this.#user };
    const fields = {
      ...whose,
      turn: said.slice(0, MAX_QUERY_CHARS),
      maxTokens,
      project,
      textOnly: true,
    };
    try {
      return memoryBlock((await this.#client.call("Brief", fields, this.#patience(0))).text);
    } catch (cause) {
      if (!(cause instanceof NotFound)) this.#report("Nothing is recalled for this turn.", cause);
      return "";
    }
  }

  /** Only the user's words teach anything, since a reply may repeat what was recalled. */
  async store(requestId: string, said: string, reply: string): Promise<void> {
    const messages = [
      ...pieces(said).map((piece) => message(this.#user, piece)),
      ...pieces(reply).map((piece) => message(this.#assistant, piece, { learn: false })),
    ];
    if (!messages.length) return;
    try {
      await this.#client.call(
        "AddMessages",
        { sessionId: this.#session, messages, requestId },
        this.#patience(1),
      );
      await this.#introduce();
    } catch (cause) {
      if (cause instanceof AlreadyExists) return;
      this.#report(
        `This turn ${cause instanceof DeadlineExceeded ? "may not be" : "is not"} stored.`,
        cause,
      );
    }
  }

  async #introduce(): Promise<void> {
    if (this.#introduced) return;
    const profile = {
      peerId: this.#assistant,
      role: PeerRole.ASSISTANT,
      keepExistingProfile: true,
    };
    await this.#client.call("EnsurePeer", profile, this.#patience(0));
    this.#introduced = true;
  }

  #patience(retries: number) {
    return { timeoutMs: this.#options.timeoutMs ?? 3000, retries };
  }

  #report(outcome: string, cause: unknown): void {
    const error = new Error(`Peerage: ${outcome} ${(cause as Error).message}`, { cause });
    if (this.#options.onError) this.#options.onError(error);
    else console.warn(error.message);
  }
}

function pieces(text: string): string[] {
  return (text.match(PIECE) ?? []).filter((piece) => piece.trim());
}
