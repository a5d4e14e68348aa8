import {
  type ActiveAi,
  assignedAccount,
  assignedAi,
  type Bucket,
  type Context,
  fieldAuthors,
  type LogEvent,
  nameOf,
  type ProjectView,
  readySelection,
  type Status,
  shorten,
  type TaskSummary,
} from "@openmates/sdk";
import { newsOf, type Quote, writtenBy } from "./quotes.ts";

/** A task as an agent's briefing names it. */
export interface PrimedTask {
  /** Its UUID. */
  task_id: string;
  /** What to call it: its short id, once it has one. */
  name: string;
  /** Its title, cut to 200 characters. */
  title: string;
  /** Who wrote the title. Null if only the user did. */
  written_by: string | null;
  /** Its status. */
  status: Status;
}

/** A task that the reader has claimed or is assigned, with its news. */
export interface OwnTask extends PrimedTask {
  /** Another thread claimed it, and may still be at work. */
  other_thread: boolean;
  /** Why the work was sent back, if it was. */
  rejection: Quote | null;
  /** What others have said since the reader last wrote on it. */
  answers: Quote[];
}

/** What an agent needs to know when it starts. */
export interface Priming {
  /** The project's name. */
  project: string;
  /** Null when a person asked for their own. */
  agent: ActiveAi | null;
  /** The reader's own tasks. Those that were sent back come first. */
  tasks: OwnTask[];
  /** The first unassigned tasks that are ready to claim. */
  ready: PrimedTask[];
  /** False if there are more tasks, or more ready ones. */
  complete: boolean;
}

/** The agent, or the person, whom the briefing is for. */
interface Recipient {
  account: string;
  ai: ActiveAi | undefined;
  thread: string | undefined;
}

const MOST_TASKS = 10;
const MOST_READY = 5;
const MOST_ANSWERS = 3;
const MESSAGE_CHARACTERS = 1500;
const TITLE_CHARACTERS = 200;
/** How many tasks are searched for rejections and answers, so that the ones with news are the ones shown. */
const MOST_SEARCHED = 40;
const BUCKETS: Bucket[] = ["in_progress", "blocked", "todo", "awaiting_approval"];

function isInThread({ card }: TaskSummary, { thread }: Recipient): boolean {
  return thread !== undefined && (card.claimThread === thread || card.link?.id === thread);
}

function isTheirs(task: TaskSummary, reader: Recipient): boolean {
  const { account, ai } = reader;
  if (task.claim)
    return (
      task.claim.account === account &&
      (task.claim.ai === (ai ?? null) || isInThread(task, reader) || (!!ai && assignedAi(task.assignee) === ai))
    );
  return (
    isInThread(task, reader) || (ai ? assignedAi(task.assignee) === ai : assignedAccount(task.assignee) === account)
  );
}

async function findTheirs(
  view: ProjectView,
  reader: Recipient,
  isDue: (task: TaskSummary) => boolean,
): Promise<TaskSummary[]> {
  const holders = [reader.ai ?? reader.account, reader.thread ?? []].flat();
  const found = new Map<string, TaskSummary>();
  for (const bucket of BUCKETS) {
    // Each holder's todo tasks are a list of their own, and each list gets a look.
    for (const some of bucket === "todo" ? holders.map((holder) => [holder]) : [holders]) {
      for await (const batch of view.heldBy(bucket, some)) {
        for (const task of batch) if (isTheirs(task, reader) && isDue(task)) found.set(task.id, task);
        if (found.size >= MOST_SEARCHED && bucket !== "in_progress") break;
      }
    }
  }
  // A rejection or an unblocking changes the task, so recent ones are the likeliest to have news.
  const rank = (task: TaskSummary): number => (isInThread(task, reader) ? -1 : BUCKETS.indexOf(task.status));
  const recency = (task: TaskSummary): number => (task.version > 1 ? task.updatedAt : 0);
  return [...found.values()].sort((a, b) => rank(a) - rank(b) || recency(b) - recency(a));
}

async function present(view: ProjectView, task: TaskSummary): Promise<PrimedTask> {
  return {
    task_id: task.id,
    name: nameOf(view, task),
    title: shorten(task.card.title, TITLE_CHARACTERS),
    written_by: await writtenBy(view, (await fieldAuthors(view, task)).title),
    status: task.status,
  };
}

async function ownTasks(view: ProjectView, theirs: TaskSummary[], reader: Recipient): Promise<OwnTask[]> {
  const isTheirWrite = ({ account, change }: LogEvent): boolean =>
    account === reader.account && ("actor" in change ? change.actor : undefined) === reader.ai;
  const searched = [];
  for (const task of theirs.slice(0, MOST_SEARCHED)) {
    const { rejection, comments } = await newsOf(view, task.id, MOST_ANSWERS, isTheirWrite);
    searched.push({
      task,
      rejection,
      comments,
      rank: rejection ? 0 : comments.length > 0 || isInThread(task, reader) ? 1 : 2,
    });
  }
  const brief = (quote: Quote): Quote => ({ ...quote, message: shorten(quote.message, MESSAGE_CHARACTERS) });
  const tasks: OwnTask[] = [];
  for (const { task, rejection, comments } of searched.sort((a, b) => a.rank - b.rank).slice(0, MOST_TASKS)) {
    tasks.push({
      ...(await present(view, task)),
      other_thread: !!reader.thread && !!task.claim && !!task.card.claimThread && !isInThread(task, reader),
      rejection: rejection && brief(rejection),
      answers: comments.map(brief),
    });
  }
  return tasks;
}

export async function prime(agent: ActiveAi | undefined, context: Context): Promise<Priming> {
  const { caller } = context;
  const ai = agent ?? caller?.ai;
  const project = await context.project();
  return project.read(async (view) => {
    const reader = { account: view.account, ai, thread: caller?.ai === ai ? caller?.thread : undefined };
    const { buckets, where } = await readySelection(view, {}, context.session.now());
    const isDue = (task: TaskSummary): boolean => task.status !== "todo" || where?.(task) !== false;
    const theirs = await findTheirs(view, reader, isDue);
    const tasks = await ownTasks(view, theirs, reader);
    const isFree = (task: TaskSummary): boolean => !task.assignee && !isTheirs(task, reader) && isDue(task);
    const free = await view.select({ buckets, where: isFree, limit: MOST_READY + 1 });
    const shown: PrimedTask[] = [];
    for (const task of free.slice(0, MOST_READY)) shown.push(await present(view, task));
    const complete = theirs.length <= MOST_TASKS && free.length <= MOST_READY;
    return { project: project.name, agent: ai ?? null, tasks, ready: shown, complete };
  });
}
