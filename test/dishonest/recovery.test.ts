import { expect, test } from "vitest";
import { testDevice } from "../support/devices.ts";
import { withPrefix } from "../support/sdk.ts";
import { pair, said, TEST_RELAY_URL, testTeam } from "../support/team.ts";
import { commitOf, headOf, logOf } from "./scene.ts";

const names = async ({ client }) => (await client.projects.members()).members.map(({ name }) => name);

/** Recovers an account through a relay that shows each of the given logs only as far as it was. */
async function recoverFrom(relay, phrase, frozen = new Map()) {
  const pull = async (caller, project, after) => {
    const entries = frozen.get(project);
    return entries ? { head: headOf(entries), entries: entries.slice(after) } : relay.pull(caller, project, after);
  };
  const served = (_, name) => (name === "pull" ? pull : (relay[name]?.bind?.(relay) ?? relay[name]));
  const device = await testDevice(new Proxy({}, { get: served }));
  await device.client.login({ phrase, relay: TEST_RELAY_URL });
  return device;
}

const frozenAsItIs = async (device) => new Map([[(await device.session.project()).id, await logOf(device)]]);

async function expectRefused(recovering) {
  const device = await recovering;
  expect(said(device)).toMatch(/is not recovered\. The relay shows an older or another history/);
  expect((await device.session.catalog()).projects).toEqual([]);
}

test("a recovery refuses a roster from before a removal that the account made, or has synced since", async () => {
  const { relay, alice, bob } = await testTeam({ alice: "owner", bob: "member", eve: "member" });
  const [hers, his] = [await alice.client.recovery.create(), await bob.client.recovery.create()];
  const before = await frozenAsItIs(alice);

  await alice.client.projects.remove("eve");
  await expectRefused(recoverFrom(relay, hers.phrase, before));
  await bob.client.sync();
  await expectRefused(recoverFrom(relay, his.phrase, before));

  expect(await names(await recoverFrom(relay, hers.phrase))).toEqual(["alice", "bob"]);
});

test("so it does after a device or a token was removed", async () => {
  const { relay, alice } = await testTeam({ alice: "owner" });
  const { phrase } = await alice.client.recovery.create();
  await pair(alice, "stolen");
  await alice.client.tokens.create({ name: "ci" });

  for (const remove of [() => alice.client.devices.remove("stolen"), () => alice.client.tokens.revoke("ci")]) {
    const before = await frozenAsItIs(alice);
    await remove();
    await expectRefused(recoverFrom(relay, phrase, before));
  }
});

test("the removals so far are listed before the head that a new phrase signs, where no relay can drop them", async () => {
  const { relay, alice, bob } = await testTeam({ alice: "owner", bob: "member", eve: "member" });
  await pair(bob, "laptop");
  const frozen = await frozenAsItIs(alice);
  await alice.client.projects.remove("eve");
  const { phrase } = await bob.client.recovery.create();

  const account = await bob.session.openById((await bob.session.catalog()).accountLog.id);
  const { entries } = await (await account.transport()).pull(account.id, 0);
  const made = entries.findIndex((entry) => commitOf(entry).changes.some(({ proof }) => proof?.recovery));
  const listed = await account.local.read(
    async (view) => (await view.log.rowRange(withPrefix("record/project/")))[0][1],
  );
  expect(listed.at[0]).toBeLessThan(entries[made].seq);
  await expectRefused(recoverFrom(relay, phrase, frozen));
});

test("a removal whose record was cut short is recorded by the next command", async () => {
  const { relay, alice } = await testTeam({ alice: "owner", eve: "member" });
  const { phrase } = await alice.client.recovery.create();
  const before = await frozenAsItIs(alice);
  alice.network.alter = (method, reply) => {
    if (method === "push") alice.network.online = false;
    return reply;
  };
  await alice.client.projects.remove("eve");
  expect(said(alice)).toContain("Your account has yet to record this removal.");

  Object.assign(alice.network, { online: true, alter: (_method, reply) => reply });
  await alice.client.tasks.list();
  await expectRefused(recoverFrom(relay, phrase, before));
});
