import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect, onTestFinished, test } from "vitest";
import { openEmbeddedRelay } from "../../packages/relay/src/embedded.ts";
import { newUser, ROOT } from "../support/cli.ts";
import { filesUnder } from "../support/leaks.ts";
import { scratchFolder } from "../support/scratch.ts";
import { openDevice, SHARED_RELAY } from "./device.ts";

const FIXTURES = join(ROOT, "test/stored/fixtures");

async function open(folder, name, isDown = false) {
  const relay = await openEmbeddedRelay(join(folder, SHARED_RELAY));
  const client = await openDevice(folder, name, { relay, isDown });
  onTestFinished(() => client.close().then(() => relay.close()));
  return client;
}

async function expectWhole(client, { queued }) {
  const { tasks } = client;
  await expect(tasks.undo({ project: "default" })).rejects.toThrow("was a comment on TASK-1");
  for (const project of ["default", "team"]) {
    const { tasks: all } = await tasks.list({ project, all: true, full: true, sort: "id" });
    expect(all).toMatchObject([
      {
        ...{ short_id: "TASK-1", title: "Fix the login", description: "Two\nlines, 修复 🚀", labels: ["bug"] },
        ...{ status: "in_progress", claimed_by: "owner", priority_level: "high", due_date: "2030-03-14" },
        criteria: [{ text: "It works", done: false }],
      },
      { title: "Release", status: "todo", depends_on: [all[0].task_id] },
      { title: "Write a test", status: "done", parent_id: all[0].task_id },
      ...(project === "team" && queued ? [{ short_id: "TASK-5", title: "Still queued" }] : []),
    ]);
    expect((await tasks.search("trace", { project })).tasks).toMatchObject([{ short_id: "TASK-1" }]);
    const finished = await tasks.list({ project, status: "done", sort: "updated", limit: 5 });
    expect(finished.tasks).toMatchObject([{ title: "Write a test" }]);
    const output = join(scratchFolder(), "trace.txt");
    await tasks.attachments.get("1", "trace.txt", { project, output });
    expect(readFileSync(output, "utf8")).toBe("line 1\n");
    expect((await client.memory.show({ project })).memory.text).toContain("Run the tests first.");
    expect((await client.schedules.list({ project })).schedules).toMatchObject([
      { title: "Weekly review", paused: true },
    ]);
    await tasks.edit("2", { project, addLabels: ["new"] });
    await client.verify({ project });
  }
  expect((await tasks.activity.list("2", { project: "team" })).entries.filter(({ message }) => message)).toMatchObject([
    { account_name: "guest", message: "Under the first key" },
    { account_name: "owner", message: "Under the second key" },
  ]);
}

describe.for(readdirSync(FIXTURES))("what version %s stored", (version) => {
  function copy() {
    const folder = scratchFolder();
    cpSync(join(FIXTURES, version), folder, { recursive: true });
    return folder;
  }

  test("opens whole, takes writes, and sends what was queued", async () => {
    await expectWhole(await open(copy(), "owner"), { queued: true });
  });

  test("gets a trash on its own relay", async () => {
    const { tasks, verify } = await open(copy(), "owner");
    const project = "default";
    const before = await tasks.activity.list("1", { project });
    await tasks.delete("1", { project, withSubtasks: true });
    expect((await tasks.list({ project, deleted: true })).tasks).toHaveLength(2);
    await verify({ project });
    await tasks.undo({ project });
    expect(await tasks.activity.list("1", { project })).toEqual(before);
  });

  test("shows what was queued while its relay is out of reach", async () => {
    const { tasks } = await open(copy(), "owner", true);
    expect((await tasks.search("still queued", { project: "team" })).tasks).toMatchObject([{ pending: true }]);
    expect((await tasks.list({ project: "team" })).tasks.map(({ title }) => title)).toEqual([
      "Fix the login",
      "Release",
      "Still queued",
    ]);
  });

  test("is whole in its relays' databases alone", async () => {
    const folder = copy();
    rmSync(join(folder, "owner/replica.db"));
    await expectWhole(await open(folder, "owner"), { queued: false });
  });

  test("comes back from its backup and phrase", async () => {
    const folder = copy();
    const client = await open(folder, "new");
    const phrase = readFileSync(join(folder, "phrase.txt"), "utf8");
    await client.login({ phrase, backup: join(folder, "openmates.backup") });
    await expectWhole(client, { queued: false });
  });

  test.for(["owner/replica.db", "owner/relay.db", "owner/identity.json", SHARED_RELAY])(
    "with %s as a newer version would leave it, is refused untouched",
    async (name) => {
      const folder = copy();
      const file = join(folder, name);
      if (name.endsWith(".json")) {
        writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), version: 1000 }));
      } else {
        const database = new DatabaseSync(file);
        database.exec("PRAGMA user_version = 1000");
        database.close();
      }
      const before = filesUnder(folder);
      const command =
        name === SHARED_RELAY ? ["relay", "serve", "--port", "0", "--database", file] : ["tasks", "create", "New"];

      const { code } = await newUser({ OPENMATES_STATE_DIR: join(folder, "owner") }).error(command);

      expect(code).toBe("UPGRADE_REQUIRED");
      const after = filesUnder(folder);
      expect(Object.keys({ ...before, ...after }).filter((path) => !before[path]?.equals(after[path]))).toEqual([]);
    },
  );
});
