import assert from "node:assert/strict";
import { test } from "node:test";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import {
  generateText,
  isStepCount,
  type ModelMessage,
  streamText,
  tool,
  wrapLanguageModel,
} from "ai";
import { z } from "zod";
import { type MemoryOptions, peerageMemory } from "../src/ai.ts";
import type { Client } from "../src/index.ts";
import { newClient, serve, stored } from "./stack.ts";

const baseURL = process.env.MODEL_URL ?? assert.fail("Run these tests with `make test`.");
const [FACT, ASK] = ["I am allergic to peanuts.", "Book somewhere for dinner?"];
const ECHO = "I am allergic to peanuts, as we know.";
const tools = { weather: tool({ inputSchema: z.object({}), execute: async () => "Rain." }) };

/** The scripted model calls the tool once, and then repeats what was recalled. */
async function turn(
  run: typeof generateText | typeof streamText,
  prompt: string | ModelMessage[],
  options: Partial<MemoryOptions>,
  steps = 3,
) {
  const prompts: { role: string; content: string }[][] = [];
  const provider = createOpenAICompatible({
    name: "scripted",
    baseURL,
    fetch: (url, init) => {
      prompts.push(JSON.parse(String(init?.body)).messages);
      return fetch(url, init);
    },
  });
  const middleware = peerageMemory({
    user: "ada",
    timeoutMs: 60_000,
    onError: assert.ifError,
    ...options,
  });
  const model = wrapLanguageModel({ model: provider("scripted"), middleware });
  const given = {
    model,
    prompt,
    tools,
    stopWhen: isStepCount(steps),
    telemetry: { isEnabled: false },
  };
  return { text: await (await (run as typeof generateText)(given)).text, prompts };
}

for (const run of [generateText, streamText]) {
  test(`${run.name}: a fact reaches the next conversation once, and is not learned again`, async () => {
    const client = newClient();
    await turn(run, FACT, { client, session: "first" });
    await client.waitForMemory();
    const { text, prompts } = await turn(run, ASK, { client, session: "second" });
    await client.waitForMemory();

    const [beforeTool, afterTool] = prompts;
    assert.equal(text, ECHO);
    assert.equal(JSON.stringify(afterTool).match(/peanuts/g)?.length, 1);
    assert.deepEqual(afterTool?.slice(0, 2), beforeTool);
    assert.match(beforeTool?.[0]?.content ?? "", /^<memory-context>/);
    assert.deepEqual(await stored(client, "second"), [`ada: ${ASK}`, `assistant: ${ECHO}`]);
    const sources = await Array.fromAsync(client.peer("ada").conclusions(), (c) =>
      c.sources.map((s) => s.sessionId),
    );
    assert.deepEqual(sources, [["first"]]);
    assert.deepEqual(await Array.fromAsync(client.peer("assistant").conclusions()), []);
    assert.equal((await turn(run, ASK, { client, user: "bo" })).text, "Noted.");
  });

  test(`${run.name}: the model answers when memory fails or hangs`, async (t) => {
    const failing = await serve(t, (_, response) => response.destroy());
    for (const url of [failing, await serve(t, () => {})]) {
      const errors: string[] = [];
      const onError = (error: Error) => errors.push(error.message);
      const { text } = await turn(run, FACT, {
        client: newClient({ url }),
        timeoutMs: 50,
        onError,
      });
      assert.equal(text, "Noted.");
      assert.match(errors.join(), /may not be stored.*Nothing is recalled/);
    }
  });
}

async function chats(client: Client): Promise<string[][]> {
  return Array.fromAsync(client.sessions(), (session) => stored(client, session.id));
}

for (const conversation of [undefined, "chat-1"]) {
  test(`history is stored once, and an edited turn is retired (id: ${conversation})`, async () => {
    const client = newClient();
    const opening: ModelMessage[] = [
      { role: "user", content: ASK },
      { role: "assistant", content: "Noted." },
    ];
    await turn(generateText, ASK, { client, conversation });
    for (const content of [FACT, "I eat anything.", "I eat anything."]) {
      const history: ModelMessage[] = [...opening, { role: "user", content }];
      assert.equal((await turn(generateText, history, { client, conversation })).text, "Noted.");
      await client.waitForMemory();
    }
    const said = [ASK, "I eat anything."].flatMap((text) => [`ada: ${text}`, "assistant: Noted."]);
    assert.deepEqual(await chats(client), [said]);
  });
}

test("a tool loop that goes on in another request is one turn", async () => {
  const client = newClient();
  await turn(generateText, ASK, { client }, 1);
  const call = { toolCallId: "1", toolName: "weather" };
  const output = { type: "text", value: "Rain." } as const;
  const history: ModelMessage[] = [
    { role: "user", content: ASK },
    { role: "assistant", content: [{ type: "tool-call", ...call, input: {} }] },
    { role: "tool", content: [{ type: "tool-result", ...call, output }] },
  ];
  await turn(generateText, history, { client });
  assert.deepEqual(await chats(client), [[`ada: ${ASK}`, "assistant: Noted."]]);
});
