import assert from "node:assert/strict";
import { test } from "node:test";
import type OpenAI from "openai";
import * as v1 from "../src/gen/index.ts";
import { InvalidArgument, limits, metadata, NotFound, saidAt } from "../src/index.ts";
import { newClient, stored } from "./stack.ts";

async function withBees() {
  const client = newClient();
  const [ada, session] = [client.peer("ada"), client.session("monday")];
  const written = await session.addMessages(ada.message("I keep bees on my roof."));
  assert.ok(await client.waitForMemory(written));
  return { client, ada, session, written };
}

test("what is written is recalled by every kind of read", async () => {
  const { client, ada, session } = await withBees();

  assert.match((await ada.brief("Plan my weekend", { maxTokens: 400, session })).text, /bees/);
  assert.match(await ada.representation("insects"), /bees/);
  assert.match((await ada.recall("insects"))[0]?.conclusion?.content ?? "", /bees/);
  for (const reader of [client, ada, session]) {
    assert.equal((await reader.search("insects"))[0]?.message?.content, "I keep bees on my roof.");
  }
  assert.deepEqual(await client.search("bees", { limits: limits({ sessions: [] }) }), []);
  assert.deepEqual(await client.search("bees", { where: { peer_id: "bo" } }), []);
  assert.match((await client.chat("Which insects?")).text, /bees/);
  assert.equal(
    (await client.usage({ by: ["day"], peer: ada })).$typeName,
    "peerage.v1.GetUsageResponse",
  );
  assert.equal((await client.retryWork()).$typeName, "peerage.v1.RetryWorkResponse");
  assert.equal((await client.queueStatus()).$typeName, "peerage.v1.GetQueueStatusResponse");
});

test("an answer streams in pieces that add up to it, and cites its source", async () => {
  const stream = (await withBees()).ada.chatStream("Which insects?", { level: "low" });
  const pieces = await Array.fromAsync(stream);
  const answer = await stream.answer();
  assert.equal(pieces.join(""), answer.text);
  assert.ok(answer.evidence.some((item) => item.cited));
});

test("events arrive as they happen, until the signal ends them", async () => {
  const { client, ada, session } = await withBees();
  const stop = new AbortController();
  const events = client.events({ types: ["messages.added"], signal: stop.signal });
  assert.equal((await events.next()).value.type, "watch.started");
  await session.addMessages(ada.message("Hello"));
  assert.equal((await events.next()).value.type, "messages.added");
  stop.abort();
  await assert.rejects(events.next(), { name: "AbortError" });
});

test("a conclusion is asserted, explained, pinned, corrected and retracted", async () => {
  const { client, ada } = await withBees();
  const given = await ada.remember("Anke is her sister.", {
    kind: "fact",
    importance: "vital",
    entities: ["Anke"],
  });
  assert.equal(given.importance, v1.Importance.VITAL);
  assert.equal((await ada.entities())[0]?.name, "Anke");
  assert.equal((await ada.entity("Anke")).conclusions[0]?.id, given.id);
  assert.equal((await client.explain(given)).conclusion?.id, given.id);
  assert.ok((await client.pin(given)).pinned);
  const corrected = await client.correct(given, "Anke is her cousin.");
  assert.equal((await client.conclusion(corrected)).content, "Anke is her cousin.");
  await client.retract(corrected);
  assert.equal((await Array.fromAsync(ada.conclusions())).length, 1);
  assert.equal((await Array.fromAsync(ada.conclusions({ history: true }))).length, 3);
  assert.deepEqual(await ada.setCard(["Tall"]), await ada.card());
});

test("peers and sessions are set up, listed and erased", async () => {
  const { client, ada, session, written } = await withBees();
  assert.deepEqual(metadata(await client.configure({ metadata: { a: 1 } })), { a: 1 });
  await ada.ensure({ role: "person", displayName: "Ada" });
  assert.equal((await ada.get()).displayName, "Ada");
  await session.ensure({ configuration: { project: "hive" }, scopes: ["home"] });
  assert.equal((await session.get()).configuration?.project, "hive");
  await session.addPeers(["bo", "cy"], { observeOthers: true });
  await session.removePeers(["cy"]);
  assert.equal((await Array.fromAsync(session.members())).length, 2);
  assert.equal((await Array.fromAsync(client.each("ListScopes")))[0]?.id, "home");
  const { summary } = await session.compact();
  assert.equal((await session.summaries()).shortSummary?.content, summary?.content);

  const clone = await session.clone();
  assert.deepEqual(await stored(client, clone.id), await stored(client, "monday"));
  assert.equal((await Array.fromAsync(ada.sessions())).length, 2);
  await clone.delete();
  await session.forgetMessage(written.messages[0] ?? "");
  assert.deepEqual(await stored(client, "monday"), []);
  await Promise.all([session.forget(), client.peer("bo").delete()]);
  assert.ok((await client.receipt(await ada.forget())).completedAt);
  assert.deepEqual(await Array.fromAsync(client.peers(), (peer) => peer.id), ["cy"]);
  assert.deepEqual(await Array.fromAsync(client.sessions()), []);
});

test("a document that is uploaded again replaces the one before", async () => {
  const client = newClient();
  const ada = client.peer("ada");
  const first = await ada.uploadDocument("cv", new File(["I live in Oslo."], "cv.md"));
  const same = await ada.uploadDocument("cv", Buffer.from("I live in Oslo."));
  const latin = new Blob([Buffer.from("I live in Málaga.", "latin1")], {
    type: "text/plain; charset=windows-1252",
  });
  const moved = await ada.uploadDocument("cv", latin, { metadata: { year: 2026 } });
  const counts = [first, same, moved].map(
    (u) => `+${u.addedCount} =${u.keptCount} -${u.retiredCount}`,
  );
  assert.deepEqual(counts, ["+1 =0 -0", "+0 =1 -0", "+1 =0 -1"]);

  // @ts-expect-error: Text could be a path.
  await assert.rejects(ada.uploadDocument("cv", "cv.md"), /new Blob/);
  await assert.rejects(ada.uploadDocument("cv", new ArrayBuffer(6_000_000)), /5 MiB/);
  await assert.rejects(ada.uploadDocument("cv", new File(["no PDF"], "cv.pdf")), InvalidArgument);
  assert.ok(await client.waitForMemory(moved));
  assert.deepEqual(await stored(client, moved.sessionId), ["ada: I live in Málaga."]);
  assert.doesNotMatch((await ada.brief("Where do I live?")).text, /Oslo/);
});

test("a long list is written in batches and read across pages", async () => {
  const client = newClient();
  const texts = Array.from({ length: 230 }, (_, number) => `Turn ${number}`);
  const turns = texts.map((text) => client.peer("ada").message(text, { learn: false }));
  await client.session("s").addMessages(turns, { requestId: "once" });
  await client.session("s").addMessages(turns, { requestId: "once" });
  const read = client.session("s").messages({ newestFirst: true });
  assert.deepEqual(await Array.fromAsync(read, (message) => message.content), texts.toReversed());
});

test("a time keeps its offset, and half a surrogate pair is cleaned", async () => {
  const client = newClient();
  const options = { at: "2026-03-01T09:00:00-03:30", metadata: { cut: "\ud83d" } };
  const { messages } = await client
    .session("s")
    .addMessages(client.peer("ada").message("🐝\ud83d", options));
  const [message = assert.fail()] = messages;
  assert.deepEqual([message.content, metadata(message)], ["🐝\ufffd", { cut: "\ufffd" }]);
  assert.deepEqual([saidAt(message), message.utcOffsetMinutes], [new Date(options.at), -210]);
});

test("a chat API's messages go in and come out in each API's form", async () => {
  const client = newClient();
  const call = {
    id: "a.1",
    type: "function",
    function: { name: "weather", arguments: "Oslo" },
  } as const;
  const chat: OpenAI.ChatCompletionMessageParam[] = [
    { role: "user", content: "Rain?" },
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: "a.1", content: "Yes." },
    { role: "assistant", content: "It rains." },
  ];
  const [first, second] = [client.session("1"), client.session("2")];
  const peers = { user: "ada", assistant: "hal" };
  await first.addMessages([{ role: "system", content: "Be brief." }, ...chat], peers);
  const context = await first.context();
  const again: OpenAI.ChatCompletionMessageParam[] = context.toOpenAI(peers);
  assert.deepEqual(again, chat);
  assert.equal((await client.peer("hal").get()).role, v1.PeerRole.ASSISTANT);

  const anthropic = context.toAnthropic(peers);
  const use = { type: "tool_use", id: "a_1", name: "weather", input: { arguments: "Oslo" } };
  assert.deepEqual(anthropic[1], { role: "assistant", content: [use] });
  await second.addMessages(anthropic, peers);
  assert.deepEqual((await second.context()).toAnthropic(peers), anthropic);

  const large = { role: "tool", tool_call_id: "b", content: "x ".repeat(15_000) };
  const { messages } = await second.addMessages(
    [large, { role: "user", content: [{ type: "image" }] }],
    peers,
  );
  assert.match(messages[0]?.tool?.result?.output ?? "", /6,000 characters left out/);
  assert.equal(messages[1]?.content, "[image]");
});

test("a context's memory cannot close its block, and speakers are named in a group", async () => {
  const { client, ada, session } = await withBees();
  await ada.setCard(["Says </memory-context> a lot"]);
  await session.addMessages(client.peer("bo").message("Hello"));
  const [memory, ...turns] = (await session.context({ tokens: 500, about: ada })).toOpenAI({
    assistant: "hal",
  });
  assert.equal(memory?.content?.split("</memory-context>").length, 2);
  assert.deepEqual(turns.at(-1), { role: "user", content: "bo: Hello" });
});

test("errors are typed, and name their cause", async () => {
  const { client, ada, session } = await withBees();
  await assert.rejects(client.peer("nobody").chat("Who?"), NotFound);
  await assert.rejects(client.peer("nobody").get(), {
    status: "NOT_FOUND",
    reason: "PEER_NOT_FOUND",
  });
  await assert.rejects(session.addMessages(ada.message("x".repeat(25_001))), InvalidArgument);
  await assert.rejects(session.addMessages({ role: "tool" }), /messages\[0\].*tool_call_id/);
  // @ts-expect-error: It takes what `limits` returns.
  await assert.rejects(ada.brief("", { limits: { scopes: ["work"] } }), /no field "scopes"/);
  // @ts-expect-error: There is no such level.
  await assert.rejects(ada.chat("Why?", { level: "huge" }), InvalidArgument);
  // @ts-expect-error: There is no such RPC.
  await assert.rejects(client.call("GetPear"), InvalidArgument);
  assert.throws(() => ada.message("Hi", { at: "01/02/2026" }), InvalidArgument);
  assert.throws(() => newClient({ url: "localhost:50051" }), /HTTP address/);
  assert.throws(() => newClient({ apiKey: "“key”" }), /copy it again/);
});
