import { describe, expect, test } from "vitest";
import { testDevice } from "../../../test/support/devices.ts";
import { fail, memoryKeyStore, memoryStore, withPrefix } from "../../../test/support/sdk.ts";
import { admit, pair, said, TEST_RELAY_URL, testTeam, titles } from "../../../test/support/team.ts";

const members = async ({ client }, project = undefined) =>
  (await client.projects.members({ project })).members
    .map(({ name, role, devices }) => `${name} ${role} ${devices}`)
    .sort();
const deviceNames = async ({ client }) => (await client.devices.list()).devices.map(({ name }) => name).sort();
const recovered = async (relay, phrase) => {
  const device = await testDevice(relay);
  await device.client.login(undefined, { phrase, relay: TEST_RELAY_URL });
  return device;
};

/** A device on a copy of another's store and seed, as they are now. */
async function copyOf({ session, network }) {
  const store = memoryStore();
  const values = await session.platform.store.read((stored) => stored.range(withPrefix("")));
  await store.write((stored) => stored.write(values));
  return testDevice(network.relay, { store, keyStore: memoryKeyStore(await session.platform.keyStore.load()) });
}

/** A team whose owner's computer can be made to die, after which another process starts on the same store and keys. */
async function mortalTeam() {
  const [store, keyStore] = [memoryStore(), memoryKeyStore()];
  let left = Infinity;
  const step = () => {
    if (left-- <= 0) throw new Error("killed");
  };
  const mortal = {
    ...store,
    write: async (work, options) => {
      if (options?.durable) step();
      return store.write(work, options);
    },
  };
  const promote = async (options) => {
    await keyStore.next.promote(options);
    step();
  };
  const own = { store: mortal, keyStore: { ...keyStore, next: { ...keyStore.next, promote } } };
  const team = await testTeam({ alice: "owner", bob: "member" }, { services: (name) => (name === "alice" ? own : {}) });
  team.alice.network.alter = (method, reply) => {
    if (method === "push") step();
    return reply;
  };
  return {
    ...team,
    dieAfter: (steps) => {
      left = steps;
    },
    restart: () => testDevice(team.relay, { store, keyStore }),
  };
}

test("a recovery phrase is offered at the first invitation and in the inbox, until there is another way in", async () => {
  const { alice } = await testTeam({ alice: "owner" });
  await alice.client.projects.invite();
  expect(said(alice)).toMatch(/Only this computer opens your account.*openmates recovery create/);
  expect((await alice.client.inbox()).recovery).toMatchObject({ next: { operation: "recovery.create" } });
  await alice.client.recovery.create();
  expect(await alice.client.inbox()).not.toHaveProperty("recovery");
});

describe("a new key", () => {
  test("keeps the computer's name, queued writes, tokens and others' codes, and shuts a copy of the old key out", async () => {
    const { relay, alice, bob } = await testTeam({ alice: "owner", bob: "owner" });
    await pair(alice, "laptop");
    const { token } = await alice.client.tokens.create({ name: "ci" });
    const { code } = await bob.client.projects.invite({ role: "member" });
    await alice.client.tasks.create({ title: "Before" });
    const [thief, other] = [await copyOf(alice), await testDevice(relay)];
    alice.network.online = false;
    await alice.client.tasks.create({ title: "Queued" });
    alice.network.online = true;

    const { device_id } = await alice.client.devices.renew();
    await alice.client.tasks.create({ title: "After" });

    expect(device_id).not.toBe(thief.session.device.id);
    expect(await titles(bob)).toEqual(["After", "Before", "Queued"]);
    expect(await titles(thief)).not.toContain("After");
    expect((await alice.client.devices.list()).devices).toMatchObject([
      { name: "alice-pc", current: true, added_by: null },
      { name: "laptop", added_by: device_id },
    ]);
    expect(await titles(await testDevice(relay, { token }))).toContain("After");
    expect((await alice.client.inbox()).items).toEqual([]);
    await other.client.projects.join(code, { name: "carol" });
    expect(await members(bob)).toEqual(["alice owner 2", "bob owner 1", "carol member 1", "ci agent 1"]);
    const stored = await alice.session.platform.store.read((all) => all.range(withPrefix("")));
    const oldVault = thief.session.device.vault;
    expect(stored.filter(([name, value]) => typeof value !== "string" && oldVault.opens(name, value))).toEqual([]);
    await alice.client.verify();
  });

  test("reaches a project that another computer made, and that this one had yet to hear of", async () => {
    const { alice } = await testTeam({ alice: "owner" });
    const laptop = await pair(alice, "laptop");
    await laptop.client.projects.create("web");
    await laptop.client.sync();
    const thief = await copyOf(alice);
    await thief.client.sync();

    await alice.client.devices.renew();
    await laptop.client.tasks.create({ title: "After", project: "web" });

    expect(await titles(thief, { project: "web" })).toEqual([]);
    expect(await titles(alice, { project: "web" })).toEqual(["After"]);
  });

  test("is not confirmed by a token that was admitted again, until that token has signed", async () => {
    const { relay, alice } = await testTeam({ alice: "owner" });
    const { token } = await alice.client.tokens.create({ name: "ci" });
    await alice.client.devices.renew();
    const stateOfToken = async () =>
      (await alice.client.projects.heads()).devices.find(({ name }) => name === "ci").state;
    expect(await stateOfToken()).toBe("waiting");
    await (await testDevice(relay, { token })).client.tasks.create({ title: "Seen" });
    expect(await stateOfToken()).toBe("confirmed");
  });

  test("is followed by a process that was running, with a project in its hand", async () => {
    const { alice, restart } = await mortalTeam();
    const held = await alice.session.project();
    await (await restart()).client.devices.renew();
    await (await restart()).client.account.replace({ confirm: true });
    await held.land(async () => [{ type: "change", change: { type: "log.policy", review: false } }]);
    await alice.client.tasks.create({ title: "Still here" });
    expect(await titles(await restart())).toEqual(["Still here"]);
  });

  test("goes with what its earlier key added, when it is removed", async () => {
    const { alice } = await testTeam({ alice: "owner" });
    const stolen = await pair(alice, "stolen");
    await pair(stolen, "the thief's");
    await stolen.client.devices.renew();
    await alice.client.devices.remove("stolen");
    expect(await deviceNames(alice)).toEqual(["alice-pc"]);
  });

  test("waits for a relay that is down, and leaves a project that was left readable", async () => {
    const clock = { now: Date.now() };
    const { alice, bob } = await testTeam(
      { alice: "owner", bob: "member" },
      { services: () => ({ now: () => clock.now }) },
    );
    await alice.client.tasks.create({ title: "Old" });
    await bob.client.projects.leave();
    await bob.client.projects.create("own");
    const before = bob.session.device.id;
    bob.network.online = false;
    await expect(bob.client.devices.renew()).rejects.toThrow(/next commands keep trying/);
    await bob.client.tasks.create({ title: "Meanwhile", project: "own" });
    bob.network.online = true;
    clock.now += 61_000;

    expect(await titles(bob, { project: "own" })).toEqual(["Meanwhile"]);
    expect(bob.session.device.id).not.toBe(before);
    expect(await titles(bob, { project: "default" })).toEqual(["Old"]);
    expect(said(bob)).toMatch(/no longer a member/);
  });

  test("makes a copy of a state folder a device of its own, and leaves the original be", async () => {
    const { alice } = await testTeam({ alice: "owner" });
    const copy = await copyOf(alice);
    await copy.client.devices.renew({ copy: true });
    await copy.client.tasks.create({ title: "Copy's" });
    await alice.client.tasks.create({ title: "Original's" });
    expect(await titles(copy)).toEqual(["Copy's", "Original's"]);
    expect(await members(alice)).toEqual(["alice owner 2"]);
  });
});

describe("account replace", () => {
  test("ends the phrase and the other devices, and keeps the name, role, tasks and this computer's tokens", async () => {
    const { relay, alice, bob } = await testTeam({ alice: "owner", bob: "member" });
    const { phrase } = await alice.client.recovery.create();
    await alice.client.tasks.create({ title: "Mine", assign: "me" });
    const { token } = await alice.client.tokens.create({ name: "ci" });
    const thief = await recovered(relay, phrase);
    await thief.client.tokens.create({ name: "backdoor" });
    await admit(thief, await testDevice(relay, { userName: () => "mallory" }));

    await expect(alice.client.account.replace()).rejects.toThrow(/shut out.*computer.*tokens end: backdoor/s);
    expect(await members(bob)).toContain("alice owner 3");
    const replaced = await alice.client.account.replace({ confirm: true });
    await alice.client.tasks.create({ title: "Secret" });

    expect(replaced).toMatchObject({
      ended_devices: ["computer"],
      projects: [{ kept: true, ended_tokens: ["backdoor"], admitted_elsewhere: ["mallory"] }],
    });
    expect(await members(bob)).toEqual(["alice owner 2", "bob member 1", "ci agent 1", "mallory member 1"]);
    expect(await titles(alice, { assign: "me" })).toContain("Mine");
    expect(await titles(thief)).toEqual(["Mine"]);
    expect(await titles(await testDevice(relay, { token }))).toContain("Secret");
    expect(
      await recovered(relay, phrase)
        .then(titles)
        .catch(() => []),
    ).not.toContain("Secret");
    expect(await titles(await recovered(relay, replaced.phrase))).toEqual(["Mine", "Secret"]);
  });

  test("leaves a project of someone else's, and takes its tasks back after a new invitation", async () => {
    const { alice, bob } = await testTeam({ alice: "owner", bob: "member" });
    await alice.client.tasks.create({ title: "Bob's", assign: "bob" });
    await bob.client.recovery.create();

    const { projects } = await bob.client.account.replace({ confirm: true });
    expect(projects).toMatchObject([{ project: "default", role: "member", kept: false }]);
    expect(await members(alice)).toEqual(["alice owner 1"]);
    expect(await titles(bob)).toEqual(["Bob's"]);

    await admit(alice, bob);
    await bob.client.sync();
    expect(await members(alice)).toEqual(["alice owner 1", "bob member 2"]);
    expect(await titles(alice, { assign: "bob" })).toEqual(["Bob's"]);
  });

  test("names a project that a thief has shut this computer out of, where the old phrase still works", async () => {
    const { relay, alice } = await testTeam({ alice: "owner" });
    await alice.client.projects.create("web");
    const thief = await recovered(relay, (await alice.client.recovery.create()).phrase);
    await (await thief.session.project("web")).land(async () => [
      { type: "change", change: { type: "device.remove", device: alice.session.device.id } },
      { type: "epoch" },
    ]);

    await expect(alice.client.account.replace()).rejects.toThrow(/old account stays in.*: web\./);
    expect(await alice.client.account.replace({ confirm: true })).toMatchObject({
      projects: [{ project: "default", kept: true }],
      beyond_reach: ["web"],
    });
    expect(await titles(alice, { project: "web" })).toEqual([]);
  });

  test("changes nothing while a relay is down", async () => {
    const { alice } = await testTeam({ alice: "owner" });
    alice.network.alter = () => fail("RELAY_UNREACHABLE", "Down.");
    await expect(alice.client.account.replace({ confirm: true })).rejects.toThrow(/Your account is unchanged/);
    expect((await alice.session.catalog()).keyChange).toBeUndefined();
  });
});

test.each([
  ["devices renew", ({ client }) => client.devices.renew()],
  ["account replace", ({ client }) => client.account.replace({ confirm: true })],
])("%s can be cut short at any step, and run again", async (_, change) => {
  const { alice, bob, dieAfter, restart } = await mortalTeam();
  await alice.client.recovery.create();
  await alice.client.tasks.create({ title: "Mine", assign: "me" });
  await alice.client.tokens.create({ name: "ci" });
  let cuts = 0;
  for (let finished = false; !finished; cuts++) {
    const before = await copyOf(alice);
    dieAfter(cuts);
    finished = await change(alice).then(
      () => true,
      (error) => (error.message === "killed" ? false : Promise.reject(error)),
    );
    dieAfter(Infinity);
    const next = await restart();
    if (!finished) await change(next);
    const { task_id } = await next.client.tasks.create({ title: "New" });
    expect(await members(bob)).toEqual(["alice owner 2", "bob member 1", "ci agent 1"]);
    expect(await titles(next, { assign: "me" })).toContain("Mine");
    await expect(before.client.tasks.show(task_id)).rejects.toThrow();
    await alice.client.sync();
  }
  expect(cuts).toBeGreaterThan(8);
});
