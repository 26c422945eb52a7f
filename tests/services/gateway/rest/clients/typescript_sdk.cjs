// Drives @honcho-ai/sdk through every public method: `node typescript_sdk.cjs URL WORKSPACE`.
// It fails if the SDK has a method that it did not call.

const assert = require("node:assert/strict");
const { setTimeout: sleep } = require("node:timers/promises");
const sdk = require("@honcho-ai/sdk");

const [baseURL, workspaceId] = process.argv.slice(2);
const BEES = "I keep bees on the roof.";
const HOBBY = { type: "object", properties: { hobby: { type: "string" } }, required: ["hobby"] };

function watchPublicMethods(classes) {
  const uncalled = new Set();
  for (const kind of classes) {
    const members = Object.entries(Object.getOwnPropertyDescriptors(kind.prototype));
    for (const [name, { value: method }] of members) {
      if (typeof method !== "function" || /^(_|constructor$|toString$)/.test(name)) continue;
      const label = `${kind.name}.${name}`;
      uncalled.add(label);
      kind.prototype[name] = function (...args) {
        uncalled.delete(label);
        return method.apply(this, args);
      };
    }
  }
  return uncalled;
}

const ids = async (page) => (await (await page).toArray()).map((item) => item.id);

async function settle(client) {
  for (;;) {
    const status = await client.queueStatus();
    if (status.completedWorkUnits === status.totalWorkUnits) return;
    await sleep(50);
  }
}

async function settings(client) {
  for (const [target, configuration, read] of [
    [client, { reasoning: { enabled: true } }, (c) => c.reasoning.enabled === true],
    [await client.peer("quiet"), { observeMe: false }, (c) => c.observeMe === false],
    [await client.session("idle"), { dream: { enabled: false } }, (c) => c.dream.enabled === false],
  ]) {
    await target.setMetadata({ tags: ["é"] });
    await target.setConfiguration(configuration);
    await target.refresh();
    assert.deepEqual(await target.getMetadata(), { tags: ["é"] });
    assert(read(await target.getConfiguration()));
  }
  assert.deepEqual(await ids(client.peers({ filters: { metadata: { tags: ["é"] } } })), ["quiet"]);
  assert.deepEqual(await ids(client.sessions()), ["idle"]);
  assert.deepEqual((await client.workspaces({ filters: { id: workspaceId } })).items, [workspaceId]);
}

async function members(ada, bot, session) {
  await session.addPeers([ada, "guest"]);
  await session.removePeers("guest");
  assert.deepEqual((await session.peers()).map((peer) => peer.id), ["ada"]);
  await session.setPeers([ada, bot]);
  await session.setPeerConfiguration(bot, { observeOthers: true });
  assert.equal((await session.getPeerConfiguration(bot)).observeOthers, true);
  assert.deepEqual(await ids(ada.sessions()), [session.id]);
}

async function messages(client, ada, bot, session) {
  const createdAt = new Date("2024-05-01T12:00:00Z");
  const filler = [...Array(9).keys()].map((n) => bot.message(`Step ${n} of the inspection is done.`));
  const [first] = await session.addMessages([ada.message(BEES, { createdAt }), ...filler]);
  assert.deepEqual([first.content, new Date(first.createdAt)], [BEES, createdAt]);
  await session.updateMessage(first, { topic: "hobby" });
  assert.deepEqual((await session.getMessage(first.id)).metadata, { topic: "hobby" });
  const page = await session.messages({ size: 4 });
  assert.deepEqual([page.total, page.pages, page.get(0).id], [10, 3, first.id]);
  assert.equal((await page.getNextPage()).page, 2);
  assert.equal((await ids(page)).length, 10);
  for (const searcher of [client, ada, session]) {
    assert.equal((await searcher.search("bees on the roof"))[0].id, first.id);
  }
  const clone = await session.clone(first.id);
  assert.equal((await clone.messages()).total, 1);
  const note = new File(["The queen is marked blue."], "note.txt", { type: "text/plain" });
  const [uploaded] = await clone.uploadFile(note, bot, { metadata: { kind: "note" } });
  assert.deepEqual([uploaded.content, uploaded.metadata], [await note.text(), { kind: "note" }]);
  await clone.delete();
  assert(!(await ids(client.sessions())).includes(clone.id));
}

async function recall(ada, bot, session) {
  assert.equal((await session.queueStatus({ observer: bot })).pendingWorkUnits, 0);
  assert((await ada.representation({ searchQuery: "bees" })).includes(BEES));
  assert((await session.representation(bot, { target: ada })).includes(BEES));
  assert((await bot.context({ target: ada })).representation.includes(BEES));
  assert((await session.summaries()).shortSummary.content);
  const context = await session.context({ tokens: 4000, peerTarget: ada, sessions: [session, "idle"] });
  assert(context.peerRepresentation.includes(BEES));
  assert.equal(context.toOpenAI(bot).at(-1).role, "assistant");
  assert.equal(context.toAnthropic(bot).at(-1).role, "assistant");
  assert.deepEqual(await bot.setCard(["Name: Ada"], ada), ["Name: Ada"]);
  assert.deepEqual([(await bot.getCard(ada))[0], (await bot.card(ada))[0]], ["Name: Ada", "Name: Ada"]);
}

async function chat(asker) {
  assert.match(await asker.chat("What does Ada keep?", { reasoningLevel: "minimal" }), /bees/);
  assert.deepEqual(JSON.parse(await asker.chat("Bees?", { responseFormat: HOBBY })), { hobby: "bees" });
  const { evidence } = await asker.chat("Who keeps bees?", { includeEvidence: true });
  assert(evidence.conclusions.some((conclusion) => conclusion.content === BEES));
  const stream = await asker.chatStream("Who keeps bees?", { includeEvidence: true });
  assert.match(await stream.getFinalResponse(), /bees/);
  assert(stream.evidence.conclusions.length);
  assert.match((await (await asker.chatStream("Who keeps bees?")).toArray()).join(""), /bees/);
}

async function conclusions(client, ada, bot, session) {
  const view = bot.conclusionsOf(ada);
  const [made] = await view.create({ content: "Ada plays the oboe.", sessionId: session });
  assert.equal((await view.query("oboe", 1))[0].id, made.id);
  assert.match(await view.representation(), /oboe/);
  for (const source of [view, client.conclusions]) {
    assert.equal((await source.get(made.id)).content, made.content);
    assert.equal((await source.getMany([made.id]))[0].id, made.id);
    assert((await ids(source.list())).includes(made.id));
  }
  assert.deepEqual(await ids(view.derived(made.id)), []);
  await view.delete(made.id);
  await assert.rejects(view.get(made.id), sdk.NotFoundError);
}

async function scopes(client, ada, session) {
  await client.scope("home", { metadata: { private: true } });
  const scope = await client.getScope("home");
  assert.deepEqual([scope.metadata, await ids(client.scopes())], [{ private: true }, ["home"]]);
  await scope.addSessions([session]);
  assert.deepEqual(await ids(scope.sessions()), [session.id]);
  assert.equal((await scope.status()).backfillStatus[session.id].state, "completed");
  assert((await ada.representation({ scope })).includes(BEES));
  await scope.removeSession(session);
  assert.equal(await ada.representation({ scope }), "");
}

async function drive() {
  const client = new sdk.Honcho({ baseURL, workspaceId, apiKey: "local", maxRetries: 0 });
  await settings(client);
  const [ada, bot, session] = await Promise.all([
    client.peer("ada"),
    client.peer("bot"),
    client.session("talk", { configuration: { summary: { messagesPerShortSummary: 10 } } }),
  ]);
  await members(ada, bot, session);
  await messages(client, ada, bot, session);
  await settle(client);
  await recall(ada, bot, session);
  await chat(ada);
  await chat(client);
  await conclusions(client, ada, bot, session);
  await scopes(client, ada, session);
  await client.scheduleDream({ observer: bot, observed: ada });
  await assert.rejects(client.deleteWorkspace(workspaceId), sdk.ConflictError);
  for (const listed of await (await client.sessions()).toArray()) await listed.delete();
  await client.deleteWorkspace(workspaceId);
  assert.equal((await client.workspaces({ filters: { id: workspaceId } })).total, 0);
}

const WATCHED = "Honcho Peer Session Scope ConclusionsView WorkspaceConclusions SessionContext Page DialecticStreamResponse";
const uncalled = watchPublicMethods(WATCHED.split(" ").map((name) => sdk[name]));
const count = uncalled.size;
drive().then(() => {
  assert.deepEqual([...uncalled], []);
  console.log(`called all ${count} methods`);
});
