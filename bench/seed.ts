import { randomUUID } from "node:crypto";
import { type Intent, openSession } from "../packages/host/src/index.ts";
import type { SampleTask } from "./corpus.ts";
import type { Env } from "./harness.ts";

/** Writes intents to a user's default project, `perCommit` at a time. */
export async function writeIntents(env: Env, intents: Intent[], perCommit = 1000, now?: () => number): Promise<void> {
  const session = await openSession({ env, now });
  const project = await session.project();
  for (let start = 0; start < intents.length; start += perCommit) {
    await project.write({ plan: async () => intents.slice(start, start + perCommit), result: async () => {} });
  }
  await session.close();
}

export function createIntents(tasks: SampleTask[]): Extract<Intent, { type: "create" }>[] {
  const ids = tasks.map(() => randomUUID());
  return tasks.map(({ description, dependsOn, ...card }, index) => ({
    type: "create",
    task: ids[index] as string,
    status: "todo",
    assignee: null,
    description,
    card: { ...card, dependsOn: dependsOn === undefined ? [] : [ids[dependsOn] as string] },
  }));
}

export function seedTasks(env: Env, tasks: SampleTask[]): Promise<void> {
  return writeIntents(env, createIntents(tasks));
}
