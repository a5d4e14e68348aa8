import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import type { SampleTask } from "./corpus.ts";
import { type Invocation, run, scratchFolder } from "./harness.ts";

export interface Peer {
  name: string;
  call(...args: string[]): Invocation;
}

function versionOf(program: string): string | undefined {
  return spawnSync(program, ["--version"], { encoding: "utf8" }).stdout?.trim() || undefined;
}

/**
 * Taskwarrior 3 with the same tasks. It has no description, so that becomes an annotation. They are written straight
 * to its database, because `task import` takes minutes. That leaves it no undo history, which is in its favour.
 */
export function taskwarrior(tasks: SampleTask[], program = process.env.TASKWARRIOR ?? "task"): Peer | undefined {
  const version = versionOf(program);
  if (!version?.startsWith("3.")) return undefined;
  const home = scratchFolder();
  const env = { PATH: process.env.PATH, HOME: home, TASKRC: join(home, "taskrc"), TASKDATA: join(home, "data") };
  writeFileSync(env.TASKRC, `confirmation=off\nhooks=off\nnews.version=${version}\nverbose=label\nnag=\n`);
  const call = (...args: string[]): Invocation => ({ program, args, env });
  run(call("count"));

  const database = new DatabaseSync(join(env.TASKDATA, "taskchampion.sqlite3"));
  const addTask = database.prepare("INSERT INTO tasks VALUES (?, ?)");
  const addNumber = database.prepare("INSERT INTO working_set VALUES (?, ?)");
  const uuids = tasks.map(() => randomUUID() as string);
  const entry = "1767225600";
  database.exec("BEGIN");
  for (const [index, task] of tasks.entries()) {
    const depends = task.dependsOn === undefined ? undefined : uuids[task.dependsOn];
    const data = {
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
    addTask.run(uuids[index], JSON.stringify(data));
    addNumber.run(index + 1, uuids[index]);
  }
  database.exec("COMMIT");
  database.close();
  if (Number(run(call("status:pending", "count")).stdout) !== tasks.length)
    throw new Error("Taskwarrior's format has changed");
  return { name: `Taskwarrior ${version}`, call };
}

/** Backlog.md with the same tasks, as the Markdown files that it keeps. */
export function backlogMd(tasks: SampleTask[], program = process.env.BACKLOG_MD ?? "backlog"): Peer | undefined {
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
  return { name: `Backlog.md ${version}`, call };
}
