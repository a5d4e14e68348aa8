import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { force, pair, said, testTeam, titles } from "../../../test/support/team.ts";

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

  await expect(alice.client.projects.upgrade()).rejects.toThrow(/relay.test is too old/);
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

  await expect(force(alice, [raise(3)])).rejects.toMatchObject({ code: "UPGRADE_REQUIRED" });
  await expect(force(alice, [raise(2), { type: "epoch" }])).rejects.toThrow("stands alone");

  await alice.client.tasks.create({ title: "Still open" });
  expect(await versionOf(alice)).toBe(1);
});
