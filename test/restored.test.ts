import {
  closeSync,
  cpSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openClient } from "../packages/host/src/index.ts";
import { newUser, serveRelay } from "./support/cli.ts";
import { filesUnder, placesHolding } from "./support/leaks.ts";
import { scratchFolder } from "./support/scratch.ts";

/** Each `use` is one command's worth of work, so that files can be swapped between two of them. */
function computer() {
  const user = newUser();
  const notices = [];
  const path = (name) => join(user.stateDir, name);
  return {
    ...user,
    notices,
    path,
    async use(work, stateDir = user.stateDir) {
      const onNotice = ({ message }) => notices.push(message);
      const client = await openClient({ env: user.env, cwd: user.cwd, stateDir, onNotice });
      return work(client).finally(() => client.close());
    },
    backUp() {
      const copy = join(scratchFolder(), "state");
      cpSync(user.stateDir, copy, { recursive: true });
      return copy;
    },
    restore(copy, ...names) {
      for (const name of names) cpSync(join(copy, name), path(name));
    },
  };
}

const names = async (client) => (await client.projects.list()).projects.map(({ name }) => name).sort();
const titles = async (client, project) => (await client.tasks.list({ project })).tasks.map(({ title }) => title).sort();

async function relayForTest() {
  const relay = await serveRelay();
  onTestFinished(() => relay.stop());
  return relay;
}

async function attach({ cwd }, client, id, content) {
  writeFileSync(join(cwd, "notes.txt"), content);
  await client.tasks.activity.add(id, { message: "With a file", attach: ["notes.txt"] });
}

async function attached({ cwd }, client, id) {
  await client.tasks.attachments.get(id, "notes.txt", { output: "fetched.txt" });
  return readFileSync(join(cwd, "fetched.txt"), "utf8");
}

describe("files from a backup", () => {
  test.for(["replica.db", "catalog.sealed", "replica.db and catalog.sealed"])(
    "an older %s hides no newer project",
    async (files) => {
      const own = computer();
      await own.use((client) => client.tasks.create({ title: "Old" }));
      const backup = own.backUp();
      await own.use(async (client) => {
        await client.tasks.create({ title: "Newer" });
        await client.projects.create("web");
        await client.tasks.create({ title: "In web", project: "web" });
      });
      own.restore(backup, ...files.split(" and "));

      await own.use((client) => client.projects.create("api"));

      await own.use(async (client) => {
        expect(await names(client)).toEqual(["api", "default", "web"]);
        expect(await titles(client, "default")).toEqual(["Newer", "Old"]);
        expect(await titles(client, "web")).toEqual(["In web"]);
        expect(await titles(client, "api")).toEqual([]);
      });
    },
  );

  test("an older replica forgets neither the relay nor a project that is only there, and says so once", async () => {
    const [own, { url, token }] = [computer(), await relayForTest()];
    await own.use((client) => client.tasks.create({ title: "Old" }));
    const backup = own.backUp();
    await own.use(async (client) => {
      await client.relay.use(url, { token });
      await client.projects.create("web");
      await client.tasks.create({ title: "In web", project: "web" });
    });
    own.restore(backup, "replica.db");
    own.notices.length = 0;

    expect(await own.use((client) => titles(client, "web"))).toEqual(["In web"]);
    expect(await own.use((client) => titles(client, "default"))).toEqual(["Old"]);
    expect(own.notices.filter((notice) => notice.includes("replica is older"))).toHaveLength(1);
  });
});

describe("a folder from before the move to a relay", () => {
  test.for([1, 6])("brings its writes along when the relay has had %i others", async (count) => {
    const [own, { url, token }] = [computer(), await relayForTest()];
    const { task_id } = await own.use((client) => client.tasks.create({ title: "Common" }));
    const old = own.backUp();
    const others = Array.from({ length: count }, (_, index) => `On the relay ${index}`);
    await own.use(async (client) => {
      await client.relay.use(url, { token });
      for (const title of others) await client.tasks.create({ title });
    });
    await own.use(async (client) => {
      await client.tasks.create({ title: "In the old folder" });
      await client.tasks.edit("TASK-1", { priority: "high" });
      await attach(own, client, "TASK-1", "Kept through the fork");
      expect(await client.relay.use(url, { token })).toMatchObject({ projects: ["default"] });
    }, old);

    for (const folder of [old, own.stateDir]) {
      await own.use(async (client) => {
        expect(await titles(client)).toEqual(["Common", "In the old folder", ...others]);
        expect(await client.tasks.show("TASK-1")).toMatchObject({ priority_level: "high" });
        expect(await attached(own, client, "TASK-1")).toBe("Kept through the fork");
        await client.verify();
      }, folder);
    }
    const embedded = Object.fromEntries(Object.entries(filesUnder(old)).filter(([name]) => name.includes("relay.db")));
    expect(Object.keys(embedded)).not.toEqual([]);
    expect(placesHolding(task_id, embedded)).toEqual([]);
  });
});

describe("a damaged embedded relay", () => {
  async function withTwoProjects() {
    const own = computer();
    await own.use(async (client) => {
      await client.tasks.create({ title: "First" });
      await attach(own, client, "TASK-1", "Only on the relay");
      await client.projects.create("web");
      await client.tasks.create({ title: "In web", project: "web" });
    });
    return own;
  }
  const leftOver = ({ stateDir }) => readdirSync(stateDir).filter((name) => name.includes("damaged"));

  test("names the repair, which makes it again, names the files that are lost, and keeps the old one", async () => {
    const own = await withTwoProjects();
    writeFileSync(own.path("relay.db"), "rubbish".repeat(1000));
    const { stderr } = await own.run(["tasks", "list"]);
    expect(stderr).toContain("openmates sync --repair");
    expect(stderr).not.toContain("backup");

    const { projects } = await own.use((client) => client.sync({ repair: true, project: "default" }));

    expect(projects[0].repair.missing_files).toEqual([{ short_id: "TASK-1", name: "notes.txt" }]);
    await own.use(async (client) => {
      await client.tasks.create({ title: "Second", project: "web" });
      expect(await titles(client, "default")).toEqual(["First"]);
      expect(await titles(client, "web")).toEqual(["In web", "Second"]);
    });
    expect(leftOver(own)).toHaveLength(1);
  });

  /** Overwrites the first page of a table of the relay's. */
  async function damage(own, table) {
    const file = own.path("relay.db");
    const { DatabaseSync } = await import("@photostructure/sqlite");
    cpSync(file, `${file}.read`);
    const read = new DatabaseSync(`${file}.read`);
    const { rootpage } = read.prepare("SELECT rootpage FROM sqlite_master WHERE name = ?").get(table);
    const { page_size } = read.prepare("PRAGMA page_size").get();
    read.close();
    rmSync(`${file}.read`);
    expect(rootpage * page_size).toBeLessThanOrEqual(statSync(file).size);
    const descriptor = openSync(file, "r+");
    writeSync(descriptor, Buffer.alloc(page_size, 7), 0, page_size, (rootpage - 1) * page_size);
    closeSync(descriptor);
  }

  test("its files are saved when the damage is elsewhere, and nothing of it stays", async () => {
    const own = await withTwoProjects();
    await damage(own, "entries");
    await expect(own.use((client) => client.tasks.create({ title: "No" }))).rejects.toThrow("is damaged");

    const { projects } = await own.use((client) => client.sync({ repair: true }));

    expect(projects.flatMap(({ repair }) => repair.missing_files)).toEqual([]);
    expect(await own.use((client) => attached(own, client, "TASK-1"))).toBe("Only on the relay");
    expect(leftOver(own)).toEqual([]);
  });

  test.each([
    ["slots", ["In web", "Newer"], 0],
    ["entries", ["In web"], 1],
  ])("with its %s damaged, what an older replica lacks is saved or kept", async (table, saved, kept) => {
    const own = await withTwoProjects();
    cpSync(own.path("replica.db"), own.path("older"));
    await own.use((client) => client.tasks.create({ title: "Newer", project: "web" }));
    cpSync(own.path("older"), own.path("replica.db"));
    await damage(own, table);

    await own.use((client) => client.sync({ repair: true }));

    expect(await own.use((client) => titles(client, "web"))).toEqual(saved);
    expect(leftOver(own)).toHaveLength(kept);
  });
});
