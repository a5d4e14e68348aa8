import { randomBytes } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../../../packages/host/src/index.ts";
import { SEARCH_WORD, sampleTasks } from "../../corpus.ts";
import { scratchFolder } from "../../harness.ts";
import type { Case, Cases } from "../case.ts";
import { type Scene, TEXT } from "../scene.ts";

const CRITERIA = ["The tests pass", "The docs say so"];
const IMPORTED_TASKS = 10;

export const onSeededTask = { job: "task", input: (scene: Scene) => ({ id: scene.seededTask() }) } as const;

function onNewTask<Input>(fields: Parameters<Scene["newTask"]>[0], input: Input): Case<Input & { id: string }> {
  return { job: "task", input: async (scene) => ({ id: await scene.newTask(fields), ...input }) };
}

function onNewComment<Input>(input: Input): Case<Input & { id: string; entry: string }> {
  return {
    job: "task",
    async input(scene, { tasks }) {
      const id = scene.seededTask();
      return { id, entry: (await tasks.activity.add(id, { message: TEXT })).entry_id, ...input };
    },
  };
}

async function editedTask(scene: Scene, { tasks }: Client): Promise<string> {
  const id = await scene.newTask();
  await tasks.edit(id, { title: TEXT });
  return id;
}

async function submittedTask(scene: Scene, { tasks }: Client): Promise<string> {
  const id = await scene.claimedTask({ ai: "codex", certain: true });
  await tasks.submit(id);
  return id;
}

function taskWithFile(scene: Scene, { tasks }: Client): Promise<string> {
  return scene.once("task with a file", async () => {
    const id = scene.seededTask();
    await tasks.activity.add(id, { attach: { name: "trace.log", data: randomBytes(10_000) } });
    return id;
  });
}

/** These come first, while the project is exactly as it was seeded. */
export const readingCases: Cases = {
  "tasks.show": onSeededTask,
  "tasks.activity.list": onSeededTask,
  "tasks.dependencies.list": onSeededTask,
  "tasks.criteria.list": onSeededTask,
  "tasks.history": onSeededTask,
  "tasks.brief": onSeededTask,
  "tasks.list": { job: "rows" },
  "tasks.ready": { job: "rows" },
  "tasks.waves": { job: "rows" },
  "tasks.tree": { job: "rows" },
  "tasks.board": { job: "fixed", input: () => ({ limit: 20 }) },
  "tasks.search": { job: "project", input: () => ({ text: SEARCH_WORD }) },
  "tasks.stats": { job: "project" },
  "tasks.claims": { job: "fixed" },
  inbox: { job: "fixed" },
  "inbox.wait": { job: "fixed" },
  "inbox.read": onSeededTask,
  "inbox.snooze": onSeededTask,
  "tasks.follow": onSeededTask,
  "tasks.unfollow": onSeededTask,
  feed: { job: "fixed" },
  prime: { job: "fixed" },
  whoami: { job: "fixed" },
  sync: { job: "fixed" },
  "projects.health": { job: "fixed" },
  doctor: { job: "fixed" },
  verify: { job: "project" },
  "tasks.export": {
    job: "project",
    input: () => ({ output: join(scratchFolder(), "tasks.jsonl") }),
    after: (_scene, _client, { output }) => rmSync(output as string),
  },
};

export const writingCases: Cases = {
  "tasks.create": { job: "task", input: () => ({ title: TEXT }) },
  "tasks.edit": { job: "task", input: (scene) => ({ id: scene.seededTask(), addLabels: [scene.name("label")] }) },
  "tasks.start": onNewTask({}, {}),
  "tasks.done": onNewTask({}, {}),
  "tasks.cancel": onNewTask({}, {}),
  "tasks.skip": onNewTask({}, {}),
  "tasks.reopen": onNewTask({ status: "done" }, {}),
  "tasks.block": onNewTask({}, { reasonText: TEXT }),
  "tasks.unblock": {
    job: "task",
    async input(scene, { tasks }) {
      const id = await scene.newTask();
      await tasks.block(id, { reasonText: TEXT });
      return { id };
    },
  },
  "tasks.claim": {
    job: "task",
    // It takes the best ready task, so each turn adds one that comes first.
    input: (scene) => scene.newTask({ priority: "urgent" }).then(() => ({})),
  },
  "tasks.release": { job: "task", input: async (scene) => ({ id: await scene.claimedTask() }) },
  "tasks.submit": { job: "task", input: async (scene) => ({ id: await scene.claimedTask(), message: TEXT }) },
  "tasks.review": { job: "task", input: async (...call) => ({ id: await submittedTask(...call) }) },
  "tasks.approve": { job: "task", input: async (...call) => ({ id: await submittedTask(...call) }) },
  "tasks.queue": { job: "fixed" },
  "tasks.reject": { job: "task", input: async (...call) => ({ id: await submittedTask(...call), message: TEXT }) },
  "tasks.delete": { job: "task", input: async (scene) => ({ id: scene.keep(await scene.newTask()), confirm: true }) },
  "tasks.undelete": {
    job: "task",
    async input(scene) {
      const id = await scene.newTask();
      await (await scene.owner.client()).tasks.delete(id);
      return { id };
    },
  },
  "tasks.reorder": {
    job: "task",
    input: async (scene) => ({ id: await scene.newTask(), before: scene.seededTask() }),
  },
  "tasks.restore": { job: "task", input: async (...call) => ({ id: await editedTask(...call), toVersion: 1 }) },
  "tasks.undo": { job: "task", input: (...call) => editedTask(...call).then(() => ({})) },
  "tasks.activity.add": { job: "task", input: (scene) => ({ id: scene.seededTask(), message: TEXT }) },
  "tasks.activity.show": onNewComment({}),
  "tasks.activity.edit": onNewComment({ message: `${TEXT} Edited.` }),
  "tasks.activity.delete": onNewComment({}),
  "tasks.attachments.list": { job: "task", input: async (...call) => ({ id: await taskWithFile(...call) }) },
  "tasks.attachments.get": {
    job: "task",
    input: async (...call) => ({ id: await taskWithFile(...call), name: "trace.log", output: scratchFolder() }),
  },
  "tasks.dependencies.add": {
    job: "task",
    input: async (scene) => ({ id: await scene.newTask(), target: scene.seededTask() }),
  },
  "tasks.dependencies.remove": {
    job: "task",
    async input(scene) {
      const target = scene.seededTask();
      return { id: await scene.newTask({ dependsOn: target }), target };
    },
  },
  "tasks.criteria.add": onNewTask({}, { text: TEXT }),
  "tasks.criteria.edit": onNewTask({ criteria: CRITERIA }, { number: 1, text: TEXT }),
  "tasks.criteria.check": onNewTask({ criteria: CRITERIA }, { number: 1 }),
  "tasks.criteria.remove": onNewTask({ criteria: CRITERIA }, { number: 1 }),
  "tasks.criteria.uncheck": {
    job: "task",
    async input(scene, { tasks }) {
      const id = await scene.newTask({ criteria: CRITERIA });
      await tasks.criteria.check(id, 1);
      return { id, number: 1 };
    },
  },
  // A short file into a large project. The `import` suite times long ones.
  "tasks.import": {
    job: "fixed",
    input(scene) {
      const path = join(scratchFolder(), `${scene.name("tasks")}.csv`);
      const rows = sampleTasks(IMPORTED_TASKS).map(({ title }) => `${scene.name("row")},${title}`);
      writeFileSync(path, ["id,title", ...rows].join("\n"));
      return { path };
    },
  },
};
