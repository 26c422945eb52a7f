/** Turns the messages of OpenAI's and Anthropic's chat APIs into messages to store. */

import { create, isMessage } from "@bufbuild/protobuf";
import { InvalidArgument } from "./errors.ts";
import { type NewMessage, NewMessageSchema } from "./gen/peerage/v1/messages_pb.ts";

export interface ChatMessage {
  role: string;
  content?: unknown;
  tool_calls?: unknown;
  tool_call_id?: string;
}
export type Turn = NewMessage | ChatMessage;
type Given = Record<string, unknown>;

// The server's limit, less room for the call's id and the tool's name.
const MAX_OUTPUT_CHARS = 24_000;
const TEXT_PARTS = ["text", "input_text", "output_text", "refusal"];
// Only that there was one is stored.
const ATTACHMENTS = new Map([
  ["image", "[image]"],
  ["image_url", "[image]"],
  ["input_image", "[image]"],
  ["input_audio", "[audio]"],
  ["document", "[file]"],
  ["file", "[file]"],
  ["input_file", "[file]"],
]);

/** Reads one list. Tool calls and their results are filed under the assistant. */
export class ChatReader {
  readonly #peers: { user: string; assistant: string };
  readonly #toolNames = new Map<string, string>();
  heardAssistant = false;

  constructor(user: string, assistant: string) {
    if (user === assistant)
      throw new InvalidArgument(`user and assistant are both "${user}"; name two peers.`);
    this.#peers = { user, assistant };
  }

  read(turns: readonly unknown[]): NewMessage[] {
    return turns.flatMap((turn, at) => {
      if (isMessage(turn, NewMessageSchema)) return [turn];
      try {
        return [...this.#messages(object(turn))];
      } catch (cause) {
        throw new InvalidArgument(`messages[${at}] cannot be read: ${(cause as Error).message}.`, {
          cause,
        });
      }
    });
  }

  *#messages(turn: Given): Generator<NewMessage> {
    const role = text(turn, "role");
    if (role === "system" || role === "developer") return;
    if (role === "tool") return yield this.#result(text(turn, "tool_call_id"), turn);
    if (role !== "user" && role !== "assistant") {
      throw new Error(`its role is "${role}", not user, assistant, tool or system`);
    }
    if (turn.function_call) throw new Error("function_call is not supported; use tool_calls");
    const parts = partsOf(turn.content || turn.refusal);
    for (const part of parts) {
      if (part.type === "tool_result") yield this.#result(text(part, "tool_use_id"), part);
    }
    const [content, calls] = [wordsIn(parts), callsIn(turn, parts)];
    for (const call of calls) this.#toolNames.set(call.id, call.name);
    if (calls.length || content.trim()) {
      this.heardAssistant ||= role === "assistant";
      const said = calls.length ? { tool: { text: content, calls } } : { content };
      yield create(NewMessageSchema, { peerId: this.#peers[role], ...said });
    }
  }

  #result(callId: string, given: Given): NewMessage {
    this.heardAssistant = true;
    const result = {
      callId,
      name: given.name ? text(given, "name") : this.#toolNames.get(callId),
      output: shortened(wordsIn(partsOf(given.content))),
      isError: Boolean(given.is_error) || given.status === "failed",
    };
    return create(NewMessageSchema, { peerId: this.#peers.assistant, tool: { result } });
  }
}

function object(given: unknown): Given {
  if (typeof given === "object" && given) return given as Given;
  throw new Error(`${given === null ? "null" : typeof given} stands where an object belongs`);
}

function text(given: Given, field: string): string {
  if (typeof given[field] === "string") return given[field];
  throw new Error(`it lacks the text field "${field}"`);
}

function partsOf(content: unknown): Given[] {
  const parts = typeof content === "string" ? [content] : (content ?? []);
  if (!Array.isArray(parts)) throw new Error("its content must be text or a list of parts");
  return parts.map((part) =>
    typeof part === "string" ? { type: "text", text: part } : object(part),
  );
}

/** Thinking, and the blocks of tools that the provider runs itself, are left out. */
function wordsIn(parts: Given[]): string {
  const words = parts.map((part) => {
    const type = text(part, "type");
    return TEXT_PARTS.includes(type)
      ? text(part, part.refusal ? "refusal" : "text")
      : ATTACHMENTS.get(type);
  });
  return words.filter(Boolean).join("\n\n");
}

function callsIn(turn: Given, parts: Given[]) {
  const listed = ((turn.tool_calls ?? []) as unknown[]).map(object);
  const calls: Given[] = [
    ...parts.filter((part) => part.type === "tool_use"),
    ...listed.map((call) => ({ ...object(call.custom ?? call.function), id: call.id })),
  ];
  return calls.map((call) => {
    const given = call.arguments ?? call.input ?? {};
    const written = typeof given === "string" ? given : JSON.stringify(given);
    return { id: text(call, "id"), name: text(call, "name"), arguments: written };
  });
}

/** A caller does not choose how much a tool prints, so that must not fail the whole write. */
function shortened(output: string): string {
  const over = output.length - MAX_OUTPUT_CHARS;
  if (over <= 0) return output;
  const note = `[${over.toLocaleString("en-US")} characters left out]`;
  return `${output.slice(0, MAX_OUTPUT_CHARS / 2)}\n${note}\n${output.slice(-MAX_OUTPUT_CHARS / 2)}`;
}
