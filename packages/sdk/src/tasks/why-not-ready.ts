import { type Advice, suggest } from "@openmates/protocol";
import type { ProjectView } from "../replica/view.ts";
import { cycleText } from "./graph.ts";
import { quietSince } from "./quiet.ts";
import { nameOf } from "./resolve.ts";
import { groupInWaves, openTasks } from "./waves.ts";

/** Agents ask often when nothing is ready, so with more tasks than this the answer does not look for cycles. */
const CYCLE_SEARCH_TASKS = 2000;

/** Sentences on what holds the open work up, for when nothing is ready. */
export async function whyNotReady(view: ProjectView, now: number): Promise<Advice & { reasons: string[] }> {
  const { index } = view;
  const [unheld, waiting] = [await index.count("todo"), await index.count("waiting")];
  const reasons: string[] = [];
  if (unheld) reasons.push(`Held for a start time, assigned to others or filtered out: ${unheld}.`);
  if (waiting) reasons.push(`Waiting for other tasks: ${waiting}.`);
  if (waiting && unheld + waiting <= CYCLE_SEARCH_TASKS) {
    for (const cycle of groupInWaves(await openTasks(view)).cycles.slice(0, 3)) {
      reasons.push(`These wait for each other: ${cycleText(cycle.map((task) => nameOf(view, task)))}.`);
    }
  }
  let quiet = 0;
  for (const task of await index.select({ buckets: ["in_progress"] })) if (await quietSince(view, task, now)) quiet++;
  if (quiet) reasons.push(`Claims that have gone quiet: ${quiet}.`);
  if (quiet) return { reasons, ...suggest("To see the quiet claims", "tasks.claims", { quiet: true }) };
  return { reasons, ...(waiting > 0 && suggest("To see what waits for what", "tasks.waves")) };
}
