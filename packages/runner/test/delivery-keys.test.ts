import { createHmac } from "node:crypto";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { admit } from "../../../test/support/team.ts";
import { SCHEDULE } from "../../automation/src/records/schedule.ts";
import { deliverySeed, openSecret } from "../../automation/src/webhooks/keys.ts";
import { wrapPublicKey } from "../../crypto/src/wrap.ts";
import { openSession, operations } from "../../host/src/index.ts";
import { openDelivery } from "../../protocol/src/deliveries.ts";
import { startRelay } from "../../relay/src/server.ts";
import { openDatabase } from "../../relay/src/store/open.ts";
import { createClient, fromHex, toHex } from "../../sdk/src/index.ts";
import { ScheduleService } from "../src/service/schedules.ts";
import { pendingFor } from "./automation-team.ts";

const PATIENT = { timeout: 15_000 };

async function newUser(name) {
  const home = scratchFolder();
  const env = { OPENMATES_KEYSTORE: "file" };
  const session = await openSession({ stateDir: join(home, "state"), cwd: home, env });
  onTestFinished(() => session.close());
  await session.updateCatalog((catalog) => Object.assign(catalog, { userName: name }));
  return { session, client: createClient(session, operations) };
}

async function setUp() {
  const location = join(scratchFolder(), "relay.db");
  const relay = await startRelay({ database: location, signupToken: "a token for this test" });
  const database = await openDatabase(location);
  onTestFinished(() => Promise.all([relay.close(), database.close()]));
  const [alice, olga, bob] = [await newUser("alice"), await newUser("olga"), await newUser("bob")];
  await alice.client.relay.use(relay.url, { token: "a token for this test" });
  await admit(alice, olga, { role: "owner" });
  await admit(alice, bob);
  const { schedule, webhook } = await alice.client.schedules.create({ title: "Alert", webhook: true, agent: "codex" });
  await bob.client.sync();
  const held = () => database.query("SELECT hook, sealed FROM deliveries ORDER BY id");
  async function hooksOf(view) {
    const hooks = [];
    for await (const { value } of SCHEDULE.versions(view, schedule.schedule_id)) hooks.push(value.hook);
    return hooks;
  }
  return {
    alice,
    olga,
    bob,
    held,
    relayKey: async () => toHex((await database.query("SELECT key FROM hooks"))[0].key),
    async post(body, secret = webhook.secret) {
      const headers = { "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}` };
      expect((await fetch(webhook.url, { method: "POST", body, headers })).status).toBe(202);
    },
    /** The bodies among the relay's rows that open with any key that this user's device can work out. */
    async readableBy({ session }) {
      const project = await session.project();
      await project.catchUp();
      const seeds = await project.local.read(async (view) => {
        const found = [];
        for (const hook of await hooksOf(view)) {
          found.push(fromHex(hook.seed));
          for (let epoch = (await view.state()).epoch; epoch > 0; epoch--) {
            const key = await view.keys.get(epoch);
            if (key) found.push(deliverySeed(key, hook, null), deliverySeed(key, hook, await openSecret(view, hook)));
          }
        }
        return found;
      });
      const bodies = new Set();
      for (const row of await held())
        for (const seed of seeds) {
          const delivery = await openDelivery(seed, project.id, row);
          if (delivery) bodies.add(Buffer.from(delivery.body).toString());
        }
      return [...bodies];
    },
    /** Gives the relay the key that 0.1.0 gave it, and leaves no sign of a later version. */
    async asMadeByFirstRelease() {
      const project = await alice.session.project();
      const [{ id, seed }] = await project.local.read(hooksOf);
      const key = toHex(await wrapPublicKey(fromHex(seed)));
      await (await project.connect()).transport.hooks(project.id, { action: "open", hook: id, key });
      await project.local.write(({ log }) => log.transaction.write([[`${log.prefix}hooks`, ""]]));
    },
    /** Runs Alice's runner until the relay holds nothing, and returns the bodies that became tasks. */
    async drain() {
      const stop = new AbortController();
      const done = new ScheduleService(await alice.session.project(), () => {}).serve(stop.signal);
      await expect
        .poll(held, PATIENT)
        .toEqual([])
        .finally(() => stop.abort());
      await done;
      const { tasks } = await alice.client.tasks.list();
      const lists = await Promise.all(tasks.map(({ task_id }) => alice.client.tasks.activity.list(task_id)));
      return lists.flatMap(({ entries }) => entries.flatMap(({ message }) => message?.split("\n    ")[1] ?? []));
    },
  };
}

describe.for([
  ["a new webhook", false],
  ["one that 0.1.0 made", true],
])("with %s and no runner at work", ([, isOld]) => {
  test.for([
    ["its maker", ({ alice }) => alice.client.projects.remove("bob")],
    ["an owner who lacks the secret", ({ olga }) => olga.client.projects.remove("bob")],
  ])("a member removed by %s opens no later delivery, and none is lost", async ([, remove]) => {
    const team = await setUp();
    if (isOld) await team.asMadeByFirstRelease();
    await team.post("before");
    const key = await team.relayKey();
    await remove(team);
    expect(await team.relayKey()).not.toBe(key);
    await team.post("after");
    expect(await team.readableBy(team.bob)).toEqual(isOld ? ["before"] : []);
    expect(await team.drain()).toEqual(["before", "after"]);
  });

  test("one who leaves opens nothing that comes after a receiver's last command", async () => {
    const team = await setUp();
    if (isOld) await team.asMadeByFirstRelease();
    await team.alice.client.tasks.list();
    await team.bob.client.projects.leave();
    await team.post("after");
    expect(await team.readableBy(team.bob)).toEqual([]);
    expect(await team.drain()).toEqual(["after"]);
  });
});

test("a removed device that held the secret opens no later delivery, and its signature ends with a rotation", async () => {
  const { alice, post, readableBy, drain } = await setUp();
  const laptop = await newUser("laptop");
  const { code } = await alice.client.devices.pair();
  await laptop.client.login(code, { name: "laptop" });
  await alice.client.sync();
  await laptop.client.login(code);
  await alice.client.schedules.edit("Alert", { receiver: "none" });
  await laptop.client.sync();
  await post("before");
  await alice.client.devices.remove("laptop");
  await post("perhaps the thief's");
  const { webhook } = await alice.client.schedules.rotate("Alert");
  await post("after", webhook.secret);
  expect(await readableBy(laptop)).toEqual(["before"]);
  expect(await drain()).toEqual(["before", "after"]);
});

test("a rotation changes the key, and what waited needs approval even where webhooks are trusted", async () => {
  const { alice, post, relayKey, drain } = await setUp();
  await alice.client.runner.trust({ origin: "webhook" });
  await post("waiting");
  await post("");
  const key = await relayKey();
  const { webhook } = await alice.client.schedules.rotate("Alert");
  expect(await relayKey()).not.toBe(key);
  await post("too late");
  await post("new", webhook.secret);
  expect(await drain()).toEqual(["waiting", "new"]);
  const pending = await Promise.all(["1", "2", "3"].map((id) => pendingFor(alice, id)));
  expect(pending.map(({ length }) => length)).toEqual([1, 1, 0]);
});

test("a change of key that was cut short is finished by the next command", async () => {
  const { alice, relayKey } = await setUp();
  const { transport } = await (await alice.session.project()).connect();
  const { hooks } = transport;
  const key = await relayKey();
  transport.hooks = () => Promise.reject(new Error("Cut short"));
  await alice.client.projects.remove("bob");
  expect(await relayKey()).toBe(key);
  transport.hooks = hooks;
  await alice.client.tasks.list();
  expect(await relayKey()).not.toBe(key);
});

test("a removal does not open a paused webhook again", async () => {
  const { alice, olga, relayKey } = await setUp();
  await alice.client.schedules.pause("Alert");
  await olga.client.projects.remove("bob");
  await alice.client.sync();
  await expect(relayKey()).rejects.toThrow();
});
