/** Turns stored messages into the messages of OpenAI's and Anthropic's chat APIs. */

import type {
  Message,
  ToolActivity_Call,
  ToolActivity_Result,
} from "./gen/peerage/v1/messages_pb.ts";

/** Both APIs refuse a call without its result, and a result without its call. */
export interface ChatTurn {
  role: "user" | "assistant";
  text: string;
  answered: { call: ToolActivity_Call; result: ToolActivity_Result }[];
}

type OpenAICall = { id: string; type: "function"; function: { name: string; arguments: string } };
export type OpenAIMessage =
  | { role: "user"; content: string }
  | { role: "assistant"; content: string | null; tool_calls?: OpenAICall[] }
  | { role: "tool"; tool_call_id: string; content: string };

type AnthropicBlock =
  | { type: "text"; text: string }
  | { type: "tool_use"; id: string; name: string; input: object }
  | { type: "tool_result"; tool_use_id: string; content: string; is_error?: true };
export type AnthropicMessage = { role: "user" | "assistant"; content: string | AnthropicBlock[] };

const FIRST_TURN = "(The conversation so far follows.)";

/** Of another peer's tool activity only its words are kept: a user turn cannot hold the rest. */
export function chatTurns(messages: Message[], assistant: string, named: boolean): ChatTurn[] {
  const turns: ChatTurn[] = [];
  // Read backwards, so that each call takes the first result after it. Some models reuse ids.
  const results = new Map<string, ToolActivity_Result>();
  for (const { tool, content, peerId } of messages.toReversed()) {
    if (tool?.result) {
      results.set(tool.result.callId, tool.result);
      continue;
    }
    const answered = (tool?.calls ?? []).flatMap((call) => {
      const result = results.get(call.id);
      results.delete(call.id);
      return result ? [{ call, result }] : [];
    });
    const text = tool ? tool.text : content;
    if (peerId === assistant) {
      if (text || answered.length || !tool) turns.push({ role: "assistant", text, answered });
    } else if (text || !tool) {
      turns.push({ role: "user", text: named ? `${peerId}: ${text}` : text, answered: [] });
    }
  }
  return turns.reverse();
}

export function forOpenAI(turns: ChatTurn[]): OpenAIMessage[] {
  return turns.flatMap(({ role, text, answered }): OpenAIMessage[] => {
    if (!answered.length) return [{ role, content: text }];
    const calls = answered.map(
      ({ call }): OpenAICall => ({
        id: call.id,
        type: "function",
        function: { name: call.name, arguments: call.arguments || "{}" },
      }),
    );
    const results = answered.map(
      ({ call, result }): OpenAIMessage => ({
        role: "tool",
        tool_call_id: call.id,
        content: result.output,
      }),
    );
    return [{ role: "assistant", content: text || null, tool_calls: calls }, ...results];
  });
}

/** The Messages API takes no blank text, and starts with the user. */
export function forAnthropic(turns: ChatTurn[]): AnthropicMessage[] {
  const ids = new Set<string>();
  const messages = turns.flatMap((turn) => {
    if (turn.answered.length) return anthropicExchange(turn, ids);
    return turn.text.trim() ? [{ role: turn.role, content: turn.text }] : [];
  });
  if (messages[0]?.role === "assistant") messages.unshift({ role: "user", content: FIRST_TURN });
  return messages;
}

function anthropicExchange(turn: ChatTurn, ids: Set<string>): AnthropicMessage[] {
  const asked: AnthropicBlock[] = turn.text.trim() ? [{ type: "text", text: turn.text }] : [];
  const answers: AnthropicBlock[] = [];
  for (const { call, result } of turn.answered) {
    const id = anthropicId(call.id, ids);
    asked.push({ type: "tool_use", id, name: call.name, input: inputOf(call) });
    // An error may not be empty.
    const failed = result.isError && { is_error: true as const, content: result.output || "Error" };
    answers.push({ type: "tool_result", tool_use_id: id, content: result.output, ...failed });
  }
  return [
    { role: "assistant", content: asked },
    { role: "user", content: answers },
  ];
}

/** An id there is unique in the request, and made of letters, digits, "_" and "-". */
function anthropicId(given: string, used: Set<string>): string {
  let id = given.replace(/[^\w-]/gu, "_");
  while (used.has(id)) id += `_${used.size}`;
  used.add(id);
  return id;
}

/** It must be an object, whatever the model wrote. */
function inputOf(call: ToolActivity_Call): object {
  try {
    const parsed = JSON.parse(call.arguments || "{}");
    if (parsed && typeof parsed === "object" && !Array.isArray(parsed)) return parsed;
  } catch {
    // It is wrapped below.
  }
  return { arguments: call.arguments };
}
