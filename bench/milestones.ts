import { openClient } from "../packages/host/src/index.ts";
import { sampleTasks } from "./corpus.ts";
import { type BenchOptions, EMPTY_NODE, milliseconds, newUserEnv, openmates, printTable, race } from "./harness.ts";
import { createIntents, writeIntents } from "./seed.ts";

const MILESTONES = 100;

/** Every task is in one of a hundred milestones, and has an estimate and metadata. One in two has been finished. */
export async function benchMilestones({ sizes, runs }: BenchOptions): Promise<void> {
  const rows: (string | number)[][] = [];
  for (const size of sizes) {
    const env = newUserEnv();
    const client = await openClient({ env });
    const ids: string[] = [];
    for (let n = 1; n <= MILESTONES; n++) ids.push((await client.milestones.create(`Sprint ${n}`)).milestone_id);
    await client.close();
    const tasks = createIntents(sampleTasks(size)).map((intent, n) => ({
      ...intent,
      card: { ...intent.card, milestone: ids[(n >> 1) % MILESTONES], estimate: 1 + (n % 5) },
      body: { metadata: { ticket: n } },
    }));
    const finished = tasks.filter((_, n) => n % 2).map(({ task }) => ({ type: "edit", task, status: "done" }) as const);
    await writeIntents(env, [...tasks, ...finished]);
    const sprint = (turn: number): string => `Sprint ${1 + (turn % (MILESTONES - 2))}`;
    const times = await race(runs, [
      () => EMPTY_NODE,
      () => openmates(env, "tasks", "show", "1"),
      (turn) =>
        openmates(
          env,
          "tasks",
          "edit",
          "1",
          "--milestone",
          `Sprint ${MILESTONES - (turn % 2)}`,
          "--estimate",
          String(turn),
        ),
      () => openmates(env, "milestones", "list"),
      () => openmates(env, "milestones", "show", "Sprint 50"),
      (turn) => openmates(env, "milestones", "close", sprint(turn), "--carry-to", `Sprint ${MILESTONES}`),
    ]);
    rows.push([size, ...times.map(milliseconds)]);
  }
  const headings = ["tasks", "node -e 0", "tasks show", "edit --milestone", "list", "show", "close --carry-to"];
  printTable("Milestones, in ms", headings, rows);
}
