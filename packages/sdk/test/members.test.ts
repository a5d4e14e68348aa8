import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { admit, sharingDevice, testTeam } from "../../../test/support/team.ts";

const titles = async ({ client }, options = {}) =>
  (await client.tasks.list(options)).tasks.map(({ title }) => title).sort();
const said = ({ notices }) => notices.map(({ message }) => message).join("\n");

test("a newcomer is admitted by the inviter's next command, and reads what came before", async () => {
  const relay = await testRelay();
  const [alice, bob] = [await sharingDevice(relay, "alice"), await testDevice(relay)];
  await alice.client.tasks.create({ title: "Before" });
  const { code } = await alice.client.projects.invite();
  const mailed = `"${code.slice(0, 70)}\r\n> ${code.slice(70)}".`;
  expect(await bob.client.projects.join(mailed, { name: "Bob" })).toEqual({ pending: true, project: null });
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
