import {
  type BelievedFrom,
  currentKey,
  fail,
  type Intent,
  idsOf,
  keysOf,
  type LogEvent,
  nameOf,
  type ProjectView,
  RecordType,
  removedDevices,
  resolveTask,
  shortId,
  suggest,
  type TaskSummary,
} from "@openmates/sdk";
import { heedsDevice } from "../computer/description.ts";
import { isOpen, type RunState } from "../states.ts";
import { RUN_KIND } from "./run-kind.ts";
import {
  type OrderValue,
  orderSchema,
  type RunRequest,
  type RunValue,
  requestSchema,
  runSchema,
  type StoredBlob,
  segmentSchema,
} from "./run-schema.ts";

// A run's records all have its id, which starts with its task's.

/** How a run stands. Only the computer that it names is believed, under any of its keys. */
export const RUN = new RecordType({
  kind: RUN_KIND,
  schema: runSchema,
  believedFrom:
    (view) =>
    async ({ seq, value }) =>
      (await keysOf(view, value.computer)).includes(await view.signerOf(seq)),
  goesWithTask: true,
});

/** For a record that nobody may change once it is made. */
export const onlyFirstVersion = (): BelievedFrom<object> => (written) => written.version === 1;

/** The first version of the same record, which anyone may write: what the sender asks for, and of which computer. */
export const REQUEST = new RecordType({
  kind: RUN.kind,
  schema: requestSchema,
  believedFrom: onlyFirstVersion,
  goesWithTask: true,
});

/** Each version is one order. Whoever obeys it checks who gave it. */
export const ORDERS = new RecordType({
  kind: "run-order",
  schema: orderSchema,
  believedFrom: "writers",
  goesWithTask: true,
});

/** Each version is one segment of a run's output. Only the owner of the run's computer is believed. */
export const OUTPUT = new RecordType({
  kind: "run-log",
  schema: segmentSchema,
  async believedFrom(view, id) {
    const request = await REQUEST.read(view, id, { oldestFirst: true });
    const identities = request ? await identitiesOf(view, request.value.computer) : [];
    return (version) => identities.some(({ account }) => account === version.account);
  },
  goesWithTask: true,
});

interface Identity {
  device: string;
  account: string;
}

/** Each key that a computer has had, with the account that it had then. */
async function identitiesOf(view: ProjectView, computer: string): Promise<Identity[]> {
  const identities: Identity[] = [];
  for (const device of await keysOf(view, computer)) {
    const account = await view.ownerOfDevice(device);
    if (account) identities.push({ device, account });
  }
  return identities;
}

const RUN_ID = /^([0-9a-f-]{36})-([1-9]\d{0,8})$/;

export type Order = OrderValue & { account: string; device: string; seq: number; time: number };

export interface StoredRun extends RunValue {
  id: string;
  task: string;
  number: number;
  /** The account that sent it. */
  sender: string;
  /** The account that owns its computer. */
  owner: string;
  /** Who its computer has been, if that has replaced its key or its account. */
  identities?: Identity[];
  senderDevice: string;
  createdAt: number;
  /** The entries that hold its first and its current version. */
  createdSeq: number;
  seq: number;
  orders: Order[];
}

export const runId = (task: string, number: number): string => `${task}-${number}`;

/** The orders that still count after their device is removed. Most only stop a run, and a merge then waits for the owner. */
const OUTLAST_REMOVAL: OrderValue["type"][] = ["stop", "lost", "deny", "merge"];

/** The orders that count from a browser that the run's computer does not trust. The last four it refuses, saying why. */
const FROM_ANY_BROWSER: OrderValue["type"][] = [
  "stop",
  "lost",
  "deny",
  "snooze",
  "merge",
  "publish",
  "submit",
  "include",
];

async function readOrders(view: ProjectView, id: string, computer: string): Promise<Order[]> {
  const orders: Order[] = [];
  for await (const { value, account, seq, time } of ORDERS.versions(view, id, { oldestFirst: true })) {
    const device = await view.signerOf(seq);
    if (!OUTLAST_REMOVAL.includes(value.type) && (await removedDevices(view)).has(device)) continue;
    if (FROM_ANY_BROWSER.includes(value.type) || (await heedsDevice(view, computer, device)))
      orders.push({ ...value, account, device, seq, time });
  }
  return orders;
}

/** The first version names the computer. After that, only what that computer wrote counts. */
export async function readRun(view: ProjectView, id: string): Promise<StoredRun | undefined> {
  const [, task, number] = RUN_ID.exec(id) ?? [];
  const request = await REQUEST.read(view, id, { oldestFirst: true });
  if (!task || !request) return undefined;
  const computer = await currentKey(view, request.value.computer);
  const identities = await identitiesOf(view, request.value.computer);
  const owner = identities.find(({ device }) => device === computer)?.account;
  if (!owner) return undefined;
  let current: { value: RunValue; seq: number } | undefined;
  for await (const version of RUN.versions(view, id)) {
    if (!identities.some(({ device }) => device === version.value.computer)) continue;
    current = version;
    break;
  }
  const { value, seq } = current ?? { value: runSchema().parse(request.value), seq: request.seq };
  const senderDevice = await view.signerOf(request.seq);
  const facts = { sender: request.account, senderDevice, owner, createdAt: request.time, createdSeq: request.seq, seq };
  return {
    ...value,
    ...facts,
    computer,
    identities,
    id,
    task,
    number: Number(number),
    orders: await readOrders(view, id, computer),
  };
}

/** Newest first, deleted ones included. */
async function runNumbers(view: ProjectView, task: string): Promise<number[]> {
  const records = await RUN.list(view, { prefix: `${task}-`, deleted: true });
  return records
    .flatMap(([id]) => RUN_ID.exec(id)?.[2] ?? [])
    .map(Number)
    .sort((a, b) => b - a);
}

/** Newest first. */
export async function* runsOf(view: ProjectView, task: string): AsyncGenerator<StoredRun> {
  for (const number of await runNumbers(view, task)) {
    const run = await readRun(view, runId(task, number));
    if (run) yield run;
  }
}

/** Newest first. */
export async function allRunsOf(view: ProjectView, task: string): Promise<StoredRun[]> {
  const runs: StoredRun[] = [];
  for await (const run of runsOf(view, task)) runs.push(run);
  return runs;
}

export async function newestRun(view: ProjectView, task: string): Promise<StoredRun | undefined> {
  return (await runsOf(view, task).next()).value;
}

/** Takes `TASK-12.2`, a run's id, or a task for its newest run. */
export async function resolveRun(view: ProjectView, typed: string): Promise<{ run: StoredRun; task: TaskSummary }> {
  const [, taskName = typed, number] = RUN_ID.exec(typed) ?? /^(.+)\.(\d{1,9})$/.exec(typed.trim()) ?? [];
  const task = await resolveTask(view, taskName);
  const name = nameOf(view, task);
  const run = number ? await readRun(view, runId(task.id, Number(number))) : await newestRun(view, task.id);
  if (run) return { run, task };
  if (number)
    fail("NOT_FOUND", `There is no run ${name}.${number}.`, suggest("See them with", "runs.list", { task: name }));
  return fail("NOT_FOUND", `${name} has no run.`, suggest("To start one", "tasks.run", { id: name }));
}

export function runName(view: ProjectView, run: StoredRun, task: TaskSummary): string {
  return `${nameOf(view, task)}.${run.number}`;
}

/** A run's ids as results give them. */
export function runIds(
  view: ProjectView,
  run: StoredRun,
  task: TaskSummary,
): { short_id: string; display_id?: string } {
  const { short_id, display_id } = landedIds(view, task);
  return { short_id: `${short_id}.${run.number}`, ...(display_id && { display_id: `${display_id}.${run.number}` }) };
}

/** The ids of a task that a runner knows, and that therefore has its number. */
export function landedIds(view: ProjectView, task: { number: number }): { short_id: string; display_id?: string } {
  return { ...idsOf(view, task), short_id: shortId(task.number) };
}

/** Whether the run's computer has or had this account and, if one is given, this key. */
export function isRunsComputer(run: StoredRun, account: string, device: string | null = null): boolean {
  const { identities = [{ device: run.computer, account: run.owner }] } = run;
  return identities.some((own) => own.account === account && own.device === (device ?? own.device));
}

/** Whether the task's claim is still the one that this run took. */
export function holdsTask(run: StoredRun, { claim, card }: TaskSummary): boolean {
  const isOwn = !!claim && isRunsComputer(run, claim.account);
  return run.claimed && isOwn && card.claimThread === (run.thread ?? run.id);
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
  const wasDeleted = !task || (task.derived.restored ?? 0) > run.createdSeq;
  if (wasDeleted || run.orders.some(({ type }) => type === "stop")) return "stopped";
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
  return RUN.put(runId(task, number), value, { ifVersion: 0 });
}

export function runIntent(run: StoredRun, patch: Partial<RunValue>, blobs: StoredBlob[] = []): Intent {
  const { id, task, number, sender, senderDevice, owner, identities, createdAt, createdSeq, seq, orders, ...value } =
    run;
  return RUN.put(id, { ...value, ...patch }, listing(...blobs));
}

/** The option of `RecordType.put` that lists a version's blobs. The relay drops a blob that no version lists. */
export function listing(...stored: (StoredBlob | undefined)[]) {
  const blobs = stored.flatMap((one) => one?.blob ?? []);
  return blobs.length > 0 ? { blobs } : {};
}

export function orderIntent(run: StoredRun, order: OrderValue): Intent {
  return ORDERS.put(run.id, order);
}

/** The newest change of a task's status. */
export async function lastMove(view: ProjectView, task: string): Promise<LogEvent> {
  for await (const event of view.events(task, { reverse: true, limit: 10 })) if (event.lifecycle) return event;
  return fail("TASK_NOT_FOUND", "The task has been deleted.");
}

/** Orders about a task's work count only after this entry: its last change of status, or its return from the trash. */
export async function ordersCountFrom(view: ProjectView, { id, derived }: TaskSummary): Promise<number> {
  return Math.max((await lastMove(view, id)).at[0], derived.restored ?? 0);
}

/** The owner's answer to a request for approval or permission. */
export function verdictOn(run: StoredRun, hash: string | undefined): "approve" | "deny" | undefined {
  const order = run.orders.findLast(
    (given) => isRunsComputer(run, given.account) && "hashes" in given && given.hashes.includes(hash ?? ""),
  );
  return order && "hashes" in order ? order.type : undefined;
}

/** When a snoozed question comes back. */
export function snoozedUntil({ question, orders }: StoredRun): number | null {
  const snooze = orders.findLast((order) => order.type === "snooze" && order.question === question?.hash);
  return snooze?.type === "snooze" ? snooze.until : null;
}
