// The log keeps a time that a wrong clock put in the future. Until that time comes, its place in the log stands in.
import { isFuture } from "@openmates/protocol";
import type { Bucket, TaskSummary } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";

/** With more tasks than this in the future, it is likelier that this clock is behind. */
const MOST_MISDATED = 200;

/** The time of entry `seq` or, if that is in the future, of the entry before the clock went wrong. 0 if there is none. */
export async function believedTime(view: ProjectView, seq: number, now: number): Promise<number> {
  const timeOf = async (entry: number): Promise<number> => (entry > 0 && (await view.timeOf(entry))) || 0;
  let [sound, wrong] = [seq, seq + 1];
  for (let step = 1; isFuture(await timeOf(sound), now); step *= 2) [sound, wrong] = [sound - step, sound];
  while (wrong - sound > 1) {
    const middle = Math.floor((sound + wrong) / 2);
    if (isFuture(await timeOf(middle), now)) wrong = middle;
    else sound = middle;
  }
  return timeOf(sound);
}

/** Given tasks by their last change, latest first, it moves those that are dated in the future to their places. */
export async function placeMisdated(view: ProjectView, tasks: TaskSummary[], now: number): Promise<TaskSummary[]> {
  const misdated = tasks.filter(({ updatedAt }) => isFuture(updatedAt, now));
  if (misdated.length === 0 || misdated.length > MOST_MISDATED) return tasks;
  const times = new Map<TaskSummary, number>();
  for (const task of misdated) {
    const newest = await view.log.events(task.id, { reverse: true, limit: 1 }).next();
    times.set(task, await believedTime(view, newest.value?.at[0] ?? 0, now));
  }
  return tasks.toSorted((a, b) => (times.get(b) ?? b.updatedAt) - (times.get(a) ?? a.updatedAt));
}

/** A page of a closed bucket's tasks, latest change first. */
export async function latestClosed(
  view: ProjectView,
  bucket: Bucket,
  { limit, offset = 0, now }: { limit: number; offset?: number; now: number },
): Promise<TaskSummary[]> {
  const page = await view.index.latest(bucket, limit, offset);
  const [first] = offset > 0 ? await view.index.latest(bucket, 1) : page;
  if (!first || !isFuture(first.updatedAt, now)) return page;
  const enough = await view.index.latest(bucket, offset + limit + MOST_MISDATED);
  return (await placeMisdated(view, enough, now)).slice(offset, offset + limit);
}
