import { describe, expect, test, vi } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { admit, force, pair, said, TEST_RELAY_URL, testTeam, titles } from "../../../test/support/team.ts";
import { localTransport } from "../../relay/src/embedded.ts";

/** A relay that says that it knows only version 1, until a test says otherwise. */
const oldRelay = async () => Object.assign(await testRelay(), { rulesVersion: 1 });
const versionOf = async ({ client }) => (await client.whoami()).project.rules_version;
const needs2 = async ({ session }) => (await session.project()).requireRules(2, "The trash");

test("a project on the embedded relay is raised when it first needs to be, and the user is told once", async () => {
  const relay = await oldRelay();
  const device = await testDevice(relay);
  await device.client.tasks.create({ title: "Kept" });
  relay.rulesVersion = 2;
  expect(await versionOf(device)).toBe(1);

  await Promise.all([needs2(device), needs2(device)]);
  await needs2(device);

  expect(await versionOf(device)).toBe(2);
  expect(said(device)).toMatch(/^The trash needs version 2 of the rules, so default was upgraded\.[^\n]*$/);
  expect(await titles(device)).toEqual(["Kept"]);
});

test("a shared project is raised only by an owner's upgrade, on a relay that can judge it", async () => {
  const { relay, alice, bob } = await testTeam({ alice: "owner", bob: "member" }, { relay: await oldRelay() });
  const refusal = { code: "UPGRADE_REQUIRED", next: { operation: "projects.upgrade" } };
  const { head } = await alice.client.verify();

  await expect(alice.client.projects.upgrade()).rejects.toThrow("too old for default");
  relay.rulesVersion = 2;
  await expect(needs2(alice)).rejects.toMatchObject(refusal);
  await expect(bob.client.projects.upgrade()).rejects.toThrow("Only an owner");
  expect(await alice.client.verify()).toMatchObject({ head });

  expect(await alice.client.projects.upgrade()).toEqual({ name: "default", rules_version: 2, upgraded: true });
  await needs2(bob);
  expect(await bob.client.projects.upgrade()).toMatchObject({ rules_version: 2, upgraded: false });
});

test("an account's log is raised only when that is asked for", async () => {
  const { relay, alice } = await testTeam({ alice: "owner" }, { relay: await oldRelay() });
  await expect(alice.client.projects.upgrade({ account: true })).rejects.toThrow("nothing to upgrade");
  const laptop = await pair(alice, "laptop");
  relay.rulesVersion = 2;
  const log = await laptop.session.openById((await laptop.session.catalog()).accountLog.id);

  await alice.client.projects.upgrade();
  await expect(log.requireRules(2, "A browser")).rejects.toMatchObject({ next: { input: { account: true } } });

  expect(await alice.client.projects.upgrade({ account: true })).toMatchObject({ upgraded: true });
  await log.requireRules(2, "A browser");
});

test("a relay takes no raise that it cannot judge, and none that shares its commit", async () => {
  const { alice } = await testTeam({ alice: "owner" }, { relay: await oldRelay() });
  const raise = (version) => ({ type: "change", change: { type: "log.rules", version } });

  await expect(force(alice, [raise(3)])).rejects.toThrow("The relay is too old");
  await expect(force(alice, [raise(2), { type: "epoch" }])).rejects.toThrow("stands alone");

  await alice.client.tasks.create({ title: "Still open" });
  expect(await versionOf(alice)).toBe(1);
});

test("a new project and a new account's log start at the newest rules that their relay knows", async () => {
  const { relay, alice } = await testTeam({ alice: "owner" });
  await alice.client.recovery.create();
  relay.rulesVersion = 1;

  expect(await alice.client.projects.create("older")).toMatchObject({ rules_version: 1 });
  expect(await versionOf(alice)).toBe(2);
  expect(await alice.client.projects.upgrade({ account: true })).toMatchObject({ rules_version: 2, upgraded: false });
});

test("an account that has a version 1 project gets a version 1 log, which its other computers can read", async () => {
  const { relay, alice } = await testTeam({ alice: "owner" }, { relay: await oldRelay() });
  relay.rulesVersion = 2;
  await alice.client.recovery.create();

  expect(await alice.client.projects.upgrade({ account: true })).toMatchObject({ upgraded: true });
});

describe("a relay that is too old", () => {
  const OLD = "https://old.test";
  const tooOld = { code: "UPGRADE_REQUIRED", message: expect.stringContaining("too old") };

  /** Devices that reach `old` at its own address, and `home` at any other. */
  async function twoRelays() {
    const [home, old] = [await testRelay(), await oldRelay()];
    const connect = async ({ url }, { publicKey }) =>
      localTransport(url === OLD ? old : home, publicKey, { embedded: false });
    const uploads = vi.spyOn(old, "extend");
    return { home, old, uploads, team: (roles) => testTeam(roles, { relay: home, services: () => ({ connect }) }) };
  }

  test("gets no project if one of them was raised, even by another device a moment ago", async () => {
    const { home, uploads, team } = await twoRelays();
    home.rulesVersion = 1;
    const { alice, bob } = await team({ alice: "owner", bob: "member" });
    await alice.client.projects.create("second");
    await admit(alice, bob, { role: "owner", project: "second" });
    home.rulesVersion = 2;
    await bob.client.projects.upgrade({ project: "second" });

    await expect(alice.client.relay.use(OLD)).rejects.toMatchObject(tooOld);

    expect(uploads).not.toHaveBeenCalled();
    expect((await alice.session.catalog()).relay.url).toBe(TEST_RELAY_URL);
    expect(await alice.client.relay.use(OLD, { project: "default" })).toMatchObject({ projects: ["default"] });
  });

  test("gets no project if the account's log could not follow", async () => {
    const { home, uploads, team } = await twoRelays();
    home.rulesVersion = 1;
    const { alice } = await team({ alice: "owner" });
    await alice.client.recovery.create();
    home.rulesVersion = 2;
    await alice.client.projects.upgrade({ account: true });

    await expect(alice.client.relay.use(OLD)).rejects.toThrow("too old for your account");
    expect(uploads).not.toHaveBeenCalled();
  });

  test("is not announced as the new home of a project that is raised during the upload", async () => {
    const { home, old, uploads, team } = await twoRelays();
    home.rulesVersion = 1;
    const { alice, bob } = await team({ alice: "owner", bob: "owner" });
    home.rulesVersion = 2;
    uploads.mockImplementationOnce(async (...call) => {
      await bob.client.projects.upgrade();
      return old.extend(...call);
    });

    await expect(alice.client.relay.use(OLD)).rejects.toMatchObject(tooOld);
    await bob.client.tasks.create({ title: "Still at home" });
    expect(await titles(alice)).toEqual(["Still at home"]);
  });

  test("is not given back a version 2 log by a repair", async () => {
    const { alice } = await testTeam({ alice: "owner" });
    alice.network.relay = await oldRelay();
    const uploads = vi.spyOn(alice.network.relay, "extend");

    await expect(alice.client.sync({ repair: true })).rejects.toMatchObject(tooOld);
    expect(uploads).not.toHaveBeenCalled();
  });
});

test("a raise that a repair gives up is void, and is not sent again unasked", async () => {
  const { alice, bob } = await testTeam({ alice: "owner", bob: "owner" }, { relay: await oldRelay() });
  const restored = await testRelay();
  const project = await alice.session.project();
  const { entries } = await (await project.transport()).pull(project.id, 0);
  await localTransport(restored, alice.session.device.id).extend(project.id, entries, true);
  alice.network.relay.rulesVersion = 2;
  await alice.client.projects.upgrade();
  await alice.client.tasks.create({ title: "After the raise" });
  alice.network.relay = bob.network.relay = restored;
  await bob.client.tasks.create({ title: "On the other branch" });

  await alice.client.sync({ repair: true });

  expect(await titles(bob)).toEqual(["After the raise", "On the other branch"]);
  expect(await versionOf(alice)).toBe(1);
  expect(said(alice)).toMatch(/void.*the upgrade to version 2.*projects upgrade/);
});
