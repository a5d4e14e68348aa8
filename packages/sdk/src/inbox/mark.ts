import { fail, HELD, type Head, retryWith } from "@openmates/protocol";
import type { RelatedTask } from "../model/task.ts";
import type { Context } from "../project/context.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { presentEach } from "../tasks/present.ts";
import { resolveTasks } from "../tasks/resolve.ts";
import { parseInstant } from "../tasks/when.ts";
import { ignoring } from "../util/ignoring.ts";
import { isFollowing } from "./following.ts";
import { EVERY_TASK, type Marks, type Moment, marksOf, momentAt, setMarks } from "./marks.ts";
import { tellRelay } from "./relay-marks.ts";
import { shareMarks } from "./share-marks.ts";

/** The tasks that were marked. */
export interface MarkedTasks {
  /** Empty when a whole inbox was marked as read. */
  tasks: RelatedTask[];
  /** For a snooze: when they come back, in Unix seconds. */
  until?: number;
}

const DAY = 86_400;
/** Keeps `show` quick on a task with a very long discussion. */
const MOST_EVENTS = 50;

/** A forecast's entries are not in the log yet. */
async function confirmedHead(view: ProjectView): Promise<Head> {
  const seq = view.pending?.seq ?? (await view.head()).seq;
  return { seq, hash: (await view.log.hashAt(seq)) as string };
}

/** With no sync, so that nothing is marked that this device has not been able to show. */
async function mark(context: Context, ids: string | string[], marks: (moment: Moment) => Marks): Promise<MarkedTasks> {
  const project = await context.project();
  const find = async (view: ProjectView) => ({
    tasks: presentEach(view, await resolveTasks(view, ids)),
    head: await confirmedHead(view),
  });
  const { tasks, head } = await project.readLocal(find).catch(() => project.read(find));
  const moment = momentAt(head, context.session.now());
  const [marked, made] = [tasks.map(({ task_id }) => task_id), marks(moment)];
  await setMarks(project, marked, made);
  await Promise.all([shareMarks(context.session), (made.snoozed || made.follows) && tellRelay(project, marked)]);
  return { tasks };
}

export async function markRead(
  { id, all, project }: { id?: string | string[]; all?: boolean; project?: string },
  context: Context,
): Promise<MarkedTasks> {
  if (id !== undefined && all) fail("USAGE", "Give either id or all.", { field: "all" });
  if (id !== undefined) return mark(context, id, (read) => ({ read }));
  if (!all) fail("USAGE", "id is required.", { field: "id", ...retryWith("To mark everything", { all: true }) });
  const { session } = context;
  for (const one of project === undefined ? await session.projects() : [await context.project()])
    await setMarks(one, [EVERY_TASK], { read: momentAt(await one.head(), session.now()) });
  await shareMarks(session);
  return { tasks: [] };
}

export async function snooze(
  { id, until: typed }: { id: string | string[]; until?: string | number },
  context: Context,
): Promise<MarkedTasks> {
  const now = context.session.now();
  const until = typed === undefined ? now + DAY : await parseInstant(typed, now);
  if (until < now) fail("USAGE", "until is in the past.", { field: "until" });
  return { ...(await mark(context, id, (moment) => ({ snoozed: { ...moment, until } }))), until };
}

export async function setFollowing(id: string | string[], on: boolean, context: Context): Promise<MarkedTasks> {
  // What others have done up to now is then no news.
  await (await context.project()).read(async () => {});
  return mark(context, id, (moment) => ({ follows: { ...moment, on }, ...(!on && { read: moment }) }));
}

/** A person has been shown a task as of `head`. It leaves no mark on one that cannot be in their inbox. */
export async function noteOpened(project: Project, task: string, head: Head): Promise<void> {
  const mayBeListed = await project.readLocal(async (view) => {
    const { status = "todo", card } = (await view.task(task)) ?? {};
    if ([...HELD, "failed"].includes(status) || card?.due !== undefined) return true;
    return !!(await marksOf(view, task)).snoozed || isFollowing(view, task, MOST_EVENTS);
  });
  if (!mayBeListed) return;
  const read = momentAt(head, project.session.now());
  await setMarks(project, [task], { read }).then(
    () => shareMarks(project.session),
    ignoring("STORAGE_ERROR", "LOCK_TIMEOUT"),
  );
}
