import { randomKey } from "@openmates/crypto";
import { fail, signRelease } from "@openmates/protocol";
import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { admit, force, pair, said, sharingDevice, testTeam, titles } from "../../../test/support/team.ts";
import { vouchFor } from "../src/account/account-log.ts";
import { backUp, restoreBackup } from "../src/account/backup.ts";
import { onlyCopies } from "../src/account/only-copy.ts";
import { phraseSeed } from "../src/account/phrase.ts";
import { Device } from "../src/replica/device.ts";
import { withPrefix } from "../src/store/store.ts";

const deviceNames = async ({ client }) => (await client.devices.list()).devices.map(({ name }) => name);
const seatSize = async ({ client }, project = undefined) =>
  (await client.projects.members({ project })).members.find(({ you }) => you).devices;
const keysOf = async ({ session }, recovery = undefined) =>
  vouchFor(session, await new Device(randomKey()).prove((await session.catalog()).proof.first, recovery));

test("projects that any device makes or joins later reach all of them", async () => {
  const { relay, alice } = await testTeam({ alice: "owner" });
  await alice.client.tasks.create({ title: "Before" });
  const laptop = await pair(alice, "laptop");
  const phone = await pair(laptop, "phone");
  await laptop.client.projects.create("later");
  await laptop.client.tasks.create({ title: "Later", project: "later" });
  const bob = await sharingDevice(relay, "bob");
  await bob.client.projects.create("theirs");
  await admit(bob, phone, { project: "theirs" });
  await phone.client.tasks.create({ title: "Joined", project: "theirs" });
  for (const device of [alice, laptop, phone]) {
    const seen = [
      await titles(device),
      await titles(device, { project: "later" }),
      await titles(device, { project: "theirs" }),
    ];
    expect(seen).toEqual([["Before"], ["Later"], ["Joined"]]);
  }
});

test("logging in keeps the computer's tasks, queued ones too, and gives them to the account only when told to", async () => {
  const { relay, alice } = await testTeam({ alice: "owner" });
  const laptop = await sharingDevice(relay, "old");
  await laptop.client.tasks.create({ title: "Mine", assign: "user" });
  laptop.network.online = false;
  await laptop.client.tasks.create({ title: "Queued" });
  laptop.network.online = true;
  await pair(alice, "laptop", laptop);
  await laptop.client.sync();
  expect((await alice.client.projects.list()).projects.map(({ name }) => name)).toEqual(["default"]);
  expect(await seatSize(laptop, "default-laptop")).toBe(1);
  expect(said(laptop)).toContain("projects hand-over");
  await expect(laptop.client.logout()).rejects.toThrow("Hand each over to your account");

  await laptop.client.projects.handOver("default-laptop");
  for (const device of [laptop, alice])
    expect(await titles(device, { project: "default-laptop" })).toEqual(["Mine", "Queued"]);
  expect(await titles(alice, { project: "default-laptop", assign: "user" })).toEqual(["Mine"]);
  await expect(pair(await sharingDevice(relay), "taken", laptop)).rejects.toMatchObject({
    next: { operation: "logout" },
  });
});

test("a project that cannot pass to the account stays usable under the earlier identity", async () => {
  const { alice, bob } = await testTeam({ alice: "owner", bob: "member" });
  await pair(alice, "laptop", bob);
  const [{ name }] = (await bob.client.projects.list()).projects;
  await expect(bob.client.projects.handOver(name)).rejects.toMatchObject({ code: "FORBIDDEN" });
  await bob.client.tasks.create({ title: "Still works", project: name });
  expect(await titles(alice)).toEqual(["Still works"]);
});

test("removing a stolen device removes all that it added, in every project", async () => {
  const { relay, alice } = await testTeam({ alice: "owner" });
  await alice.client.projects.create("second");
  const stolen = await pair(alice, "stolen");
  const desktop = await pair(stolen, "desktop");
  const thief = await pair(await pair(stolen, "go-between"), "thief");
  await force(
    stolen,
    [
      {
        type: "change",
        change: { type: "device.remove", device: (await thief.client.devices.list()).devices[3].device_id },
      },
    ],
    (await stolen.session.catalog()).accountLog.id,
  );
  await force(stolen, [{ type: "device", proof: await keysOf(stolen) }]);
  await stolen.client.tokens.create();
  await admit(stolen, await sharingDevice(relay, "accomplice"));
  const { code } = await stolen.client.projects.invite();
  await (await testDevice(relay)).client.projects.join(code);

  const { removed, unfinished } = await alice.client.devices.remove("stolen", { keep: "desktop" });

  expect([removed.map(({ name }) => name), unfinished]).toEqual([["stolen", "thief"], []]);
  expect([await seatSize(alice), await seatSize(alice, "second")]).toEqual([2, 2]);
  await alice.client.tasks.create({ title: "After" });
  expect([await titles(stolen), await titles(thief), await titles(desktop)]).toEqual([[], [], ["After"]]);
  expect(said(thief)).toContain("This device was removed");
  expect((await alice.client.projects.members()).members.map(({ name }) => name)).toEqual(["alice", "accomplice"]);
  expect(said(alice)).toContain("stay unless you remove them: accomplice");
});

test("a removal that is cut short is finished by the next command", async () => {
  const { alice } = await testTeam({ alice: "owner" });
  await alice.client.projects.create("second");
  await pair(alice, "laptop");
  alice.network.alter = (method, reply) => {
    if (method === "push") alice.network.online = false;
    return reply;
  };
  await expect(alice.client.devices.remove("laptop")).rejects.toMatchObject({ code: "RELAY_UNREACHABLE" });
  Object.assign(alice.network, { online: true, alter: (_method, reply) => reply });
  expect([await seatSize(alice), await seatSize(alice, "second")]).toEqual([1, 1]);
});

test("a removal does not claim a project that the thief has shut the remover out of", async () => {
  const { alice } = await testTeam({ alice: "owner" });
  const stolen = await pair(alice, "stolen");
  await force(stolen, [{ type: "change", change: { type: "device.remove", device: alice.session.device.id } }]);
  expect((await alice.client.devices.remove("stolen")).unfinished).toEqual(["default"]);
});

test("logout refuses to destroy the only key or unsent work, and then leaves nothing", async () => {
  const { alice } = await testTeam({ alice: "owner" });
  await alice.client.tasks.create({ title: "Kept" });
  expect(await onlyCopies(alice.session)).toEqual([
    expect.objectContaining({ message: expect.stringContaining("only key to: default") }),
  ]);
  await expect(alice.client.logout()).rejects.toThrow("only key");
  const laptop = await pair(alice, "laptop");
  expect(await onlyCopies(alice.session)).toEqual([]);
  alice.network.online = false;
  await alice.client.tasks.create({ title: "Unsent" });
  await expect(alice.client.logout()).rejects.toThrow("never reached");
  alice.network.online = true;
  await alice.client.logout();

  const { store, keyStore } = alice.session.services;
  expect([await keyStore.load(), await store.read((stored) => stored.range(withPrefix("")))]).toEqual([null, []]);
  await expect(alice.client.tasks.list()).rejects.toThrow("logged out");
  expect([await titles(laptop), await deviceNames(laptop), await seatSize(laptop)]).toEqual([
    ["Kept", "Unsent"],
    ["laptop"],
    1,
  ]);
});

async function withPhrase() {
  const team = await testTeam({ alice: "owner" });
  await team.alice.client.tasks.create({ title: "Kept" });
  const stolen = await pair(team.alice, "stolen");
  const { phrase } = await team.alice.client.recovery.create();
  const recover = async (typed = phrase, prepare = (_network) => {}) => {
    const device = await testDevice(team.relay);
    prepare(device.network);
    await device.client.login({ phrase: typed, relay: "https://relay.test" });
    return device;
  };
  return { ...team, stolen, phrase, recover, log: (await team.alice.session.catalog()).accountLog.id };
}

test("the phrase, as copied from paper, recovers every project after a thief removed all other devices", async () => {
  const { alice, stolen, phrase, recover } = await withPhrase();
  await alice.client.projects.create("later");
  await stolen.client.devices.remove("alice-pc");
  const rescued = await recover(
    phrase
      .split(" ")
      .map((word, index) => `${index + 1}. ${word.toUpperCase()},`)
      .join("\r\n"),
  );
  await rescued.client.devices.remove("stolen");
  await rescued.client.tasks.create({ title: "After", project: "later" });
  expect([await titles(rescued), await titles(stolen, { project: "later" })]).toEqual([["Kept"], []]);
  await expect(recover(phrase.replace(/\w+$/, "qqqq"))).rejects.toThrow("Word 24");
});

test("the rules let only the phrase remove the phrase, and take no second main one", async () => {
  const { alice, stolen, phrase, recover, log } = await withPhrase();
  const { device_id: device } = (await alice.client.devices.list()).devices.at(-1);
  for (const target of [log, undefined]) {
    const branch = { first: { seq: 2, hash: "ab".repeat(32) }, last: { seq: 2, hash: "ab".repeat(32) } };
    for (const change of [
      { type: "device.remove", device },
      { type: "device.remove", device, release: "ab".repeat(64) },
      { type: "log.repair", ...branch, devices: [{ device }] },
    ]) {
      await expect(force(stolen, [{ type: "change", change }], target)).rejects.toThrow("Only the recovery phrase");
    }
    const own = await keysOf(stolen, { log, seq: 1, hash: log });
    await expect(force(stolen, [{ type: "device", proof: own }], target)).rejects.toThrow("phrase already");
  }
  const replaced = await alice.client.recovery.create({ phrase });
  await expect(recover()).rejects.toThrow("replaced");
  expect([await seatSize(alice), await titles(await recover(replaced.phrase))]).toEqual([3, ["Kept"]]);
});

test("a spare phrase stands in for a lost one, in later projects too, and the lost one keeps working", async () => {
  const { alice, recover } = await withPhrase();
  await expect(alice.client.recovery.create()).rejects.toMatchObject({ next: { input: { lost: true } } });
  const { phrase, spare } = await alice.client.recovery.create({ lost: true });
  await alice.client.projects.create("later");
  const rescued = await recover(phrase);
  await rescued.client.devices.remove("alice-pc");

  expect([spare, await deviceNames(rescued)]).toEqual([true, ["recovery-phrase", "spare-phrase", "computer"]]);
  expect(said(alice)).toContain("whoever finds it has your account");
  expect([await titles(rescued), await seatSize(rescued, "later")]).toEqual([["Kept"], 3]);
  expect(await titles(await recover())).toEqual(["Kept"]);
});

test("a thief's spare phrase goes with the stolen device, as does whatever it logged in", async () => {
  const { alice, stolen, recover } = await withPhrase();
  const { phrase } = await stolen.client.recovery.create({ lost: true });
  await recover(phrase);
  await alice.client.devices.remove("stolen");

  expect([await deviceNames(alice), await seatSize(alice)]).toEqual([["alice-pc", "recovery-phrase"], 2]);
  expect(said(alice)).toContain("The spare phrase no longer works");
  await expect(recover(phrase)).rejects.toThrow("replaced or removed");
});

test("a new spare replaces the last, and the main phrase, once found, replaces both", async () => {
  const { alice, phrase, recover } = await withPhrase();
  const first = await alice.client.recovery.create({ lost: true });
  const second = await alice.client.recovery.create({ phrase: first.phrase });
  expect([second.spare, await seatSize(alice)]).toEqual([true, 4]);
  const last = await alice.client.recovery.create({ phrase });

  expect([last.spare, await seatSize(alice)]).toEqual([false, 3]);
  for (const old of [phrase, first.phrase, second.phrase]) await expect(recover(old)).rejects.toThrow("replaced");
  await expect(alice.client.devices.remove("recovery-phrase")).rejects.toMatchObject({ code: "FORBIDDEN" });
});

test("a phrase that a repair removed from the account leaves its projects too", async () => {
  const { alice, phrase, log } = await withPhrase();
  const signer = new Device(phraseSeed(phrase)).signer();
  const devices = [{ device: signer.publicKey, release: signRelease(signer, (await alice.session.catalog()).account) }];
  const lost = { seq: 2, hash: "ab".repeat(32) };
  await force(alice, [{ type: "change", change: { type: "log.repair", first: lost, last: lost, devices } }], log);
  await alice.client.sync();

  expect(await seatSize(alice)).toBe(2);
});

test("nobody can pass a spare phrase off as the main one", async () => {
  const { alice } = await testTeam({ alice: "owner" });
  const anchor = { log: "ab".repeat(32), seq: 1, hash: "ab".repeat(32) };
  const proof = { ...(await keysOf(alice, { ...anchor, spare: true })), recovery: anchor };

  await expect(force(alice, [{ type: "device", proof }])).rejects.toThrow("certificates");
});

test("either phrase opens a backup", async () => {
  const { relay, alice, phrase } = await withPhrase();
  const spare = await alice.client.recovery.create({ lost: true });
  const chunks = [];
  await backUp(alice.session, async (bytes) => {
    for await (const chunk of bytes) chunks.push(chunk);
  });

  for (const typed of [phrase, spare.phrase]) {
    const device = await testDevice(relay);
    await restoreBackup(device.session, typed, chunks, { deviceName: "new" });
    expect(await titles(device)).toEqual(["Kept"]);
  }
});

test("a phrase that landed but was never shown is shown by the next try", async () => {
  const { relay, alice } = await testTeam({ alice: "owner" });
  await pair(alice, "laptop");
  alice.network.alter = (method, reply) => {
    alice.network.online = method !== "push";
    return alice.network.online ? reply : fail("RELAY_UNREACHABLE", "Lost.");
  };
  await expect(alice.client.recovery.create()).rejects.toMatchObject({ code: "RELAY_UNREACHABLE" });
  Object.assign(alice.network, { online: true, alter: (_method, reply) => reply });
  const { phrase } = await alice.client.recovery.create();
  const login = await (await testDevice(relay)).client.login({ phrase, relay: "https://relay.test" });
  expect(login.projects).toEqual(["default"]);
});

test("a recovery refuses an account that the relay invents", async () => {
  const { recover, phrase } = await withPhrase();
  const { alice: mallory } = await testTeam({ alice: "owner" }, { relay: await testRelay() });
  await pair(mallory, "other");
  const invented = await mallory.session.openById((await mallory.session.catalog()).accountLog.id);
  const page = await (await invented.connect()).transport.pull(invented.id, 0);
  const lie = (network) => {
    network.relay = { home: async () => invented.id, pull: async () => page };
  };
  await expect(recover(phrase, lie)).rejects.toMatchObject({
    code: "INTEGRITY_ERROR",
    message: expect.stringContaining("never signed"),
  });
});
