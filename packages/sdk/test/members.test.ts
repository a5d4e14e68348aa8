import { randomKey } from "@openmates/crypto";
import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { admit, force, pair, said, sharingDevice, testTeam, titles } from "../../../test/support/team.ts";
import { vouchFor } from "../src/account/account-log.ts";
import { Device } from "../src/replica/device.ts";
import { changeSettings } from "../src/team/settings.ts";

test("a newcomer is admitted by the inviter's next command, and reads what came before", async () => {
  const relay = await testRelay();
  const [alice, bob] = [await sharingDevice(relay, "alice"), await testDevice(relay)];
  await alice.client.tasks.create({ title: "Before" });
  const { code } = await alice.client.projects.invite();
  const mailed = `"${code.slice(0, 70)}\r\n> ${code.slice(70)}".`;
  expect(await bob.client.projects.join(mailed, { name: "Bob" })).toMatchObject({ pending: true, project: null });
  expect((await alice.client.tasks.create({ title: "For Bob", assign: "bob" })).assignee_name).toBe("Bob");
  expect(await titles(bob)).toEqual(["Before", "For Bob"]);
  expect((await bob.client.projects.members()).members).toMatchObject([
    { name: "alice", role: "owner", you: false },
    { name: "Bob", role: "member", you: true },
  ]);
  expect(await alice.client.projects.invites()).toEqual({ invites: [] });
});

test("a removed member is told so, keeps what they read, and can be invited again", async () => {
  const { alice, bob } = await testTeam({ alice: "owner", bob: "member" });
  await alice.client.tasks.create({ title: "Old" });
  await alice.client.projects.remove("bob");
  await alice.client.tasks.create({ title: "New" });
  expect(await titles(bob)).toEqual(["Old"]);
  expect(said(bob)).toContain("no longer a member");
  await expect(bob.client.tasks.create({ title: "No" })).rejects.toMatchObject({
    code: "FORBIDDEN",
    message: expect.stringContaining("no longer a member"),
  });
  await admit(alice, bob, { role: "viewer" });
  expect(await titles(bob)).toEqual(["New", "Old"]);
});

test("roles bind, change, and always leave an owner", async () => {
  const { alice, bob, vera } = await testTeam({ alice: "owner", bob: "member", vera: "viewer" });
  const forbidden = { code: "FORBIDDEN" };
  await expect(vera.client.tasks.create({ title: "No" })).rejects.toMatchObject(forbidden);
  await expect(bob.client.projects.invite()).rejects.toMatchObject(forbidden);
  await expect(bob.client.projects.remove("vera")).rejects.toMatchObject(forbidden);
  await expect(bob.client.projects.settings({ review: false })).rejects.toMatchObject(forbidden);
  await expect(alice.client.projects.leave()).rejects.toThrow("must keep an owner");
  await expect(alice.client.projects.role("alice", "member")).rejects.toThrow("must keep an owner");
  await alice.client.projects.role("vera", "Owner");
  await alice.client.projects.leave();
  await vera.client.tasks.create({ title: "After" });
  expect(await titles(bob)).toEqual(["After"]);
  expect(await titles(alice)).toEqual([]);
});

test("a joined project never takes the place of one's own default", async () => {
  const { relay, alice } = await testTeam({ alice: "owner" });
  const [busy, named] = [await testDevice(relay), await testDevice(relay)];
  await busy.client.tasks.create({ title: "Private" });
  await named.client.projects.create("home");
  for (const newcomer of [busy, named]) {
    await admit(alice, newcomer);
    await newcomer.client.tasks.create({ title: "Also private" });
    expect(await titles(newcomer, { project: "default-2" })).toEqual([]);
  }
  expect(await titles(busy)).toEqual(["Also private", "Private"]);
  expect((await alice.client.projects.members()).members.map(({ name }) => name)).toEqual([
    "alice",
    "Tester",
    "Tester-2",
  ]);
});

test("settings keep keys that others add, and a new name reaches members", async () => {
  const { alice, bob } = await testTeam({ alice: "owner", bob: "member" });
  await changeSettings(await alice.session.project(), { colour: "teal" });
  await alice.client.projects.settings({ name: "site", review: "off" });
  expect(await bob.client.projects.settings()).toEqual({ settings: { name: "site", review: false, colour: "teal" } });
  expect(await titles(bob, { project: "site" })).toEqual([]);
  await bob.client.rename("Robert");
  expect((await alice.client.tasks.create({ title: "T", assign: "robert" })).assignee_name).toBe("Robert");
  await expect(bob.client.rename("Codex")).rejects.toMatchObject({ code: "INVALID_INPUT" });
});

test("with nothing pending a read is one round trip, even once the account has a log", async () => {
  const { alice } = await testTeam({ alice: "owner", bob: "member" });
  await pair(alice, "laptop");
  const calls = [];
  alice.network.alter = (method, reply) => calls.push(method) && reply;
  await alice.client.tasks.list();
  expect(calls).toEqual(["pull"]);
});

test("a token has one project, one role and an end, and never queues", async () => {
  const clock = { ahead: 0 };
  const now = () => Date.now() + clock.ahead * 1000;
  const { relay, alice, bob } = await testTeam({ alice: "owner", bob: "member" }, { services: () => ({ now }) });
  const { token } = await alice.client.tokens.create({ name: "ci", expires: "2h" });
  const ci = await testDevice(relay, { token, keyStore: undefined });
  await ci.client.tasks.create({ title: "From CI" });
  const forbidden = { code: "FORBIDDEN" };
  await expect(ci.client.tasks.delete("1", { confirm: true })).rejects.toMatchObject(forbidden);
  await expect(ci.client.projects.create("mine")).rejects.toMatchObject(forbidden);
  await expect(alice.client.projects.role("ci", "owner")).rejects.toMatchObject(forbidden);
  const heir = await vouchFor(ci.session, await new Device(randomKey()).prove(ci.session.device.id));
  await expect(force(ci, [{ type: "device", proof: heir }])).rejects.toThrow("A token cannot add a device");
  ci.network.online = false;
  await expect(ci.client.tasks.create({ title: "Queued" })).rejects.toMatchObject({ code: "RELAY_UNREACHABLE" });
  ci.network.online = true;

  // This relay's clock stands still, as a dishonest one's would: the members end the token themselves.
  clock.ahead = 2 * 3600;
  // Such a relay can refuse a member's try at that, but gets no write under the token's key for it.
  await expect(bob.client.tasks.create({ title: "Refused" })).rejects.toThrow("by the relay's clock");
  await alice.client.tasks.create({ title: "After its end" });
  expect(await alice.client.tokens.list()).toEqual({ tokens: [] });
  await expect(ci.client.tasks.list()).rejects.toMatchObject(forbidden);
  expect(await titles(alice)).toEqual(["After its end", "From CI"]);
});

test("a token goes with the member who made it, since they know its key", async () => {
  const { alice, bob } = await testTeam({ alice: "owner", bob: "owner" });
  await bob.client.tokens.create();
  await alice.client.projects.remove("bob");
  expect((await alice.client.projects.members()).members.map(({ name }) => name)).toEqual(["alice"]);
});

test("a sync with nothing to write removes an expired token, which can then backdate nothing", async () => {
  const clock = { ahead: 0 };
  const now = () => Date.now() + clock.ahead * 1000;
  const { relay, alice } = await testTeam({ alice: "owner" }, { services: () => ({ now }) });
  const { token } = await alice.client.tokens.create({ expires: "2h" });
  const ci = await testDevice(relay, { token, keyStore: undefined });
  clock.ahead = 2 * 3600;
  await ci.client.tasks.create({ title: "Backdated" });
  await alice.client.sync();

  await expect(ci.client.tasks.create({ title: "Too late" })).rejects.toMatchObject({ code: "FORBIDDEN" });
  expect(await titles(alice)).toEqual(["Backdated"]);
});
