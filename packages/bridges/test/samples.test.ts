import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT } from "../../../test/support/cli.ts";
import { newBoard } from "./support.ts";

// Real exports belong to their authors, so they are kept outside the repository.
const SAMPLES = process.env.OPENMATES_IMPORT_SAMPLES ?? join(ROOT, "..", "shared", "samples");
const NOTION = "notion/Tasks ef615563c8e8ea902c7fcac3cd2c4246_all.csv";

describe.skipIf(!existsSync(SAMPLES))("sample exports (skipped without the samples folder)", () => {
  test.for([
    ["beads/issues.jsonl", { todo: 17, done: 14, cancelled: 1 }, [15, 9, 13, 5]],
    ["backlog-md/backlog", { done: 18, todo: 11 }, [13, 19, 0, 5]],
    ["taskmaster/tasks.json", { done: 39, todo: 19, in_progress: 1 }, [46, 44, 0, 2]],
    ["taskwarrior/export.json", { todo: 9, backlog: 1 }, [0, 6, 2, 1]],
    ["linear/export.csv", { todo: 19, done: 7, backlog: 1, in_progress: 1 }, [0, 0, 0, 0]],
    ["jira/Jira.csv", { done: 10, todo: 9, in_progress: 3 }, [0, 0, 17, 0]],
    ["todoist/Office move.csv", { todo: 13 }, [4, 0, 4, 0]],
    [NOTION, { done: 3, in_progress: 3, todo: 5, cancelled: 1 }, [3, 5, 0, 1]],
    ["github/issues.json", { todo: 18 }, [0, 0, 0, 0]],
  ])("%s", async ([file, statuses, [parents, dependencies, comments, dangling]]) => {
    const board = await newBoard();
    const { format, created } = await board.import(join(SAMPLES, file));
    expect(format).toBe(file.split("/")[0]);

    const { tasks } = JSON.parse((await board.export()).text);
    const counts = {};
    for (const { status } of tasks) counts[status] = (counts[status] ?? 0) + 1;
    expect(counts).toEqual(statuses);
    expect(created).toBe(tasks.length);
    expect({
      parents: tasks.filter((task) => task.parent_id).length,
      dependencies: tasks.flatMap((task) => task.depends_on).length,
      comments: tasks.flatMap((task) => task.activity).filter(({ kind }) => kind === "comment").length,
      dangling: tasks.flatMap(({ imported: { extras } }) =>
        [extras["missing parent"] ?? [], extras["missing dependency"] ?? []].flat(),
      ).length,
    }).toEqual({ parents, dependencies, comments, dangling });
    expect(await board.import(join(SAMPLES, file))).toMatchObject({ created: 0, updated: 0, unchanged: created });
  });
});
