// Chats through the proxy with OpenAI's client for Node. It is run from sdk/typescript.
import OpenAI from "openai";

const { PROXY_URL, PROXY_KEY, WORKSPACE } = process.env;
const client = new OpenAI({ baseURL: `${PROXY_URL}/v1`, apiKey: PROXY_KEY, maxRetries: 0 });

async function say(user, messages, content) {
  messages.push({ role: "user", content });
  const stream = client.chat.completions.stream({ model: "m", user, messages });
  messages.push(await stream.finalMessage());
}

async function rpc(method, body) {
  const reply = await fetch(`${PROXY_URL}/peerage.v1.${method}`, {
    method: "POST",
    headers: { authorization: `Bearer ${PROXY_KEY}`, "content-type": "application/json" },
    body: JSON.stringify({ workspaceId: WORKSPACE, ...body }),
  });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

// Two users who both open with "hi".
const [ada, bob] = [[], []];
await say("ada", ada, "hi");
await say("bob", bob, "hi");
await say("bob", bob, "I keep bees.");

// A regenerated reply, then an edited turn.
await say("ada", ada, "I live in Oslo.");
ada.length = 2;
await say("ada", ada, "I live in Oslo.");
ada.length = 2;
await say("ada", ada, "I live in Bergen.");

// A forgotten turn, which every later request sends again.
await say("ada", ada, "I hid a spare key in Samarkandia.");
const { hits } = await rpc("ContextService/SearchMessages", { query: "Samarkandia" });
const { erasure } = await rpc("ErasureService/Forget", { messageId: hits[0].message.id });
await rpc("ErasureService/GetErasure", { erasureId: erasure.id, wait: true });
await say("ada", ada, "I play the cello.");

// A tool loop, run by the client's own helper.
const weather = { name: "weather", description: "", parameters: {}, function: () => "Sunny." };
await client.chat.completions
  .runTools({
    model: "m",
    user: "cy",
    stream: true,
    messages: [{ role: "user", content: "How is the weather?" }],
    tools: [{ type: "function", function: weather }],
  })
  .finalContent();

// A client that hangs up.
const messages = [{ role: "user", content: "Tell me an endless story." }];
for await (const _ of await client.chat.completions.create({ model: "m", user: "di", messages, stream: true })) {
  break;
}

// The next conversation.
await rpc("QueueService/WaitForMemory", { timeoutSeconds: 60 });
await say("ada", [], "Where do I live, do you think?");
