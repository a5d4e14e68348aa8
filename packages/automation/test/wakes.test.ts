import { expect, onTestFinished, test, vi } from "vitest";
import { callOperation, sdkOperations } from "../../../test/support/sdk.ts";
import { force, pair, testTeam } from "../../../test/support/team.ts";
import { subscriptionOf } from "../../../test/support/web-push.ts";
import { openEmbeddedRelay } from "../../relay/src/embedded.ts";
import { owe, serve } from "../../relay/src/web-push/subscriptions.ts";
import { subscribe, unsubscribe } from "../../sdk/src/push/subscription.ts";

/**
 * Everyone has a computer and a phone with push on. `woken` runs an act, and gives the phones that the relay then owes
 * a push. It waits for the relay's own reckoning, so that "nobody" is an answer and not a guess.
 */
async function phones(names) {
  const [landings, labels] = [[], new Map()];
  const relay = await openEmbeddedRelay(":memory:", {
    webPush: (context) => ({
      serve: (...call) => serve(context, ...call),
      landed: (landing) => landings.push(owe(context, landing)),
      sweep() {},
      async close() {},
    }),
  });
  onTestFinished(() => relay.close());
  const team = await testTeam(Object.fromEntries(names.map((name, at) => [name, at ? "member" : "owner"])), { relay });
  for (const name of names) {
    const phone = await pair(team[name], "phone");
    await subscribe(await phone.session.project(), subscriptionOf(name));
    labels.set(phone.session.device.id, name);
    team[name].phone = phone;
  }
  async function woken(act) {
    await Promise.all(landings.splice(0));
    await act();
    return [...new Set((await Promise.all(landings.splice(0))).flat().map((device) => labels.get(device)))].sort();
  }
  return { ...team, woken };
}

const say =
  ({ client }, id, message) =>
  () =>
    client.tasks.activity.add(id, { message });

test("a write wakes those whose inbox it adds to, and nobody else", async () => {
  const { alice, bob, carol, woken } = await phones(["alice", "bob", "carol"]);
  const { tasks } = alice.client;
  expect(await woken(() => tasks.create({ title: "Mine", assign: "me", due: "2020-01-01" }))).toEqual([]);
  expect(await woken(() => tasks.create({ title: "Yours", assign: "bob" }))).toEqual(["bob"]);
  expect(await woken(say(alice, "1", "To myself, @alice"))).toEqual([]);
  expect(await woken(say(alice, "2", "Look, @carol"))).toEqual(["bob", "carol"]);
  expect(await woken(() => bob.client.tasks.edit("2", { priority: "high" }))).toEqual(["alice", "carol"]);
  expect(await woken(() => bob.client.tasks.reorder("2", { before: "1" }))).toEqual([]);

  await carol.client.tasks.create({ title: "After", dependsOn: ["1"] });
  expect(await woken(() => tasks.done("1"))).toEqual(["carol"]);
  await tasks.create({ title: "For review" });
  expect(await woken(() => tasks.submit("4", { reviewer: "carol" }))).toEqual(["carol"]);

  alice.network.online = false;
  expect(await woken(say(alice, "4", "Queued, @bob"))).toEqual([]);
  alice.network.online = true;
  expect(await woken(() => alice.client.sync())).toEqual(["bob"]);

  await unsubscribe(await bob.phone.session.project());
  const push = vi.spyOn(alice.network.relay, "push");
  expect(await woken(say(alice, "2", "Again, @bob"))).toEqual(["carol"]);
  expect(JSON.stringify(push.mock.lastCall[4])).not.toContain((await bob.session.project()).account);
});

test("a snooze, a follow and an unfollow on any device count at once", async () => {
  const { alice, bob, woken } = await phones(["alice", "bob"]);
  await alice.client.tasks.create({ title: "Task" });
  const comment = say(alice, "1", "News");
  expect(await woken(comment)).toEqual([]);
  await bob.client.tasks.follow("1");
  expect(await woken(comment)).toEqual(["bob"]);
  await bob.client.inbox.snooze("1");
  expect(await woken(comment)).toEqual([]);
  expect(await woken(say(alice, "1", "Now, @bob"))).toEqual(["bob"]);
  await bob.client.inbox.snooze("1", { until: "now" });
  expect(await woken(comment)).toEqual(["bob"]);
  await bob.phone.client.tasks.unfollow("1");
  expect(await woken(comment)).toEqual([]);
  await say(bob, "1", "Back again")();
  expect(await woken(comment)).toEqual(["bob"]);
});

test("an agent's question, a request for consent and a failure wake the runner's own user, once each", async () => {
  const { alice, woken } = await phones(["alice", "bob"]);
  const { task_id: task } = await alice.client.tasks.create({ title: "Work" });
  const run = (more, ...intents) => {
    const value = { computer: alice.session.device.id, trigger: "sent", state: "running", ...more };
    return () => force(alice, [{ type: "record", kind: "run", id: `${task}-1`, value }, ...intents]);
  };
  expect(await woken(run({}, { type: "edit", task, set: { ran: true } }))).toEqual([]);
  const approval = { hash: "a".repeat(64), pieces: [], revised: false };
  expect(await woken(run({ state: "needs_approval", approval }))).toEqual(["alice"]);
  expect(await woken(run({ state: "needs_approval", approval }))).toEqual([]);
  const question = {
    kind: "permission",
    hash: "b".repeat(64),
    text: "Run make?",
    subject: "",
    askedAt: 1,
    expiresAt: 2 ** 32,
  };
  expect(await woken(run({ question }))).toEqual(["alice"]);
  expect(await woken(run({ state: "failed" }, { type: "edit", task, status: "failed" }))).toEqual(["alice"]);

  await alice.client.tasks.create({ title: "In a session" });
  await alice.client.tasks.start("2");
  const asking = { id: "2", reasonCode: "needs_user_input", reasonText: "Which port?" };
  const caller = { ai: "codex" };
  expect(await woken(() => callOperation(alice.session, sdkOperations["tasks.block"], asking, { caller }))).toEqual([
    "alice",
    "bob",
  ]);
  await alice.client.tasks.unblock("2");
  expect(await woken(() => alice.client.tasks.block(asking))).toEqual(["bob"]);
});

test("a viewer turns push on and off for their own device, and for no other", async () => {
  const { alice, carol, woken } = await phones(["alice", "carol"]);
  const project = await carol.phone.session.project();
  await alice.client.projects.role("carol", "viewer");
  const mention = () => alice.client.tasks.create({ title: "Task", description: "For @carol" });
  await unsubscribe(project);
  expect(await woken(mention)).toEqual([]);
  await subscribe(project, subscriptionOf("carol"));
  expect(await woken(mention)).toEqual(["carol"]);
  const record = { type: "record", kind: "web-push", id: alice.phone.session.device.id };
  for (const value of [{}, null])
    await expect(force(carol.phone, [{ ...record, value }])).rejects.toMatchObject({ code: "FORBIDDEN" });
});

test("where nobody has push on, a write loads nothing for it and names nobody", async () => {
  const { alice, relay } = await testTeam({ alice: "owner", bob: "member" });
  const [waking, push] = [vi.spyOn(alice.session.hooks, "waking"), vi.spyOn(relay, "push")];
  onTestFinished(() => waking.mockRestore());
  await alice.client.tasks.create({ title: "For @bob", assign: "bob" });
  expect([waking.mock.calls, push.mock.lastCall[4]]).toEqual([[], undefined]);
});
