import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newUser } from "../../../test/support/cli.ts";
import { openClient } from "../src/index.ts";

test("clients that open one empty folder together, in one process, share an identity and a project", async () => {
  const { env } = newUser();
  const clients = await Promise.all([1, 2, 3].map(() => openClient({ env })));
  const tasks = await Promise.all(clients.map((client) => client.tasks.create({ title: "Shared" })));
  expect(tasks.map((task) => task.short_id).sort()).toEqual(["TASK-1", "TASK-2", "TASK-3"]);
  for (const client of clients) await client.close();
});

test.for([["replica.db"], ["replica.db", "catalog.sealed"]])("the user is told once of a restore", async (lost) => {
  const { env, stateDir } = newUser();
  const notices = [];
  const open = () => openClient({ env, onNotice: (notice) => notices.push(notice.message) });
  const before = await open();
  const task = await before.tasks.create({ title: "Kept" });
  await before.close();
  for (const file of lost) rmSync(join(stateDir, file));

  const after = await open();
  expect(await after.tasks.show("1")).toMatchObject(task);
  expect((await after.projects.list()).projects).toMatchObject([{ name: "default", default: true }]);
  expect(notices).toEqual([expect.stringContaining("replica was missing")]);
  await after.close();
});
