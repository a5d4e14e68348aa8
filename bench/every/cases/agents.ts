import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../../../packages/host/src/index.ts";
import { scratchFolder } from "../../harness.ts";
import type { Cases, NoInput } from "../case.ts";
import { startModelServer } from "../model-server.mjs";
import { type Scene, TEXT } from "../scene.ts";

const CUSTOM_AGENT = { agent: "command", command: ["git", "--version"] };

/** A Claude Code thread is known by its transcript. */
function newThread({ owner }: Scene): string {
  const [thread, folder] = [randomUUID(), join(owner.env.HOME as string, ".claude", "projects", "bench")];
  mkdirSync(folder, { recursive: true });
  const line = { type: "user", cwd: owner.cwd, message: { content: TEXT } };
  writeFileSync(join(folder, `${thread}.jsonl`), JSON.stringify(line));
  return thread;
}

async function linkedTask(scene: Scene, { tasks }: Client): Promise<{ id: string }> {
  const id = await scene.newTask();
  await tasks.connect(id, { agent: "claude-code", thread: newThread(scene) });
  return { id };
}

function endpoint(scene: Scene): Promise<{ url: string; model: string }> {
  return scene.once("model", async () => {
    const { url, close } = await startModelServer();
    scene.atEnd(close);
    return { url, model: "scripted" };
  });
}

async function withAssistant(scene: Scene, { assistant }: Client): Promise<NoInput> {
  await assistant.configure(await endpoint(scene));
  return {};
}

async function keptChat(scene: Scene, client: Client): Promise<{ id: string }> {
  await withAssistant(scene, client);
  return { id: (await client.chats.send("What is next?")).chat_id };
}

const chatMessage = (scene: Scene, client: Client): Promise<{ message: string }> =>
  withAssistant(scene, client).then(() => ({ message: "What is next?" }));

export const agentCases: Cases = {
  "tasks.connect": {
    job: "task",
    input: async (scene) => ({ id: await scene.newTask(), agent: "claude-code", thread: newThread(scene) }),
  },
  "tasks.connection": { job: "task", input: linkedTask },
  "tasks.disconnect": { job: "task", input: linkedTask },
  "tasks.split": {
    job: "fixed",
    input: async (scene) => ({ id: await scene.newTask(), subtasks: [{ title: TEXT }, { title: TEXT, after: [1] }] }),
    command({ id, subtasks }) {
      const file = join(scratchFolder(), "plan.json");
      writeFileSync(file, JSON.stringify(subtasks));
      return { id, file };
    },
  },
  "splits.list": {
    job: "fixed",
    async input(scene, { tasks }) {
      await tasks.split(await scene.newTask(), { subtasks: [{ title: TEXT }, { title: TEXT }] });
      return {};
    },
  },
  setup: {
    job: "fixed",
    input: () => ({ agent: "claude-code", yes: true }),
    after: (_, client) => client.setup("claude-code", { yes: true, remove: true }),
  },
  "projects.recording": {
    job: "fixed",
    input: () => ({ choice: "always" }),
    after: (_, { projects }) => projects.recording("forget"),
  },
  "agents.list": { job: "fixed" },
  "agents.configure": { job: "fixed", input: () => CUSTOM_AGENT },
  "agents.remove": {
    job: "fixed",
    input: (_, { agents }) => agents.configure("command", CUSTOM_AGENT).then(() => ({ agent: "command" })),
  },
  // No key is set, and nothing is sent to the service.
  "agents.enable": {
    job: "fixed",
    input: () => ({ agent: "cursor-cloud" }),
    after: (_, { agents }) => agents.disable("cursor-cloud"),
  },
  "agents.disable": {
    job: "fixed",
    input: (_, { agents }) => agents.enable("cursor-cloud").then(() => ({ agent: "cursor-cloud" })),
  },
  "assistant.configure": { job: "fixed", input: endpoint },
  "assistant.show": { job: "fixed", input: withAssistant },
  chat: { job: "fixed", input: chatMessage },
  "chats.send": { job: "fixed", input: chatMessage },
  "chats.list": { job: "fixed", input: (...call) => keptChat(...call).then(() => ({})) },
  "chats.show": { job: "fixed", input: keptChat },
  "chats.stop": { job: "fixed", input: keptChat },
  "chats.delete": { job: "fixed", input: keptChat },
  "assistant.remove": { job: "fixed", input: withAssistant },
};
