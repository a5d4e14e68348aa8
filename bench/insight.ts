import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { openSession } from "../packages/host/src/session/open.ts";
import { sampleTasks } from "./corpus.ts";
import {
  type BenchOptions,
  EMPTY_NODE,
  type Env,
  milliseconds,
  newUserEnv,
  openmates,
  printTable,
  race,
  run,
  scratchFolder,
} from "./harness.ts";
import { seedTasks, writeIntents } from "./seed.ts";

const MOST_RUNS = 10_000;

/** One ended run for each task. */
async function seedRuns(env: Env): Promise<void> {
  const session = await openSession({ env });
  const project = await session.project();
  const buckets = ["backlog", "todo", "waiting", "in_progress", "blocked", "awaiting_approval", "done"] as const;
  const tasks = await project.read((view) => view.index.select({ buckets: [...buckets] }));
  const records = tasks.map(({ id }, n) => ({
    type: "record" as const,
    kind: "run",
    id: `${id}-1`,
    value: {
      computer: session.device.id,
      trigger: "sent",
      agent: n % 2 ? "codex" : "claude_code",
      skill: n % 3 ? null : "fix-bug",
      state: n % 5 ? "succeeded" : "failed",
      startedAt: 1,
      seconds: n % 900,
      tokens: 1000 + n,
    },
  }));
  await session.close();
  await writeIntents(env, records);
}

export async function benchInsight({ sizes, runs }: BenchOptions): Promise<void> {
  const plan = join(scratchFolder(), "plan.json");
  const subtasks = Array.from({ length: 50 }, (_, n) => ({ title: `Part ${n + 1}`, after: n > 4 ? [n - 4] : [] }));
  writeFileSync(plan, JSON.stringify(subtasks));
  const rows: (string | number)[][] = [];
  for (const size of sizes.filter((size) => size <= MOST_RUNS)) {
    const env = newUserEnv();
    await seedTasks(env, sampleTasks(size));
    await seedRuns(env);
    const { total } = JSON.parse(run(openmates(env, "runs", "insight", "--json")).stdout.toString());
    for (let turn = 0; turn <= runs; turn++) run(openmates(env, "tasks", "create", "Large"));
    const times = await race(runs, [
      () => EMPTY_NODE,
      () => openmates(env, "runs", "insight"),
      (turn) => openmates(env, "tasks", "split", String(size + turn + 1), "--file", plan),
    ]);
    rows.push([total.runs, ...times.map(milliseconds)]);
  }
  printTable("Insight and splitting, in ms", ["runs", "node -e 0", "runs insight", "split into 50, from a file"], rows);
}
