/** Middleware that gives a model of Vercel's AI SDK memory of one user. */

import type { LanguageModelMiddleware } from "ai";
import { type MemoryOptions, TurnMemory } from "./turns.ts";

export type { MemoryOptions };

type Call = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0];
type Params = Call["params"];
type Part = { type: string; text?: string; providerExecuted?: boolean };

interface Turn {
  id: string;
  said: string;
  briefing: string;
  stored: boolean;
}

export function peerageMemory(options: MemoryOptions): LanguageModelMiddleware {
  const memory = new TurnMemory("ai-sdk", options);
  // The steps of a tool loop share one briefing, so that the provider can cache their prompt.
  let open: Turn | undefined;

  async function begin(params: Params): Promise<[Params, Turn?]> {
    const { prompt } = params;
    const at = prompt.findLastIndex((message) => message.role === "user");
    if (at < 0) return [params];
    const spoken = prompt.slice(0, at + 1).filter((message) => message.role !== "system");
    const conversation = spoken.map((message) => textOf(message.content, "\n\n"));
    const [id, said] = [await memory.turnId(conversation), conversation.at(-1) ?? ""];
    const goingOn = at < prompt.length - 1 && open?.id === id ? open : undefined;
    const turn = goingOn ?? { id, said, briefing: await memory.brief(said), stored: false };
    open = turn;
    if (!turn.briefing) return [params, turn];
    const briefed = prompt.toSpliced(at, 0, {
      role: "user",
      content: [{ type: "text", text: turn.briefing }],
    });
    return [{ ...params, prompt: briefed }, turn];
  }

  /** A run may end at a tool call, so the user's words do not wait for the last step. */
  async function end(turn: Turn | undefined, parts: Part[], reason: string): Promise<void> {
    if (!turn || reason === "error") return;
    if (!turn.stored) await memory.store(`${turn.id}:said`, turn.said, "");
    turn.stored = true;
    if (parts.some((part) => part.type === "tool-call" && !part.providerExecuted)) return;
    if (open === turn) open = undefined;
    await memory.store(`${turn.id}:reply`, "", textOf(parts, ""));
  }

  return {
    specificationVersion: "v4",

    async wrapGenerate({ model, params }) {
      const [briefed, turn] = await begin(params);
      const result = await model.doGenerate(briefed);
      await end(turn, result.content, result.finishReason.unified);
      return result;
    },

    async wrapStream({ model, params }) {
      const [briefed, turn] = await begin(params);
      const result = await model.doStream(briefed);
      const parts: Part[] = [];
      const stream = result.stream.pipeThrough(
        new TransformStream({
          async transform(part, controller) {
            if (part.type === "text-delta") parts.push({ type: "text", text: part.delta });
            if (part.type === "tool-call") parts.push(part);
            // Before the stream ends, since a serverless function may be stopped right after.
            if (part.type === "finish") await end(turn, parts, part.finishReason.unified);
            controller.enqueue(part);
          },
        }),
      );
      return { ...result, stream };
    },
  };
}

function textOf(parts: Part[], between: string): string {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join(between);
}
