import {
  fail,
  type Intent,
  type LogEvent,
  nameOf,
  type ProjectView,
  type RecordRow,
  removedDevices,
  resolveTask,
  rowKey,
  type TaskSummary,
  withPrefix,
} from "@openmates/sdk";
import { isOpen, type RunState } from "../states.ts";
import {
  type OrderValue,
  orderSchema,
  type RunRequest,
  type RunValue,
  requestSchema,
  runSchema,
  type StoredBlob,
} from "./run-schema.ts";

/** A run's records all have its id, which starts with its task's, so they are erased with the task. */
export const RUN = "run";
export const ORDERS = "run-order";
export const OUTPUT = "run-log";

const RUN_ID = /^([0-9a-f-]{36})-([1-9]\d{0,8})$/;

export type Order = OrderValue & { account: string; device: string; seq: number; time: number };

export interface StoredRun extends RunValue {
  id: string;
  task: string;
  number: number;
  /** Who asked for it, and who owns its computer. */
  sender: string;
  owner: string;
  senderDevice: string;
  createdAt: number;
  /** The entries that hold its first and its current version. */
  createdSeq: number;
  seq: number;
  orders: Order[];
}

export const runId = (task: string, number: number): string => `${task}-${number}`;

export async function deviceOwner(view: ProjectView, device: string): Promise<string | undefined> {
  return (await view.log.row(rowKey.device(device)))?.account;
}

/** These only hold a run back. A merge order stays too, so that it can wait for the owner. */
const OUTLAST_REMOVAL: OrderValue["type"][] = ["stop", "lost", "deny", "merge"];

async function readOrders(view: ProjectView, id: string): Promise<Order[]> {
  const orders: Order[] = [];
  for await (const event of view.log.events(`${ORDERS}:${id}`)) {
    const order = orderSchema().safeParse(await view.open(event, "record")).data;
    const [seq] = event.at;
    const device = await view.signerOf(seq);
    if (order && (OUTLAST_REMOVAL.includes(order.type) || !(await removedDevices(view)).has(device)))
      orders.push({ ...order, account: event.account, device, seq, time: event.time });
  }
  return orders;
}

/** The versions of a record that `account` wrote, newest first. Any member can write any record. */
export async function* versionsBy(
  view: ProjectView,
  subject: string,
  account: string,
): AsyncGenerator<[unknown, LogEvent]> {
  for await (const event of view.log.events(subject, { reverse: true, limit: 2 })) {
    if (event.account === account) yield [await view.open(event, "record"), event];
  }
}

/** The first version names the computer. After that, only what that computer wrote counts. */
export async function readRun(view: ProjectView, id: string): Promise<StoredRun | undefined> {
  const [, task, number] = RUN_ID.exec(id) ?? [];
  const subject = `${RUN}:${id}`;
  const first: LogEvent | undefined = (await view.log.events(subject, { limit: 1 }).next()).value;
  const request = first && requestSchema().safeParse(await view.open(first, "record")).data;
  const owner = request && (await deviceOwner(view, request.computer));
  if (!task || !first || !request || !owner) return undefined;
  let [value, seq] = [runSchema().parse(request), first.at[0]];
  for await (const [content, event] of versionsBy(view, subject, owner)) {
    const parsed = runSchema().safeParse(content).data;
    if (parsed?.computer !== request.computer || (await view.signerOf(event.at[0])) !== request.computer) continue;
    [value, seq] = [parsed, event.at[0]];
    break;
  }
  const senderDevice = await view.signerOf(first.at[0]);
  const facts = { sender: first.account, senderDevice, owner, createdAt: first.time, createdSeq: first.at[0], seq };
  return { ...value, ...facts, id, task, number: Number(number), orders: await readOrders(view, id) };
}

/** Newest first, deleted ones included. */
async function runNumbers(view: ProjectView, task: string): Promise<number[]> {
  const rows = await view.log.rowRange<RecordRow>(withPrefix(rowKey.record(RUN, `${task}-`)));
  const numbers = rows.flatMap(([key]) => RUN_ID.exec(key.slice(rowKey.record(RUN, "").length))?.[2] ?? []);
  return numbers.map(Number).sort((a, b) => b - a);
}

/** Newest first. */
export async function* runsOf(view: ProjectView, task: string): AsyncGenerator<StoredRun> {
  for (const number of await runNumbers(view, task)) {
    const run = await readRun(view, runId(task, number));
    if (run) yield run;
  }
}

export async function newestRun(view: ProjectView, task: string): Promise<StoredRun | undefined> {
  return (await runsOf(view, task).next()).value;
}

export async function taskOf(view: ProjectView, id: string): Promise<TaskSummary | undefined> {
  return await view.task(id);
}

/** Takes `TASK-12.2`, a run's id, or a task for its newest run. */
export async function resolveRun(view: ProjectView, typed: string): Promise<{ run: StoredRun; task: TaskSummary }> {
  const [, taskName = typed, number] = RUN_ID.exec(typed) ?? /^(.+)\.(\d{1,9})$/.exec(typed.trim()) ?? [];
  const task = await resolveTask(view, taskName);
  const name = nameOf(view, task);
  const run = number ? await readRun(view, runId(task.id, Number(number))) : await newestRun(view, task.id);
  if (run) return { run, task };
  return fail(
    "NOT_FOUND",
    number
      ? `There is no run ${name}.${number}. See them with: openmates runs list --task ${name}`
      : `${name} has no run. To start one: openmates tasks run ${name}`,
  );
}

export function runName(view: ProjectView, run: StoredRun, task: TaskSummary): string {
  return `${nameOf(view, task)}.${run.number}`;
}

/** Whether the task's claim is still the one that this run took. */
export function holdsTask(run: StoredRun, { claim, card }: TaskSummary): boolean {
  return run.claimed && claim?.account === run.owner && card.claimThread === (run.thread ?? run.id);
}

/** Gives a run's task back. */
export function releaseOf({ claim }: TaskSummary) {
  return { status: "todo", assignee: claim?.assigned ? null : undefined, set: { claimThread: null } } as const;
}

/** For a run that someone other than its computer ended. */
export const summaryOfEnding = (state: RunState): string =>
  state === "lost" ? "Its computer went silent." : "It was stopped.";

/** How a run stands, whether or not its computer has heard yet that it was stopped. */
export async function stateOf(view: ProjectView, run: StoredRun, task: TaskSummary | undefined): Promise<RunState> {
  if (!isOpen(run.state)) return run.state;
  if (run.orders.some(({ type }) => type === "lost")) return "lost";
  if (!task || run.orders.some(({ type }) => type === "stop")) return "stopped";
  const inHand = task.status === "in_progress" || task.status === "blocked";
  const stands = run.claimed ? inHand && holdsTask(run, task) : inHand || task.status === "todo";
  return stands && (await newestRun(view, run.task))?.id === run.id ? run.state : "stopped";
}

/** Two who ask for a task's next run at once make the same id, so one of them is refused. */
export async function newRunIntent(view: ProjectView, task: string, value: RunRequest & Partial<RunValue>) {
  const taken = new Set(await runNumbers(view, task));
  let number = Math.max(0, ...taken) + 1;
  // A member may have used up the highest number.
  if (!RUN_ID.test(runId(task, number))) for (number = 1; taken.has(number); ) number++;
  return { type: "record", kind: RUN, id: runId(task, number), value, ifVersion: 0 } satisfies Intent;
}

export function runIntent(run: StoredRun, patch: Partial<RunValue>, blobs: StoredBlob[] = []): Intent {
  const { id, task, number, sender, senderDevice, owner, createdAt, createdSeq, seq, orders, ...value } = run;
  return recordIntent(RUN, id, { ...value, ...patch }, blobs);
}

export function recordIntent(
  kind: string,
  id: string,
  value: Record<string, unknown>,
  blobs: StoredBlob[] = [],
): Intent {
  return { type: "record", kind, id, value, blobs: blobs.length > 0 ? blobs.map(({ blob }) => blob) : undefined };
}

export function orderIntent(run: StoredRun, order: OrderValue): Intent {
  return recordIntent(ORDERS, run.id, order);
}

/** The newest change of a task's status. */
export async function lastMove(view: ProjectView, task: string): Promise<LogEvent> {
  for await (const event of view.events(task, { reverse: true, limit: 10 })) if (event.lifecycle) return event;
  return fail("TASK_NOT_FOUND", "The task has been deleted.");
}

/** The owner's answer to a request for approval or permission. */
export function verdictOn({ orders, owner }: StoredRun, hash: string | undefined): "approve" | "deny" | undefined {
  const order = orders.findLast(
    (given) => given.account === owner && "hashes" in given && given.hashes.includes(hash ?? ""),
  );
  return order && "hashes" in order ? order.type : undefined;
}
