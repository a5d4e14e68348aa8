import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SampleTask } from "./corpus.ts";
import { type Invocation, run, scratchFolder } from "./harness.ts";

export interface Peer {
  name: string;
  call(...args: string[]): Invocation;
}

function versionOf(program: string): string | undefined {
  return spawnSync(program, ["--version"], { encoding: "utf8" }).stdout?.trim() || undefined;
}

/** Taskwarrior with the same tasks. It has no description, so that becomes an annotation. */
export function taskwarrior(
  tasks: SampleTask[],
  program = process.env.TASKWARRIOR ?? "task",
): (Peer & { uuids: string[] }) | undefined {
  const version = versionOf(program);
  if (!version) return undefined;
  const home = scratchFolder();
  const env = { HOME: home, TASKRC: join(home, "taskrc"), TASKDATA: join(home, "data") };
  writeFileSync(env.TASKRC, `confirmation=off\nhooks=off\nnews.version=${version}\nverbose=label\nnag=\n`);
  const uuids = tasks.map(() => randomUUID());
  const entry = "20260101T000000Z";
  const records = tasks.map((task, index) => ({
    uuid: uuids[index],
    status: "pending",
    entry,
    description: task.title,
    annotations: [{ entry, description: task.description }],
    tags: task.labels.length > 0 ? task.labels : undefined,
    priority: [undefined, "L", "M", "H"][task.priority],
    due: task.due && `${task.due.replaceAll("-", "")}T000000Z`,
    depends: task.dependsOn === undefined ? undefined : [uuids[task.dependsOn]],
  }));
  const call = (...args: string[]): Invocation => ({ program, args, env: { ...env, PATH: process.env.PATH } });
  writeFileSync(join(home, "tasks.json"), JSON.stringify(records));
  run(call("import", join(home, "tasks.json")));
  return { name: `Taskwarrior ${version}`, call, uuids };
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
