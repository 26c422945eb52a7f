// Writes and recalls from Node, with nothing of Peerage but its protos: npm install && npm start
const { randomUUID } = require("node:crypto");
const path = require("node:path");
const { promisify } = require("node:util");
const grpc = require("@grpc/grpc-js");
const loader = require("@grpc/proto-loader");

const address = process.env.PEERAGE_URL ?? "127.0.0.1:50051";
const workspaceId = process.env.PEERAGE_WORKSPACE ?? "default";
const headers = new grpc.Metadata();
if (process.env.PEERAGE_API_KEY) {
  headers.set("authorization", `Bearer ${process.env.PEERAGE_API_KEY}`);
}

const protos = ["messages", "queue", "dialectic"].map((name) => `peerage/v1/${name}.proto`);
const includeDirs = [path.join(__dirname, "../../protos")];
const definition = loader.loadSync(protos, { includeDirs, defaults: true, oneofs: true });
const { v1 } = grpc.loadPackageDefinition(definition).peerage;

const open = (Service) => new Service(address, grpc.credentials.createInsecure());
const call = (client, method, request) =>
  promisify(client[method]).call(client, { workspaceId, ...request }, headers);

async function main() {
  const { writeToken } = await call(open(v1.MessageService), "AddMessages", {
    sessionId: "node",
    messages: [{ peerId: "grace", content: "I sail a small wooden boat on weekends." }],
    requestId: randomUUID(), // Send the same id on a retry, and the write counts once.
  });
  await call(open(v1.QueueService), "WaitForMemory", { writeToken });

  const question = { workspaceId, observerId: "grace", query: "What does she do for fun?" };
  for await (const reply of open(v1.DialecticService).Chat(question, headers)) {
    if (reply.step === "delta") process.stdout.write(reply.delta);
    if (reply.step !== "answer") continue;
    console.log();
    for (const item of reply.answer.evidence.filter((item) => item.cited)) {
      const words = item.message?.content ?? item.conclusion.sources[0]?.quote;
      console.log(`source [${item.number}]: ${words ?? item.conclusion.content}`);
    }
  }
}

main().catch((error) => {
  console.error(error.metadata?.get("peerage-reason")[0] ?? "ERROR", error.details ?? error);
  process.exitCode = 1;
});
