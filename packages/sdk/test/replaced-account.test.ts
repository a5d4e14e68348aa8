import { expect, test } from "vitest";
import { testDevice } from "../../../test/support/devices.ts";
import { said, TEST_RELAY_URL, testTeam } from "../../../test/support/team.ts";

test("after a replacement, the old phrase and an undo of the hand-over each say why they lead nowhere", async () => {
  const { relay, alice } = await testTeam({ alice: "owner" });
  const old = await alice.client.recovery.create();
  await alice.client.tasks.create({ title: "Mine", assign: "me" });
  const replaced = await alice.client.account.replace({ confirm: true });
  async function saidAtLogin({ phrase }) {
    const device = await testDevice(relay);
    await device.client.login(undefined, { phrase, relay: TEST_RELAY_URL });
    return said(device);
  }

  expect(await saidAtLogin(old)).toMatch(/use the new account's phrase/);
  expect(await saidAtLogin(replaced)).not.toMatch(/new account's phrase/);
  await expect(alice.client.tasks.undo()).rejects.toThrow("TASK-1 can no longer be given to its earlier assignee");
});

test("the last removal is the key or the account that went, and not a token that ended with it", async () => {
  const { alice } = await testTeam({ alice: "owner" });
  await alice.client.tokens.create({ name: "ci" });
  const removal = async () => (await alice.client.projects.heads()).removal;

  await alice.client.devices.renew();
  expect(await removal()).toMatchObject({ name: "alice", kind: "device" });
  await alice.client.account.replace({ confirm: true });
  expect(await removal()).toMatchObject({ name: "alice (earlier account)", kind: "member" });
  await alice.client.tokens.revoke("ci");
  expect(await removal()).toMatchObject({ name: "ci", kind: "member" });
});
