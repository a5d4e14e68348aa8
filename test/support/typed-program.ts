// A user's program, which types.test.ts compiles against the published declarations. It never runs.
import {
  type Client,
  hasCode,
  type NextStep,
  OpenMatesError,
  openClient,
  type Priority,
  type Status,
  type Task,
  type TaskInContext,
  type TasksCreateOptions,
  type TasksListOptions,
} from "openmates-tasks";
import { openClient as openInBrowser } from "openmates-tasks/browser";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
/** `is<Task>()(value)` compiles only if the value has exactly that type, so `any` does not pass. */
declare function is<Expected>(): <Actual>(
  value: Actual,
  ...same: Same<Actual, Expected> extends true ? [] : [never]
) => void;

declare const client: Client;
declare const text: string;
declare const maybeText: string | undefined;
declare const texts: string[];
declare const number: number;
declare const priority: Priority;
const title = "Prepare release";

export async function choices() {
  await client.tasks.create({ title, priority: "high", status: "in_progress" });
  await client.tasks.create({ title, priority: "HIGH", status: "in-progress" });
  await client.tasks.create({ title, priority: "normal", status: "In Progress" });
  await client.tasks.create({ title, priority: 3, status: "canceled" });
  await client.tasks.create({ title, priority: "3" });
  await client.tasks.create({ title, priority: text, status: maybeText });
  await client.tasks.create({ title, priority: number });
  await client.tasks.create({ title, priority: number > 1 ? text : number });
  await client.tasks.create({ title, priority: number > 1 ? "High" : undefined });
  await client.tasks.create({ title, priority });
  const held = { title, priority: "high" };
  await client.tasks.create(held);
  // @ts-expect-error Misspelled.
  await client.tasks.create({ title, priority: "hgih" });
  // @ts-expect-error A plain string for one choice does not excuse another.
  await client.tasks.create({ title, status: text, priority: "hgih" });
  // @ts-expect-error One of the two is misspelled.
  await client.tasks.create({ title, priority: number > 1 ? "high" : "lwo" });
  // @ts-expect-error A status is no priority.
  await client.tasks.edit("1", { priority: "todo" });

  await client.projects.role("Kim", "Viewer");
  await client.projects.role("Kim", text);
  await client.agents.enable("cursor-cloud");
  await client.tasks.import("backlog", { from: "backlog-md" });
  await client.projects.settings({ review: true, autoClaim: "off" });
  // @ts-expect-error An argument is checked as an option is.
  await client.projects.role("Kim", "veiwer");
}

export async function listsOfChoices() {
  await client.tasks.list({ status: "in-progress", priority: [4, "High"] });
  await client.tasks.list({ status: ["todo", "In-Progress"], priority: [text, number] });
  await client.tasks.list({ status: texts, priority: text });
  await client.tasks.list({ status: ["todo", "done"] as const, priority: [] });
  // @ts-expect-error Misspelled, alone.
  await client.tasks.list({ status: "tood" });
  // @ts-expect-error Misspelled, in a list.
  await client.tasks.list({ status: ["todo", "dnoe"] });
  // @ts-expect-error A status has no number.
  await client.tasks.list({ status: [1] });
}

export async function namedOptions() {
  const exact: TasksCreateOptions = { title, priority: "high" };
  const loose: TasksCreateOptions<string> = { title, priority: text, status: text };
  const filter: TasksListOptions<string> = { status: texts, sort: text };
  const derived: Parameters<Client["tasks"]["list"]>[0] = { status: texts, priority: text };
  await Promise.all([client.tasks.create(exact), client.tasks.create(loose)]);
  await Promise.all([client.tasks.list(filter), client.tasks.list(derived)]);
  // @ts-expect-error Misspelled.
  const wrong: TasksCreateOptions = { title, priority: "hgih" };
  return wrong;
}

export async function otherInputs(signal: AbortSignal) {
  await client.tasks.create({ title, due: new Date(), startAt: 1_800_000_000, labels: "ops", project: maybeText });
  await client.tasks.edit("1", { due: null, startAt: "friday", addLabels: texts, signal });
  await client.tasks.activity.add("1", { attach: ["build.log", { name: "a", data: new Blob([]) }] });
  await Promise.all([client.tasks.claim(), client.tasks.claim("1"), client.tasks.claim({ priority: "high" })]);
  await client.tasks.claim(maybeText, { project: "web" });
  // @ts-expect-error A title is needed.
  await client.tasks.create({});
  // @ts-expect-error No such option.
  await client.tasks.create({ title, colour: "red" });
  // @ts-expect-error A date is no flag.
  await client.tasks.create({ title, due: true });
  // @ts-expect-error A file needs its content.
  await client.tasks.activity.add("1", { attach: [{ name: "a" }] });
  // @ts-expect-error Rejecting needs a message.
  await client.tasks.reject("1");
}

export async function results() {
  is<Task>()(await client.tasks.done("1"));
  is<Task>()(await client.tasks.edit(text, { priority: "high" }));
  is<Task[]>()(await client.tasks.done(["1"]));
  is<Task[]>()(await client.tasks.edit(texts, { status: text }));
  is<Task | Task[]>()(await client.tasks.done(number > 1 ? text : texts));
  // @ts-expect-error A list is not one task.
  is<Task>()(await client.tasks.done(["1"]));

  const task = await client.tasks.show("1");
  is<TaskInContext>()(task);
  is<Status>()(task.status);
  await client.tasks.edit(task.task_id, { status: task.status, priority: task.priority });
  // @ts-expect-error A task has no such field.
  task.colour;

  for await (const event of client.watch()) {
    is<Task | null>()(event.task);
    is<boolean>()(event.changed.includes("title"));
  }
}

export function errors(error: unknown) {
  if (hasCode(error, "USAGE")) is<NextStep | undefined>()(error.next);
  if (error instanceof OpenMatesError) is<string | undefined>()(error.field);
  // @ts-expect-error No such code.
  hasCode(error, "USGAE");
}

export async function entries() {
  const inBrowser = await openInBrowser({ relay: { url: text } });
  const task: Task = await inBrowser.tasks.create({ title, priority: text });
  // @ts-expect-error Misspelled.
  await inBrowser.tasks.create({ title, priority: "hgih" });
  // @ts-expect-error A browser has no bridges.
  inBrowser.bridges;
  // @ts-expect-error A browser has no state folder.
  await openInBrowser({ stateDir: text });
  await openClient({ stateDir: text, onNotice: ({ next }) => is<NextStep | undefined>()(next) });
  return task;
}
