import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import type { SampleTask } from "./corpus.ts";
import { type Invocation, run, scratchFolder } from "./harness.ts";

export interface Peer {
  kind: "taskwarrior" | "backlog";
  name: string;
  call(...args: string[]): Invocation;
}

function versionOf(program: string): string | undefined {
  return spawnSync(program, ["--version"], { encoding: "utf8" }).stdout?.trim() || undefined;
}

type Attributes = Record<string, string | undefined>;

/** Taskwarrior has no description, so that becomes an annotation. */
function attributesOf(task: SampleTask, depends: string | undefined): Attributes {
  const entry = "1767225600";
  return {
    status: "pending",
    entry,
    modified: entry,
    description: task.title,
    [`annotation_${entry}`]: task.description,
    priority: [undefined, "L", "M", "H"][task.priority],
    due: task.due && String(Date.parse(task.due) / 1000),
    tags: task.labels.join(",") || undefined,
    ...Object.fromEntries(task.labels.map((label) => [`tag_${label}`, "x"])),
    ...(depends && { depends, [`dep_${depends}`]: "x" }),
  };
}

function writeVersion2(folder: string, tasks: [uuid: string, Attributes][]): void {
  const lines = tasks.map(([uuid, attributes]) => {
    const set = Object.entries({ ...attributes, uuid }).filter(([, value]) => value !== undefined);
    return `[${set.map(([name, value]) => `${name}:${JSON.stringify(value)}`).join(" ")}]\n`;
  });
  writeFileSync(join(folder, "pending.data"), lines.join(""));
}

function writeVersion3(folder: string, tasks: [uuid: string, Attributes][]): void {
  const database = new DatabaseSync(join(folder, "taskchampion.sqlite3"));
  const addTask = database.prepare("INSERT INTO tasks VALUES (?, ?)");
  const addNumber = database.prepare("INSERT INTO working_set VALUES (?, ?)");
  database.exec("BEGIN");
  for (const [index, [uuid, attributes]] of tasks.entries()) {
    addTask.run(uuid, JSON.stringify(attributes));
    addNumber.run(index + 1, uuid);
  }
  database.exec("COMMIT");
  database.close();
}

/**
 * Taskwarrior 2 or 3 with the same tasks. They are written straight to its files, because `task import` takes minutes.
 * That leaves it no undo history, which is in its favour.
 */
function taskwarrior(tasks: SampleTask[], program: string): Peer | undefined {
  const version = versionOf(program);
  if (!version || !/^[23]\./.test(version)) return undefined;
  const isVersion3 = version.startsWith("3.");
  const home = scratchFolder();
  const env = { PATH: process.env.PATH, HOME: home, TASKRC: join(home, "taskrc"), TASKDATA: scratchFolder() };
  writeFileSync(env.TASKRC, `confirmation=off\nhooks=off\nnews.version=${version}\nverbose=label\nnag=\n`);
  // Version 3 switches threads for each task that it reads. On one core that makes it up to four times as fast.
  const pinned = isVersion3 && versionOf("taskset") !== undefined;
  const call = (...args: string[]): Invocation =>
    pinned ? { program: "taskset", args: ["-c", "0", program, ...args], env } : { program, args, env };
  run(call("count"));

  const uuids = tasks.map(() => randomUUID() as string);
  (isVersion3 ? writeVersion3 : writeVersion2)(
    env.TASKDATA,
    tasks.map((task, index) => [uuids[index] as string, attributesOf(task, uuids[task.dependsOn ?? -1])]),
  );
  if (Number(run(call("status:pending", "count")).stdout) !== tasks.length)
    throw new Error("Taskwarrior's format has changed");
  return { kind: "taskwarrior", name: `Taskwarrior ${version}`, call };
}

/** Backlog.md with the same tasks, as the Markdown files that it keeps. */
function backlogMd(tasks: SampleTask[], program = process.env.BACKLOG_MD ?? "backlog"): Peer | undefined {
  const version = versionOf(program);
  if (!version) return undefined;
  const cwd = scratchFolder();
  const env = { HOME: cwd, PATH: process.env.PATH };
  const call = (...args: string[]): Invocation => ({ program, args, env, cwd });
  run({ program: "git", args: ["init", "--quiet"], env, cwd });
  mkdirSync(join(cwd, "backlog", "tasks"), { recursive: true });
  const config =
    'project_name: "bench"\ndefault_status: "To Do"\nstatuses: ["To Do", "In Progress", "Done"]\nlabels: []\n';
  writeFileSync(
    join(cwd, "backlog", "config.yml"),
    `${config}remote_operations: false\ncheck_active_branches: false\nauto_commit: false\n`,
  );
  for (const [index, task] of tasks.entries()) {
    const front = [
      `id: task-${index + 1}`,
      `title: ${JSON.stringify(task.title)}`,
      "status: To Do",
      "assignee: []",
      "created_date: '2026-01-01'",
      `labels: ${JSON.stringify(task.labels)}`,
      `dependencies: [${task.dependsOn === undefined ? "" : `task-${task.dependsOn + 1}`}]`,
      ...(task.priority ? [`priority: ${["low", "medium", "high"][task.priority - 1]}`] : []),
    ];
    const file = join(cwd, "backlog", "tasks", `task-${index + 1} - ${task.title.replaceAll(" ", "-")}.md`);
    writeFileSync(file, `---\n${front.join("\n")}\n---\n\n## Description\n\n${task.description}\n`);
  }
  return { kind: "backlog", name: `Backlog.md ${version}`, call };
}

/** Those that are installed. `TASKWARRIOR` may name several programs, with commas between. */
export function installedPeers(tasks: SampleTask[]): Peer[] {
  const taskwarriors = (process.env.TASKWARRIOR ?? "task").split(",").map((program) => taskwarrior(tasks, program));
  // Backlog.md takes seconds for each command at 10,000 already.
  return [...taskwarriors, tasks.length <= 10_000 ? backlogMd(tasks) : undefined].filter((peer) => peer !== undefined);
}
