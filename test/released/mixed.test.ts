import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { newUser } from "../support/cli.ts";
import { freshPostgres, lacksPostgres } from "../support/postgres.ts";
import { asReleased, BUILD_MS, buildReleased, lacksReleased } from "../support/released.ts";
import { titles } from "../support/team.ts";
import { admit, expectAskedToUpgrade, operatedRelay, pair, person, use, versionOf } from "./scene.ts";

const TOO_OLD = { code: "UPGRADE_REQUIRED", message: expect.stringContaining("relay is too old") };
const TRACE = { name: "trace.txt", data: "line 1\n" };

async function traceOf({ client }) {
  return Buffer.from(await (await client.tasks.attachments.get("1", TRACE.name)).bytes()).toString();
}

async function expectAllSee(people, expected) {
  for (const one of people) {
    expect(await titles(one)).toEqual(expected.toSorted());
    await one.client.verify();
  }
}

describe.skipIf(lacksReleased)("with the release 0.1.0", () => {
  beforeAll(buildReleased, BUILD_MS);

  for (const [engine, lacking, database] of [
    ["SQLite", false, async () => undefined],
    ["Postgres", lacksPostgres, freshPostgres],
  ]) {
    describe.skipIf(lacking)(`a team on ${engine}`, () => {
      /** All of it is made by the release. */
      async function releasedTeam() {
        const relay = await operatedRelay("old", await database());
        const [alice, bob] = [await person("alice", "old"), await person("bob", "old")];
        await alice.client.tasks.create({ title: "First" });
        await alice.client.tasks.activity.add("1", { attach: [TRACE] });
        await use(alice, relay);
        await admit(alice, bob);
        const { token } = await alice.client.tokens.create();
        return { relay, alice, bob, token };
      }

      test("upgrades its computers and its relay in any order, and keeps all that it had", async () => {
        const { relay, alice, bob, token } = await releasedTeam();
        const { phrase } = await alice.client.recovery.create();
        const backup = join(alice.home, "tasks.backup");
        await alice.client.backup(backup);
        const [early, late] = [await alice.client.projects.invite(), await alice.client.projects.invite()];

        await alice.install("new");
        const [carol, ci] = [await person("carol", "new"), await person("ci", "new", { OPENMATES_TOKEN: token })];
        await admit(alice, carol, early.code);
        await carol.client.tasks.create({ title: "New client, old relay" });
        await ci.client.tasks.create({ title: "Old token" });
        await bob.client.tasks.claim("2");
        await expect(alice.client.projects.upgrade()).rejects.toMatchObject(TOO_OLD);
        await expect(alice.client.projects.upgrade({ account: true })).rejects.toMatchObject(TOO_OLD);
        expect(await alice.client.projects.create("second")).toMatchObject({ rules_version: 1 });
        await alice.client.tasks.create({ title: "Moved", project: "second" });
        await alice.client.tasks.move("1", { project: "second", to: "default" });
        const all = ["First", "New client, old relay", "Old token", "Moved"];
        await expectAllSee([alice, bob, carol, ci], all);

        await relay.install("new");
        const dave = await person("dave", "old");
        await admit(alice, dave, late.code);
        await dave.client.tasks.create({ title: "Old client, new relay" });
        await alice.client.projects.remove("carol");
        await alice.client.tasks.delete("3", { confirm: true });
        await bob.client.tasks.done("2");
        const [restored, recovered] = [await person("restored", "new"), await person("recovered", "old")];
        await restored.client.login({ phrase, backup });
        await recovered.client.login({ phrase, relay: relay.url });
        await expectAllSee([alice, bob, dave, ci, restored, recovered], ["First", "Moved", "Old client, new relay"]);
        expect([await traceOf(restored), await traceOf(dave)]).toEqual([TRACE.data, TRACE.data]);
        expect(await versionOf(alice)).toBe(1);
      });

      test("raises a project, and whoever has the release is asked to upgrade and loses nothing", async () => {
        const { relay, alice, bob, token } = await releasedTeam();
        const [laptop, ci] = [await person("laptop", "old"), await person("ci", "old", { OPENMATES_TOKEN: token })];
        await alice.client.projects.create("untouched");
        await pair(alice, laptop);
        await ci.client.tasks.list();
        await relay.stop();
        await bob.client.tasks.create({ title: "Queued" });
        await laptop.client.tasks.activity.add("1", { message: "Queued too" });
        await relay.install("new");
        await alice.install("new");
        const writes = [(client) => client.tasks.create({ title: "Refused" }), (client) => client.tasks.claim("1")];
        const reads = [
          (client) => client.tasks.list(),
          (client) => client.verify({ project: "default" }),
          (client) => client.sync({ project: "default" }),
          (client) => client.sync({ project: "default", repair: true }),
          (client) => client.sync({ project: "default", rebuild: true }),
        ];

        await alice.client.projects.upgrade();
        // While the raise is the last entry, the release takes it in.
        await expectAskedToUpgrade(bob, writes);
        await expectAskedToUpgrade(ci, writes);
        await alice.client.tasks.create({ title: "Trashed" });
        await alice.client.tasks.delete("2");
        for (const one of [bob, laptop]) await expectAskedToUpgrade(one, [...writes, ...reads]);
        await expectAskedToUpgrade(ci, [...writes, reads[0]]);

        await laptop.client.tasks.create({ title: "Elsewhere", project: "untouched" });
        expect((await laptop.client.devices.list()).devices).toHaveLength(2);
        await alice.client.projects.upgrade({ account: true });
        await expectAskedToUpgrade(laptop, [(client) => client.recovery.create()]);
        expect(await titles(laptop, { project: "untouched" })).toEqual(["Elsewhere"]);

        for (const one of [bob, laptop, ci]) {
          await one.install("new");
          await one.client.sync();
        }
        await expectAllSee([alice, bob, laptop, ci], ["First", "Queued"]);
        expect((await bob.client.tasks.activity.list("1")).entries.at(-1)).toMatchObject({ message: "Queued too" });
      });
    });
  }

  test("its relay is given no version 2 project, and nothing moves until it is upgraded", async () => {
    const relay = await operatedRelay("old");
    const alice = await person("alice", "old");
    await alice.client.tasks.create({ title: "Version 1" });
    await alice.install("new");
    await alice.client.projects.create("newer");
    await alice.client.tasks.create({ title: "Version 2", project: "newer" });

    const { code, message } = await alice.error(["relay", "use", relay.url, "--token", relay.token]);

    expect([code, message]).toEqual(["UPGRADE_REQUIRED", expect.stringContaining("too old for newer")]);
    expect((await alice.client.projects.list()).projects).toMatchObject([{ relay: "embedded" }, { relay: "embedded" }]);
    await use(alice, relay, { project: "default" });
    await alice.client.tasks.move("1", { project: "newer", to: "default" });
    await relay.install("new");
    expect(await use(alice, relay)).toMatchObject({ projects: ["default", "newer"] });
    await alice.install("old");
    await expectAllSee([alice], ["Version 1", "Version 2"]);
  });

  test("a new account that has no tasks yet starts at version 1 on its relay", async () => {
    const relay = await operatedRelay("old");
    const [first, curious, bob] = [await person("a", "new"), await person("b", "new"), await person("bob", "old")];
    await curious.client.projects.link("default");
    await expect(use(curious, { ...relay, token: "mistyped" })).rejects.toMatchObject({ code: "UNAUTHORIZED" });

    for (const one of [first, curious]) {
      expect(await use(one, relay)).toMatchObject({ projects: ["default"] });
      expect(await versionOf(one)).toBe(1);
    }

    expect((await curious.client.projects.list()).projects).toMatchObject([{ default: true, folders: [curious.cwd] }]);
    await first.client.tasks.create({ title: "Shared" });
    await admit(first, bob);
    const laptop = await person("laptop", "old");
    await pair(first, laptop);
    await expectAllSee([bob, laptop], ["Shared"]);
  });

  test("a newcomer who has it is asked to upgrade, and then gets in by the same code", async () => {
    const [alice, bob] = [await person("alice", "new"), await person("bob", "old")];
    await use(alice, await operatedRelay("new"));
    await alice.client.tasks.create({ title: "First" });
    const { code } = await alice.client.projects.invite();

    await expectAskedToUpgrade(bob, [() => admit(alice, bob, code)]);

    await bob.install("new");
    await bob.client.projects.join(code);
    await expectAllSee([bob], ["First"]);
  });

  test("a task that was placed by hand keeps its place, and is listed once, after it has indexed that task", async () => {
    const user = newUser();
    const released = asReleased(user);
    const listed = async () => (await user.json(["tasks", "list"])).tasks.map(({ title }) => title);
    await released.text(["tasks", "create", "Due", "--due", "2031-01-01"]);
    await released.text(["tasks", "create", "Placed"]);
    await user.text(["tasks", "reorder", "2", "--before", "1"]);
    expect(await listed()).toEqual(["Placed", "Due"]);

    await released.text(["tasks", "edit", "2", "--title", "Renamed"]);
    expect(await listed()).toEqual(["Renamed", "Due"]);
  });

  test("its state folder is raised by the first use of the trash, which it then leaves alone", async () => {
    const user = newUser();
    const released = asReleased(user);
    await released.text(["tasks", "create", "Kept"]);

    const { status, stderr } = await user.run(["tasks", "delete", "1"]);

    expect([status, stderr]).toEqual([0, expect.stringContaining("version 2 of the rules, so default was upgraded")]);
    for (const command of [["tasks", "create", "Refused"], ["verify"], ["sync", "--rebuild"]])
      expect(await released.error(command)).toMatchObject({ code: "UPGRADE_REQUIRED" });
    await user.text(["tasks", "undelete", "1"]);
    expect((await user.json(["tasks", "list"])).tasks).toMatchObject([{ title: "Kept" }]);
  });
});
