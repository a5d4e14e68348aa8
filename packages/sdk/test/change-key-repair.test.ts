import { expect, test } from "vitest";
import { testRelay } from "../../../test/support/devices.ts";
import { testTeam, titles } from "../../../test/support/team.ts";
import { localTransport } from "../../relay/src/embedded.ts";
import { currentKey } from "../src/people/successors.ts";
import { upload } from "../src/repair/upload.ts";

/** Returns what puts the relay back as it is now. */
async function backUp(owner, ...others) {
  const [copy, project] = [await testRelay(), await owner.session.project()];
  await upload(project, project.local, localTransport(copy, owner.session.device.id, { embedded: false }));
  return () => {
    for (const { network } of [owner, ...others]) network.relay = copy;
  };
}

test.each([
  ["devices renew", ({ client }) => client.devices.renew()],
  ["account replace", ({ client }) => client.account.replace({ confirm: true })],
])("a sole owner mends a fork whose other branch is from before %s", async (_, change) => {
  const { alice, bob } = await testTeam({ alice: "owner", bob: "member" });
  const restore = await backUp(alice, bob);
  const oldKey = alice.session.device.id;
  await alice.client.tasks.create({ title: "By the old key" });
  await change(alice);
  await alice.client.tasks.create({ title: "By the new key" });
  restore();
  await bob.client.tasks.create({ title: "Bob's" });

  await alice.client.sync({ repair: true });

  expect(await titles(bob)).toEqual(["Bob's", "By the new key", "By the old key"]);
  const { devices } = await bob.client.projects.heads();
  expect(devices.map(({ name }) => name).sort()).toEqual(["alice", "bob"]);
  expect(devices.map(({ device_id }) => device_id)).not.toContain(oldKey);
  expect(await (await alice.session.project()).countRejected()).toBe(0);
  expect(await (await bob.session.project()).read((view) => currentKey(view, oldKey))).toBe(alice.session.device.id);
  await alice.client.verify();
});
