/** Middleware that gives a model of Vercel's AI SDK memory of one user. */

import type { LanguageModelMiddleware } from "ai";
import type { BeginTurnResponse } from "./gen/index.ts";
import { type Exchange, type MemoryOptions, TurnMemory } from "./turns.ts";

export type { MemoryOptions };

type Params = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0]["params"];
type Part = { type: string; text?: string; providerExecuted?: boolean };
type Begun = BeginTurnResponse | undefined;

export function peerageMemory(options: MemoryOptions): LanguageModelMiddleware {
  const memory = new TurnMemory(options);
  // A lookup would find the attempt that is stored, which may be one that this run replaces.
  let open: { history: string; begun: Begun } | undefined;

  async function begin(params: Params): Promise<[Params, Begun?]> {
    const { prompt } = params;
    const at = prompt.findLastIndex((message) => message.role === "user");
    const earlier = exchanges(prompt);
    const said = earlier.pop()?.text;
    if (said === undefined) return [params];
    const [history, resumed] = [JSON.stringify([earlier, said]), at < prompt.length - 1];
    const known = resumed && open?.history === history ? open.begun : undefined;
    const begun = known ?? (await memory.begin(said, earlier, resumed));
    open = { history, begun };
    const text = await memory.brief(said, begun);
    if (!text) return [params, begun];
    const briefed = prompt.toSpliced(at, 0, { role: "user", content: [{ type: "text", text }] });
    return [{ ...params, prompt: briefed }, begun];
  }

  async function end(begun: Begun, parts: Part[], reason: string): Promise<void> {
    const goesOn = parts.some((part) => part.type === "tool-call" && !part.providerExecuted);
    if (!goesOn && reason !== "error") await memory.finish(begun, textOf(parts, ""));
  }

  return {
    specificationVersion: "v4",

    async wrapGenerate({ model, params }) {
      const [briefed, begun] = await begin(params);
      const result = await model.doGenerate(briefed);
      await end(begun, result.content, result.finishReason.unified);
      return result;
    },

    async wrapStream({ model, params }) {
      const [briefed, begun] = await begin(params);
      const result = await model.doStream(briefed);
      const parts: Part[] = [];
      const stream = result.stream.pipeThrough(
        new TransformStream({
          async transform(part, controller) {
            if (part.type === "text-delta") parts.push({ type: "text", text: part.delta });
            if (part.type === "tool-call") parts.push(part);
            // Before the stream ends, since a serverless function may be stopped right after.
            if (part.type === "finish") await end(begun, parts, part.finishReason.unified);
            controller.enqueue(part);
          },
        }),
      );
      return { ...result, stream };
    },
  };
}

function exchanges(prompt: Params["prompt"]): Exchange[] {
  const found: Exchange[] = [];
  for (const { role, content } of prompt) {
    const last = found.at(-1);
    if (role === "user") found.push({ text: textOf(content, "\n\n"), reply: "" });
    else if (role === "assistant" && last) last.reply = textOf(content, "");
  }
  return found;
}

function textOf(parts: Part[], between: string): string {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join(between);
}
